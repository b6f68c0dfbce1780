#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/module.h"
#include "core/base/work.h"
#include "core/readers/databases/adbc.h"

namespace tablecheck {
namespace {

// Arrow has no type that holds every value of those that are cast.
constexpr auto kDuckDbTypes = std::to_array<DatabaseType>({
    {"BOOLEAN", Type::kBoolean},
    {"TINYINT,SMALLINT,INTEGER,UTINYINT,USMALLINT", Type::kNumber, "", NumberKind::kInteger},
    {"BIGINT,UINTEGER,UBIGINT", Type::kNumber, "", NumberKind::kBigInteger},
    {"HUGEINT,UHUGEINT,BIGNUM", Type::kNumber, "::VARCHAR", NumberKind::kBigInteger},
    {"DECIMAL", Type::kNumber},
    {"FLOAT,DOUBLE", Type::kFloat},
    {"VARCHAR", Type::kText},
    {"JSON", Type::kText, "::VARCHAR"},
    TextType("UUID", TextKind::kUuid, "::VARCHAR"),
    TextType("ENUM", TextKind::kEnum, "::VARCHAR"),
    TextType("BLOB", TextKind::kBytes, ""),
    {"DATE", Type::kDate},
    {"TIME,TIME_NS", Type::kTime},
    {"TIMESTAMP,TIMESTAMP_S,TIMESTAMP_MS,TIMESTAMP_NS", Type::kTimestamp},
    {"TIMESTAMP WITH TIME ZONE", Type::kInstant},
    {"INTERVAL", Type::kInterval, "::VARCHAR"},
});

class DuckDb final : public Database {
 public:
  absl::Status Open(const std::string& path) {
    // Its makers' build is a Python extension. It needs Python's symbols, but never starts Python.
    TC_RETURN_IF_ERROR(LoadLibrary("libpython3.12.so.1.0", /*is_shared=*/true).status());
    const absl::StatusOr<void*> driver = LoadDriver("_duckdb.abi3.so", "duckdb_adbc_init");
    if (!driver.ok()) {
      return DatabaseFault(
          absl::StrCat("DuckDB's driver is missing; beside the wheel, pip install duckdb. ",
                       driver.status().message()));
    }
    // It would fill memory with blocks that are read once, and fetch extensions from the network.
    const size_t memory =
        std::clamp<size_t>(Work::resources().max_memory_bytes / 2, 128 << 20, 1 << 30);
    TC_RETURN_IF_ERROR(adbc_.Connect(*driver, {{"path", path},
                                               {"access_mode", "READ_ONLY"},
                                               {"autoinstall_known_extensions", "false"},
                                               {"memory_limit", absl::StrCat(memory, "B")}}));
    for (const char* sql : {"SET temp_directory = ''", "BEGIN"}) {
      TC_RETURN_IF_ERROR(adbc_.Execute(sql));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<StoredTable>> Tables() override {
    TC_ASSIGN_OR_RETURN(
        const Adbc::Rows rows,
        adbc_.Texts(
            "SELECT table_schema, table_name, table_catalog FROM system.information_schema.tables "
            "WHERE table_catalog = current_database() ORDER BY 1, 2"));
    std::vector<StoredTable> tables;
    tables.reserve(rows.size());
    for (const auto& row : rows) {
      tables.push_back({row[0], row[1], row[0] == "main"});
      catalog_ = row[2];
    }
    return tables;
  }

  absl::StatusOr<std::vector<DatabaseColumn>> ColumnsOf(const StoredTable& table) override {
    TC_ASSIGN_OR_RETURN(const Adbc::Rows rows,
                        adbc_.Texts("DESCRIBE SELECT * FROM " + NameOf(table)));
    std::vector<DatabaseColumn> columns;
    for (const auto& row : rows) {
      const std::string& type = row[1];
      const std::string family = type.ends_with(')') ? type.substr(0, type.find('(')) : type;
      DatabaseColumn& column = columns.emplace_back(ColumnOfType(row[0], family, kDuckDbTypes));
      column.type_name = type;
      const std::string scale = type.substr(type.find(',') + 1);
      if (int places = 0;
          family == "DECIMAL" && absl::SimpleAtoi(scale.substr(0, scale.size() - 1), &places)) {
        column.places = places;
      }
      if (family != "VARCHAR") continue;
      TC_ASSIGN_OR_RETURN(const bool has_collation, HasCollation(table, column));
      if (has_collation) column.text_kind = TextKind::kCollated;
    }
    return columns;
  }

  std::optional<int64_t> EstimateRows(const StoredTable& table) override {
    const absl::StatusOr<Adbc::Rows> rows =
        adbc_.Texts("SELECT schema_name, table_name, estimated_size::VARCHAR FROM duckdb_tables()");
    for (const auto& row : rows.value_or(Adbc::Rows())) {
      int64_t count = 0;
      if (row[0] == table.schema && row[1] == table.name && absl::SimpleAtoi(row[2], &count)) {
        return count;
      }
    }
    return std::nullopt;
  }

  absl::Status Read(const StoredTable& table, std::span<DatabaseColumn> columns,
                    BatchSink sink) override {
    return adbc_.Read(SelectOf(NameOf(table), columns), columns, sink);
  }

 private:
  // No catalogue lists it, but text takes it on from a column that gives no row.
  absl::StatusOr<bool> HasCollation(const StoredTable& table, const DatabaseColumn& column) {
    const std::string text =
        absl::StrCat("coalesce((", SelectOf(NameOf(table), {&column, 1}), " WHERE false), 'aé')");
    TC_ASSIGN_OR_RETURN(
        const Adbc::Rows rows,
        adbc_.Texts(absl::StrCat(
            "SELECT (x < 'B' OR x = 'ae' OR x = 'ae' || chr(769))::VARCHAR FROM (SELECT ", text,
            " AS x)")));
    return rows != Adbc::Rows{{"false"}};
  }

  // A schema may have the file's name, and is then ambiguous alone.
  std::string NameOf(const StoredTable& table) const {
    return QuotedName(catalog_) + "." + QuotedName(table);
  }

  Adbc adbc_;
  std::string catalog_;
};

}  // namespace

OpenedDatabase OpenDuckDb(const std::string& path) {
  auto database = std::make_unique<DuckDb>();
  TC_RETURN_IF_ERROR(database->Open(path));
  return database;
}

}  // namespace tablecheck
