#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/readers/databases/adbc.h"

namespace tablecheck {
namespace {

// The driver would give money as cents, and an oid with a sign. As text, a char(n) loses the
// padding that PostgreSQL never compares.
constexpr auto kPostgresTypes = std::to_array<DatabaseType>({
    {"bool", Type::kBoolean, "::bool"},
    {"int2,int4", Type::kNumber, "::int4", NumberKind::kInteger},
    {"int8,oid", Type::kNumber, "::int8", NumberKind::kBigInteger},
    {"numeric,money", Type::kNumber, "::numeric::text"},
    {"float4", Type::kFloat, "::float4"},
    {"float8", Type::kFloat, "::float8"},
    {"text,varchar,char,name,json", Type::kText, "::text"},
    TextType("bpchar", TextKind::kPadded, "::text"),
    TextType("uuid", TextKind::kUuid, "::text"),
    TextType("enum", TextKind::kEnum, "::text"),
    TextType("bytea", TextKind::kBytes, "::bytea"),
    TextType("jsonb", TextKind::kJsonb, "::text"),
    TextType("citext", TextKind::kCollated, "::text"),
    {"date", Type::kDate, "::date"},
    {"time", Type::kTime, "::time"},
    {"timestamp", Type::kTimestamp, "::timestamp"},
    {"timestamptz", Type::kInstant, "::timestamptz"},
    {"interval", Type::kInterval, "::text"},
});

// A domain is read as the type under it.
constexpr std::string_view kPostgresColumns = R"(
WITH RECURSIVE own(place, name, type, modifier, rules) AS (
  SELECT attnum, attname, atttypid, atttypmod, attcollation FROM pg_catalog.pg_attribute
  WHERE attrelid = $table AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT place, name, typbasetype, greatest(modifier, typtypmod), rules
  FROM own JOIN pg_catalog.pg_type ON oid = type WHERE typtype = 'd')
SELECT name::text,
  CASE WHEN typtype = 'e' THEN 'enum'
       WHEN typnamespace = 'pg_catalog'::regnamespace AND typcategory <> 'A' OR typname = 'citext'
       THEN typname::text ELSE pg_catalog.format_type(type, NULL) || ' ' END,
  modifier::text,
  EXISTS (SELECT FROM pg_catalog.pg_collation WHERE oid = rules AND NOT collisdeterministic)::text
FROM own JOIN pg_catalog.pg_type ON oid = type WHERE typtype <> 'd' ORDER BY place)";

// A snapshot does not keep the rows of a table that is truncated, rewritten or replaced. We hold a
// lock on each table that was read, through views too, and only the functions here see the present.
constexpr std::string_view kPostgresReplacedTables = R"(
SELECT relation::regclass::text FROM pg_catalog.pg_locks LEFT JOIN pg_catalog.pg_class ON oid = relation
WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'relation' AND (oid IS NULL
  OR relkind IN ('r', 'm') AND relfilenode NOT IN (0, pg_catalog.pg_relation_filenode(oid))
  OR (pg_catalog.pg_identify_object('pg_catalog.pg_class'::regclass, oid, 0)).name
     <> pg_catalog.quote_ident(relname)))";

class Postgres final : public Database {
 public:
  absl::Status Open(const std::string& url) {
    TC_ASSIGN_OR_RETURN(void* const driver,
                        LoadDriver("libadbc_driver_postgresql.so", "AdbcDriverPostgresqlInit"));
    TC_RETURN_IF_ERROR(adbc_.Connect(driver, {{"uri", url}},
                                     {{"adbc.postgresql.batch_size_hint_bytes", "1000000"}}));
    for (const char* sql :
         {"BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY", "SET LOCAL client_encoding = 'UTF8'",
          "SET LOCAL intervalstyle = 'postgres'", "SET LOCAL synchronize_seqscans = off"}) {
      TC_RETURN_IF_ERROR(adbc_.Execute(sql));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<StoredTable>> Tables() override {
    TC_ASSIGN_OR_RETURN(const Adbc::Rows rows, adbc_.Texts(R"(
      SELECT nspname::text, relname::text, pg_catalog.pg_table_is_visible(c.oid)::text
      FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
      WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)' ORDER BY 1, 2)"));
    std::vector<StoredTable> tables;
    tables.reserve(rows.size());
    for (const auto& row : rows) tables.push_back({row[0], row[1], row[2] != "false"});
    return tables;
  }

  absl::StatusOr<std::vector<DatabaseColumn>> ColumnsOf(const StoredTable& table) override {
    TC_ASSIGN_OR_RETURN(const Adbc::Rows rows, adbc_.Texts(absl::StrReplaceAll(
                                                   kPostgresColumns, {{"$table", IdOf(table)}})));
    std::vector<DatabaseColumn> columns;
    for (const auto& row : rows) {
      DatabaseColumn& column = columns.emplace_back(ColumnOfType(row[0], row[1], kPostgresTypes));
      absl::StripTrailingAsciiWhitespace(&column.type_name);
      // After four bytes of header, its last 11 bits are a scale with a sign.
      if (int modifier = 0;
          row[1] == "numeric" && absl::SimpleAtoi(row[2], &modifier) && modifier >= 4) {
        column.places = std::max((((modifier - 4) & 0x7FF) ^ 0x400) - 0x400, 0);
      }
      if (row[3] == "true") column.text_kind = TextKind::kCollated;
    }
    return columns;
  }

  std::optional<int64_t> EstimateRows(const StoredTable& table) override {
    const absl::StatusOr<Adbc::Rows> rows = adbc_.Texts(
        "SELECT greatest(reltuples::int8, pg_catalog.pg_relation_size(oid) / 200)::text FROM "
        "pg_catalog.pg_class WHERE relkind IN ('r', 'm') AND oid = " +
        IdOf(table));
    int64_t count = 0;
    if (!rows.ok() || rows->empty() || !absl::SimpleAtoi(rows->front()[0], &count)) {
      return std::nullopt;
    }
    return count;
  }

  absl::Status Read(const StoredTable& table, std::span<DatabaseColumn> columns,
                    BatchSink sink) override {
    TC_RETURN_IF_ERROR(adbc_.Read(SelectOf(QuotedName(table), columns), columns, sink));
    // It also fails if the transaction did not outlive the last row.
    TC_ASSIGN_OR_RETURN(const Adbc::Rows replaced,
                        adbc_.Texts(std::string(kPostgresReplacedTables)));
    if (replaced.empty()) return absl::OkStatus();
    return DatabaseFault(absl::StrCat("table ", replaced[0][0],
                                      " was truncated, rewritten or replaced "
                                      "after the check began; check it again"));
  }

 private:
  // In hex, a name is no SQL under any setting.
  static std::string IdOf(const StoredTable& table) {
    return absl::StrCat("pg_catalog.convert_from(pg_catalog.decode('",
                        absl::BytesToHexString(QuotedName(table)), "', 'hex'), 'UTF8')::regclass");
  }

  Adbc adbc_;
};

}  // namespace

OpenedDatabase OpenPostgres(std::string url) {
  // Otherwise it waits for a silent host for minutes.
  if (!absl::StrContains(url, "connect_timeout=") && std::getenv("PGCONNECT_TIMEOUT") == nullptr) {
    absl::StrAppend(&url, absl::StrContains(url, '?') ? "&" : "?", "connect_timeout=20");
  }
  auto database = std::make_unique<Postgres>();
  TC_RETURN_IF_ERROR(database->Open(url));
  return database;
}

}  // namespace tablecheck
