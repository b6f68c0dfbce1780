// Cell by cell, since a column may hold any type, and ADBC's driver would round to make it one.
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/work.h"
#include "core/readers/databases/drivers.h"

namespace tablecheck {
namespace {

const char* TextIn(sqlite3_value* value) {
  return reinterpret_cast<const char*>(sqlite3_value_text(value));
}

template <char (*kChange)(unsigned char)>
void ChangeAsciiCase(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
  const char* const text = TextIn(arguments[0]);
  if (text == nullptr) return;
  const int size = sqlite3_value_bytes(arguments[0]);
  char* const changed = static_cast<char*>(sqlite3_malloc(size + 1));
  if (changed == nullptr) return sqlite3_result_error_nomem(call);
  std::transform(text, text + size, changed, kChange);
  sqlite3_result_text(call, changed, size, sqlite3_free);
}

void LikeInAscii(sqlite3_context* call, int count, sqlite3_value** arguments) {
  const char* const pattern = TextIn(arguments[0]);
  const char* const text = TextIn(arguments[1]);
  const char* const escape = count > 2 ? TextIn(arguments[2]) : "";
  if (pattern == nullptr || text == nullptr || escape == nullptr) return;
  // SQLite's own function treats a wildcard specially there, and this one does not.
  if (count > 2 && (std::string_view(escape).size() != 1 || absl::StrContains("%_", *escape))) {
    return sqlite3_result_error(call, "a view's ESCAPE must be one ASCII character, not % or _",
                                -1);
  }
  sqlite3_result_int(call, sqlite3_strlike(pattern, text, *escape) == 0 ? 1 : 0);
}

// Our build of SQLite has ICU's letter case. The usual one, that a view was written for, has
// ASCII's.
bool UseAsciiCase(sqlite3* connection) {
  const auto define = [&](const char* name, int count, decltype(&LikeInAscii) function) {
    return std::ranges::all_of(
        std::array{SQLITE_UTF8, SQLITE_UTF16LE, SQLITE_UTF16BE}, [&](int encoding) {
          return sqlite3_create_function(connection, name, count,
                                         encoding | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
                                         nullptr, function, nullptr, nullptr) == SQLITE_OK;
        });
  };
  return define("upper", 1, ChangeAsciiCase<absl::ascii_toupper>) &&
         define("lower", 1, ChangeAsciiCase<absl::ascii_tolower>) &&
         define("like", 2, LikeInAscii) && define("like", 3, LikeInAscii);
}

class Sqlite final : public Database {
 public:
  absl::Status Open(const std::string& path) {
    sqlite3* opened = nullptr;
    const int code =
        sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    if (code != SQLITE_OK || !UseAsciiCase(opened)) return Fault();
    constexpr int kPatienceMilliseconds = 5000;
    sqlite3_busy_timeout(opened, kPatienceMilliseconds);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    // A view may run for ever between two rows.
    constexpr int kStepsBetweenLooks = 100'000;
    sqlite3_progress_handler(
        opened, kStepsBetweenLooks, [](void*) { return Work::Check().ok() ? 0 : 1; }, nullptr);
    return sqlite3_exec(opened, "BEGIN", nullptr, nullptr, nullptr) == SQLITE_OK ? absl::OkStatus()
                                                                                 : Fault();
  }

  absl::StatusOr<std::vector<StoredTable>> Tables() override {
    TC_ASSIGN_OR_RETURN(
        const Statement list,
        Prepare("SELECT name FROM pragma_table_list WHERE schema = 'main' AND "
                "type <> 'shadow' AND substr(name, 1, 7) <> 'sqlite_' ORDER BY name"));
    std::vector<StoredTable> tables;
    while (true) {
      TC_ASSIGN_OR_RETURN(const bool has_row, Step(list));
      if (!has_row) return tables;
      tables.push_back({"main", std::string(TextOf(list, 0))});
    }
  }

  absl::StatusOr<std::vector<DatabaseColumn>> ColumnsOf(const StoredTable& table) override {
    TC_ASSIGN_OR_RETURN(const Statement all, Prepare("SELECT * FROM " + QuotedName(table)));
    std::vector<DatabaseColumn> columns(sqlite3_column_count(all.get()));
    for (int i = 0; DatabaseColumn& column : columns) {
      column.name = sqlite3_column_name(all.get(), i);
      column.type = Type::kMixed;
      // Alone, a name that is no column's would be taken for text.
      column.sql = "t." + QuotedName(column.name);
      const char* const declared = sqlite3_column_decltype(all.get(), i);
      column.is_declared_boolean =
          declared != nullptr && absl::StartsWithIgnoreCase(declared, "bool");
      const char* collation = nullptr;
      if (const char* const origin = sqlite3_column_table_name(all.get(), i)) {
        sqlite3_table_column_metadata(connection_.get(), "main", origin,
                                      sqlite3_column_origin_name(all.get(), i), nullptr, &collation,
                                      nullptr, nullptr, nullptr);
      }
      if (collation != nullptr && !absl::EqualsIgnoreCase(collation, "binary")) {
        column.text_kind = TextKind::kCollated;
      }
      ++i;
    }
    return columns;
  }

