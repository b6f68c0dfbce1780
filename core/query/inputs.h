// The files of one check. A query may read each any number of times.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/spool.h"
#include "core/inputs/local_file.h"
#include "core/inputs/options.h"

namespace tablecheck::query {

struct TableFile {
  using Reader = absl::FunctionRef<absl::Status(TableReader&)>;

  // Opens it for the length of the call. An error gets the file's name.
  absl::Status Read(const ReadContext& context, Reader reader) const;
  absl::Status Placed(const absl::Status& status) const;

  std::string name;
  v1::TableFormat format = v1::TABLE_FORMAT_UNSPECIFIED;
  Options options;
  int64_t size = 0;
  std::string pointer;  // To it in the request, in place of a name.
  bool has_column_order = true;
  std::function<absl::Status(const ReadContext&, Reader)> open;
};

struct Files : FileAccess {
  struct Named {
    // For "NAME=PATH", or for a path alone, whose stem is then the name.
    static Named Parse(const std::string& text);

    std::string name;
    std::string path;
  };

  std::vector<Named> tables;
  std::optional<std::string> claimed;
  // In place of `claimed`: a request whose `claimed_rows` are the claim.
  Tables* claimed_rows = nullptr;
};

// Visits the tables' files and then the claimed one, which has no table.
using Use = std::optional<std::string>;
inline constexpr std::nullopt_t kClaim = std::nullopt;
absl::Status ForEachFile(
    const Files& files,
    absl::FunctionRef<absl::Status(const LocalFile&, const std::string& path, Use)> visit);

// What a request with its tables inline may use.
Resources InlineResources();

class Inputs {
 public:
  static constexpr size_t kMaxFiles = 10'000;

  // All that it is given must outlive it.
  explicit Inputs(const Resources& resources)
      : resources_(resources), spool_(resources.max_disk_bytes) {}

  absl::Status AddFiles(const Files& files, const Options& options);
  // `file` has its name, format and options.
  absl::Status AddCopy(Use use, TableFile file, const ByteSource& bytes);
  // The request's fields are `prefix` and then "rows" or "csv".
  absl::Status AddInline(Use use, const Options& options, Tables& request,
                         const std::string& prefix, const std::string* csv);

  const std::map<std::string, std::vector<TableFile>>& tables() const { return tables_; }
  const std::optional<TableFile>& claim() const { return claim_; }

 private:
  absl::Status Add(Use use, TableFile file);

  const Resources& resources_;
  Spool spool_;
  size_t file_count_ = 0;
  std::map<std::string, std::vector<TableFile>> tables_;
  std::optional<TableFile> claim_;
};

}  // namespace tablecheck::query
