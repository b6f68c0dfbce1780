// One file of a table, wherever its bytes are.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include <memory>
#include "core/tables/arrival.h"
#include "core/tables/file_options.h"
#include "core/tables/partition.h"

namespace tablecheck {

class DatabaseTable;

enum class Role : uint8_t { kTable, kClaimed };

struct TableFile {
  using Reader = absl::FunctionRef<absl::Status(TableReader&)>;

  // From the start of a stream's file. It has no bytes yet.
  template <typename Message>
  static absl::StatusOr<TableFile> Of(const Message& start, const FileOptions& options) {
    TableFile file{start.name(), start.format(), options, start.sheet()};
    const absl::StatusOr<Partition> partition = Partition::Parse(start.partition());
    TC_RETURN_IF_ERROR(file.Placed(partition.status()));
    file.partition = *partition;
    return file;
  }
  // The request's fields are `prefix` and then "rows" or "csv". It must outlive the file.
  static absl::StatusOr<TableFile> Inline(const FileOptions& options, Tables& request,
                                          const std::string& prefix, const std::string* csv);

  // Opens it for the length of the call. An error gets the file's name.
  absl::Status Read(Columns& columns, Notes& notes, const Resources& resources, Reader reader,
                    bool is_preview = false) const;
  absl::Status Placed(const absl::Status& status) const;
  RaisedDoubt Placed(RaisedDoubt doubt) const;

  // Then a null may be empty text.
  bool has_lines() const {
    return format == v1::TABLE_FORMAT_CSV || format == v1::TABLE_FORMAT_XLSX ||
           format == v1::TABLE_FORMAT_MARKDOWN;
  }
  bool is_json() const {
    return format == v1::TABLE_FORMAT_JSON || format == v1::TABLE_FORMAT_JSON_LINES;
  }

  bool is_flowing() const { return arrival != nullptr && arrival->is_flowing(); }

  std::string name;
  v1::TableFormat format = v1::TABLE_FORMAT_UNSPECIFIED;
  FileOptions options;
  std::string sheet;
  Partition partition;
  int64_t size = 0;
  std::string pointer;  // To it in the request, in place of a name.
  bool has_column_order = true;
  std::function<absl::Status(const ReadContext&, Reader)> open;
  std::function<absl::StatusOr<ByteSource>()> open_bytes;  // Unless it has none, or is flowing.
  std::shared_ptr<Arrival> arrival;                        // If its bytes come only once.
  std::shared_ptr<DatabaseTable> database_table;           // If it is one.
  bool is_offered = false;  // Whether it came with its whole database, and keeps its schema.
  // Once they have been sought. Every reading of the file shares them.
  std::shared_ptr<std::optional<OddLines>> odd_lines = std::make_shared<std::optional<OddLines>>();
};

inline absl::Status ReadWith(const OpenedReader& opened, TableFile::Reader reader) {
  return opened.ok() ? reader(**opened) : opened.status();
}

}  // namespace tablecheck
