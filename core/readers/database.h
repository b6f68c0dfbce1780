// A database, as one snapshot of it that cannot be written to.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/engine/scanner.h"
#include "core/values/text_kind.h"

namespace tablecheck {

struct StoredTable {
  // The schema is left out where the database finds it without one.
  std::string ShortName() const { return is_visible ? name : schema + "." + name; }

  std::string schema;
  std::string name;
  bool is_visible = true;
};

struct DatabaseColumn {
  std::string name;
  std::string type_name;
  // None for a type that we do not know, and kMixed if only its cells can tell. Values of any other
  // type may come as text, for which no binary form is exact.
  std::optional<Type> type;
  std::optional<int> places;
  NumberKind number_kind = NumberKind::kDecimal;
  bool is_declared_boolean = false;  // Though it holds numbers.
  TextKind text_kind = TextKind::kPlain;
  std::string sql;  // What gives its values.
};

// Use from one thread.
class Database {
 public:
  virtual ~Database() = default;

  // And its views.
  virtual absl::StatusOr<std::vector<StoredTable>> Tables() = 0;
  virtual absl::StatusOr<std::vector<DatabaseColumn>> ColumnsOf(const StoredTable& table) = 0;
  // It decides only how quickly a result comes.
  virtual std::optional<int64_t> EstimateRows(const StoredTable& table) = 0;
  // It succeeds only if `sink` has had every row. It marks a kMixed column that has bytes.
  virtual absl::Status Read(const StoredTable& table, std::span<DatabaseColumn> columns,
                            BatchSink sink) = 0;
};

using OpenedDatabase = absl::StatusOr<std::unique_ptr<Database>>;

struct DatabaseModule {
  static constexpr const char* kName = "databases";

  // `driver` is "sqlite" or "duckdb" with a path, or else a URL's scheme. An error may quote the
  // URL.
  OpenedDatabase (*open)(const std::string& driver, const std::string& location);
};

}  // namespace tablecheck
