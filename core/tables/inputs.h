// The files of one check. A query may read each any number of times.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/tables/local_file.h"

namespace tablecheck::query {

// The name of a file's table. The claim's files have none.
using Use = std::optional<std::string>;
inline constexpr std::nullopt_t kClaim = std::nullopt;

struct InputFiles {
  std::map<std::string, std::vector<TableFile>> tables;
  std::vector<TableFile> claim;
};

// All that it is given must outlive it.
class Inputs {
 public:
  static constexpr size_t kMaxFiles = 10'000;

  absl::Status Add(const Use& use, TableFile file);
  absl::Status AddFiles(const Files& files, const Options& options);
  // `start` is the message that starts a stream's file.
  absl::Status AddCopy(const Use& use, const auto& start, const Options& options,
                       const ByteSource& bytes) {
    TC_ASSIGN_OR_RETURN(TableFile file, TableFile::Of(start, options));
    TC_RETURN_IF_ERROR(arrivals_.Copy(bytes, file));
    return Add(use, std::move(file));
  }
  // As for TableFile::Inline.
  absl::Status AddInline(const Use& use, const Options& options, Tables& request,
                         const std::string& prefix, const std::string* csv);

  const InputFiles& files() const { return files_; }

 private:
  Arrivals arrivals_;
  size_t file_count_ = 0;
  InputFiles files_;
};

}  // namespace tablecheck::query