  std::optional<int64_t> EstimateRows(const StoredTable& table) override {
    const absl::StatusOr<Statement> last =
        Prepare("SELECT max(t._rowid_) FROM " + QuotedName(table) + " t");
    if (!last.ok() || !Step(*last).value_or(false)) return std::nullopt;
    return std::clamp<int64_t>(sqlite3_column_int64(last->get(), 0), 0, INT32_MAX);
  }

  absl::Status Read(const StoredTable& table, std::span<DatabaseColumn> columns,
                    BatchSink sink) override {
    constexpr size_t kMaxBatchTextBytes = 8 << 20;
    TC_ASSIGN_OR_RETURN(const Statement rows, Prepare(SelectOf(QuotedName(table), columns)));
    for (bool has_row = true; has_row;) {
      std::vector<Buffer<Cell>> cells(columns.size());
      for (Buffer<Cell>& column : cells) column = Buffer<Cell>(kBatchRows);
      std::deque<std::string> store;
      Batch batch;
      for (size_t text_bytes = 0; batch.row_count < kBatchRows && text_bytes < kMaxBatchTextBytes;
           ++batch.row_count) {
        TC_ASSIGN_OR_RETURN(has_row, Step(rows));
        if (!has_row) break;
        for (size_t i = 0; i < cells.size(); ++i) {
          if (sqlite3_column_type(rows.get(), static_cast<int>(i)) == SQLITE_BLOB) {
            columns[i].text_kind = std::max(columns[i].text_kind, TextKind::kBytes);
          }
          const Cell& cell = cells[i][batch.row_count] = CellOf(rows, static_cast<int>(i), store);
          text_bytes += cell.has_text() ? cell.text().size() : 0;
        }
      }
      for (const Buffer<Cell>& column : cells) {
        batch.columns.push_back(Vector::OfCells(Type::kMixed, column.Slice(0, batch.row_count)));
      }
      if (batch.row_count > 0) TC_RETURN_IF_ERROR(sink(batch));
    }
    return absl::OkStatus();
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  static std::string_view TextOf(const Statement& row, int column) {
    // Asked for as text, a blob would be converted from the database's encoding.
    const void* const bytes = sqlite3_column_type(row.get(), column) == SQLITE_BLOB
                                  ? sqlite3_column_blob(row.get(), column)
                                  : sqlite3_column_text(row.get(), column);
    const auto size = static_cast<size_t>(sqlite3_column_bytes(row.get(), column));
    if (bytes == nullptr && size > 0) throw std::bad_alloc();
    return {static_cast<const char*>(bytes), size};
  }

  static Cell CellOf(const Statement& row, int column, std::deque<std::string>& store) {
    switch (sqlite3_column_type(row.get(), column)) {
      case SQLITE_NULL:
        return {};
      case SQLITE_INTEGER:
        return Cell::Number(sqlite3_column_int64(row.get(), column));
      case SQLITE_FLOAT: {
        const double value = sqlite3_column_double(row.get(), column);
        if (std::isfinite(value)) return Cell::Float(value);
        return Cell::Numeral(value > 0 ? "Infinity" : "-Infinity");
      }
      default:
        return Cell::Text(store.emplace_back(TextOf(row, column)));
    }
  }

  absl::Status Fault() const {
    TC_RETURN_IF_ERROR(Work::Check());
    return DatabaseFault(sqlite3_errmsg(connection_.get()));
  }

  absl::StatusOr<Statement> Prepare(const std::string& sql) const {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
      return Fault();
    }
    return Statement(statement, sqlite3_finalize);
  }

  absl::StatusOr<bool> Step(const Statement& statement) const {
    const int code = sqlite3_step(statement.get());
    if (code != SQLITE_ROW && code != SQLITE_DONE) return Fault();
    return code == SQLITE_ROW;
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close_v2};
};

}  // namespace

OpenedDatabase OpenSqlite(const std::string& path) {
  auto database = std::make_unique<Sqlite>();
  TC_RETURN_IF_ERROR(database->Open(path));
  return database;
}

}  // namespace tablecheck
