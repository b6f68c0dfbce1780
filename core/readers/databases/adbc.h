// One connection through ADBC's driver manager.
#pragma once

#include <arrow-adbc/adbc.h>
#include <arrow/record_batch.h>

#include <map>

#include "core/readers/databases/drivers.h"

namespace tablecheck {

class Adbc {
 public:
  using Options = std::map<std::string, std::string>;
  using Batches = std::shared_ptr<arrow::RecordBatchReader>;
  using Rows = std::vector<std::vector<std::string>>;

  Adbc() = default;
  Adbc(const Adbc&) = delete;
  Adbc& operator=(const Adbc&) = delete;
  ~Adbc();

  // With no `driver`, the options name one that is installed.
  absl::Status Connect(void* driver, const Options& options, Options of_statements = {});
  absl::Status SetOption(const char* name, const char* value);

  absl::Status Execute(const std::string& sql);
  absl::Status Query(const std::string& sql, absl::FunctionRef<absl::Status(const Batches&)> read);
  // For a few rows of text. Null is empty.
  absl::StatusOr<Rows> Texts(const std::string& sql);
  absl::Status Read(const std::string& sql, std::span<const DatabaseColumn> columns,
                    BatchSink sink);
  // As the driver lists them.
  absl::StatusOr<std::vector<StoredTable>> Tables();

 private:
  absl::Status Run(const std::string& sql, ArrowArrayStream* rows,
                   absl::FunctionRef<absl::Status()> read);

  AdbcDatabase database_{};
  AdbcConnection connection_{};
  Options of_statements_;
};

// One type of a database, and how its values are asked for.
struct DatabaseType {
  std::string_view names;  // With commas between them.
  Type type;
  std::string_view cast;  // Such as "::text".
  NumberKind number_kind = NumberKind::kDecimal;
  TextKind text_kind = TextKind::kPlain;
};

constexpr DatabaseType TextType(std::string_view names, TextKind kind, std::string_view cast) {
  return {.names = names, .type = Type::kText, .cast = cast, .text_kind = kind};
}

// It has no type unless `type_name` is among `types`.
DatabaseColumn ColumnOfType(const std::string& name, const std::string& type_name,
                            std::span<const DatabaseType> types);

// The function called `entry` in a library that comes with the program.
absl::StatusOr<void*> LoadDriver(const std::string& file, const char* entry);

}  // namespace tablecheck
