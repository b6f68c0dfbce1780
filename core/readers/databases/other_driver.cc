// A database that is known only by what ADBC says of it.
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/readers/arrow/arrow_values.h"
#include "core/readers/databases/adbc.h"

namespace tablecheck {
namespace {

class OtherDatabase final : public Database {
 public:
  absl::Status Open(const std::string& driver, const std::string& url) {
    const absl::Status status = adbc_.Connect(nullptr, {{"driver", driver}, {"uri", url}});
    if (absl::StrContains(status.message(), "Could not load")) {
      return DatabaseFault(absl::StrCat("a URL names a database, and no ADBC driver called ",
                                        driver, " is installed; a file must be on this machine"));
    }
    TC_RETURN_IF_ERROR(status);
    // Drivers differ in which they have. We send only SELECTs, and never commit.
    adbc_.SetOption(ADBC_CONNECTION_OPTION_READ_ONLY, ADBC_OPTION_VALUE_ENABLED).IgnoreError();
    has_snapshot_ =
        adbc_.SetOption(ADBC_CONNECTION_OPTION_AUTOCOMMIT, ADBC_OPTION_VALUE_DISABLED).ok() &&
        (adbc_
             .SetOption(ADBC_CONNECTION_OPTION_ISOLATION_LEVEL,
                        ADBC_OPTION_ISOLATION_LEVEL_SNAPSHOT)
             .ok() ||
         adbc_
             .SetOption(ADBC_CONNECTION_OPTION_ISOLATION_LEVEL,
                        ADBC_OPTION_ISOLATION_LEVEL_REPEATABLE_READ)
             .ok());
    // Where double quotes make text, a column's name in them would be its own value.
    const absl::StatusOr<Adbc::Rows> quoted =
        adbc_.Texts(R"(SELECT "a" FROM (SELECT 'b' AS "a") t)");
    if (!quoted.ok() || *quoted != Adbc::Rows{{"b"}}) quote_ = "`";
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<StoredTable>> Tables() override { return adbc_.Tables(); }

  absl::StatusOr<std::vector<DatabaseColumn>> ColumnsOf(const StoredTable& table) override {
    std::vector<DatabaseColumn> columns;
    const std::string sql =
        absl::StrCat("SELECT * FROM ", QuotedName(table, quote_), " t WHERE 1 = 0");
    TC_RETURN_IF_ERROR(adbc_.Query(sql, [&](const Adbc::Batches& batches) {
      for (const auto& field : batches->schema()->fields()) {
        DatabaseColumn& column = columns.emplace_back(field->name(), TypeNameOf(*field));
        const std::optional<Meaning> meaning = MeaningOf(*field);
        if (!meaning) continue;
        column.type = meaning->span == Meaning::Span::kNone ? meaning->type : Type::kInterval;
        column.number_kind = meaning->kind;
        if (column.type == Type::kNumber) column.places = std::max(meaning->scale, 0);
        column.sql = "t." + QuotedName(column.name, quote_);
      }
      return absl::OkStatus();
    }));
    return columns;
  }

  std::optional<int64_t> EstimateRows(const StoredTable& /*table*/) override {
    return std::nullopt;
  }

  absl::Status Read(const StoredTable& table, std::span<DatabaseColumn> columns,
                    BatchSink sink) override {
    if (std::exchange(has_read_, true) && !has_snapshot_) {
      return DatabaseFault(
          "its driver offers no snapshot, so a check can read only one of its tables, once");
    }
    return adbc_.Read(SelectOf(QuotedName(table, quote_), columns), columns, sink);
  }

 private:
  Adbc adbc_;
  std::string_view quote_ = "\"";
  bool has_snapshot_ = false;
  bool has_read_ = false;
};

}  // namespace

OpenedDatabase OpenByDriver(const std::string& driver, const std::string& url) {
  auto database = std::make_unique<OtherDatabase>();
  TC_RETURN_IF_ERROR(database->Open(driver, url));
  return database;
}

}  // namespace tablecheck
