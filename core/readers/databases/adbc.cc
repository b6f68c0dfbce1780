#include "core/readers/databases/adbc.h"

#include <arrow-adbc/adbc_driver_manager.h>
#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/scalar.h>
#include <dlfcn.h>

#include <numeric>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/module.h"
#include "core/base/text.h"
#include "core/base/work.h"
#include "core/readers/arrow/arrow_values.h"

namespace tablecheck {
namespace {

// Calls one of ADBC's functions, whose last argument is for its error.
absl::Status CallAdbc(auto function, auto... arguments) {
  const Work::Wait wait;
  AdbcError error{};
  const AdbcStatusCode code = function(arguments..., &error);
  const absl::Cleanup release = [&] {
    if (error.release != nullptr) error.release(&error);
  };
  if (code == ADBC_STATUS_OK) return absl::OkStatus();
  return DatabaseFault(error.message != nullptr ? error.message : AdbcStatusCodeMessage(code));
}

template <typename T>
absl::StatusOr<T> FromDriver(arrow::Result<T> result) {
  if (!result.ok()) return DatabaseFault(result.status().message());
  return std::move(result).ValueUnsafe();
}

absl::Status ForEachBatch(const Adbc::Batches& batches,
                          absl::FunctionRef<absl::Status(const arrow::RecordBatch&)> take) {
  while (true) {
    TC_RETURN_IF_ERROR(Work::Check());
    TC_ASSIGN_OR_RETURN(const auto batch, [&] {
      const Work::Wait wait;
      return FromDriver(batches->Next());
    }());
    if (batch == nullptr) return absl::OkStatus();
    TC_RETURN_IF_ERROR(take(*batch));
  }
}

std::string TextIn(const arrow::Array& texts, int64_t row) {
  return texts.IsNull(row) ? "" : texts.GetScalar(row).ValueOrDie()->ToString();
}

absl::Status Deliver(const arrow::RecordBatch& rows, std::span<const Meaning> meanings,
                     BatchSink sink) {
  std::vector<std::string> texts(meanings.size());
  for (int64_t start = 0; start < rows.num_rows(); start += kBatchRows) {
    Batch batch{std::min<size_t>(kBatchRows, rows.num_rows() - start)};
    std::vector<int64_t> positions(batch.row_count);
    for (int i = 0; const Meaning& meaning : meanings) {
      std::iota(positions.begin(), positions.end(), start);
      Vector& column =
          batch.columns.emplace_back(ReadArray(*rows.column_data(i), meaning, positions, texts[i]));
      ++i;
      if (meaning.span == Meaning::Span::kNone) continue;
      TC_ASSIGN_OR_RETURN(column, OfSpans(meaning.span, column));
    }
    TC_RETURN_IF_ERROR(sink(batch));
  }
  return absl::OkStatus();
}

}  // namespace

Adbc::~Adbc() {
  if (connection_.private_data != nullptr) {
    CallAdbc(AdbcConnectionRelease, &connection_).IgnoreError();
  }
  if (database_.private_data != nullptr) CallAdbc(AdbcDatabaseRelease, &database_).IgnoreError();
}

absl::Status Adbc::Connect(void* driver, const Options& options, Options of_statements) {
  of_statements_ = std::move(of_statements);
  TC_RETURN_IF_ERROR(CallAdbc(AdbcDatabaseNew, &database_));
  TC_RETURN_IF_ERROR(driver != nullptr
                         ? CallAdbc(AdbcDriverManagerDatabaseSetInitFunc, &database_,
                                    reinterpret_cast<AdbcDriverInitFunc>(driver))
                         : CallAdbc(AdbcDriverManagerDatabaseSetLoadFlags, &database_,
                                    ADBC_LOAD_FLAG_SEARCH_ENV | ADBC_LOAD_FLAG_SEARCH_USER |
                                        ADBC_LOAD_FLAG_SEARCH_SYSTEM));
  for (const auto& [name, value] : options) {
    TC_RETURN_IF_ERROR(CallAdbc(AdbcDatabaseSetOption, &database_, name.c_str(), value.c_str()));
  }
  TC_RETURN_IF_ERROR(CallAdbc(AdbcDatabaseInit, &database_));
  TC_RETURN_IF_ERROR(CallAdbc(AdbcConnectionNew, &connection_));
  return CallAdbc(AdbcConnectionInit, &connection_, &database_);
}

absl::Status Adbc::SetOption(const char* name, const char* value) {
  return CallAdbc(AdbcConnectionSetOption, &connection_, name, value);
}

absl::Status Adbc::Run(const std::string& sql, ArrowArrayStream* rows,
                       absl::FunctionRef<absl::Status()> read) {
  AdbcStatement statement{};
  TC_RETURN_IF_ERROR(CallAdbc(AdbcStatementNew, &connection_, &statement));
  const absl::Cleanup release = [&] { CallAdbc(AdbcStatementRelease, &statement).IgnoreError(); };
  for (const auto& [name, value] : of_statements_) {
    TC_RETURN_IF_ERROR(CallAdbc(AdbcStatementSetOption, &statement, name.c_str(), value.c_str()));
  }
  TC_RETURN_IF_ERROR(CallAdbc(AdbcStatementSetSqlQuery, &statement, sql.c_str()));
  TC_RETURN_IF_ERROR(CallAdbc(AdbcStatementExecuteQuery, &statement, rows, nullptr));
  return read();
}

absl::Status Adbc::Execute(const std::string& sql) { return Run(sql, nullptr, absl::OkStatus); }

absl::Status Adbc::Query(const std::string& sql,
                         absl::FunctionRef<absl::Status(const Batches&)> read) {
  ArrowArrayStream rows{};
  return Run(sql, &rows, [&]() -> absl::Status {
    TC_ASSIGN_OR_RETURN(const Batches batches, FromDriver(arrow::ImportRecordBatchReader(&rows)));
    return read(batches);
  });
}

absl::StatusOr<Adbc::Rows> Adbc::Texts(const std::string& sql) {
  Rows rows;
  TC_RETURN_IF_ERROR(Query(sql, [&](const Batches& batches) {
    return ForEachBatch(batches, [&](const arrow::RecordBatch& batch) {
      for (int64_t row = 0; row < batch.num_rows(); ++row) {
        rows.emplace_back();
        for (const auto& column : batch.columns()) rows.back().push_back(TextIn(*column, row));
      }
      return absl::OkStatus();
    });
  }));
  return rows;
}

absl::Status Adbc::Read(const std::string& sql, std::span<const DatabaseColumn> columns,
                        BatchSink sink) {
  return Query(sql, [&](const Batches& batches) -> absl::Status {
    std::vector<Meaning> meanings;
    for (int i = 0; const DatabaseColumn& column : columns) {
      const arrow::Field& field = *batches->schema()->fields().at(i++);
      const std::optional<Meaning> meaning = MeaningOf(field);
      if (!meaning || (meaning->span != Meaning::Span::kNone
                           ? column.type != Type::kInterval
                           : meaning->type != column.type && meaning->type != Type::kText)) {
        return DatabaseFault(absl::StrCat("the driver gives column ", Quote(column.name), " as ",
                                          TypeNameOf(field)));
      }
      meanings.push_back(*meaning);
    }
    return ForEachBatch(
        batches, [&](const arrow::RecordBatch& rows) { return Deliver(rows, meanings, sink); });
  });
}

absl::StatusOr<std::vector<StoredTable>> Adbc::Tables() {
  ArrowArrayStream stream{};
  TC_RETURN_IF_ERROR(CallAdbc(AdbcConnectionGetObjects, &connection_, ADBC_OBJECT_DEPTH_TABLES,
                              nullptr, nullptr, nullptr, nullptr, nullptr, &stream));
  TC_ASSIGN_OR_RETURN(const Batches batches, FromDriver(arrow::ImportRecordBatchReader(&stream)));
  const auto items = [](const arrow::Array& lists, int64_t row) {
    return std::static_pointer_cast<arrow::StructArray>(
        dynamic_cast<const arrow::ListArray&>(lists).value_slice(row));
  };
  std::vector<StoredTable> tables;
  TC_RETURN_IF_ERROR(ForEachBatch(batches, [&](const arrow::RecordBatch& catalogs) {
    for (int64_t catalog = 0; catalog < catalogs.num_rows(); ++catalog) {
      const auto schemas = items(*catalogs.column(1), catalog);
      for (int64_t schema = 0; schema < schemas->length(); ++schema) {
        const auto own = items(*schemas->field(1), schema);
        // With no schemas, as in MySQL, a catalog stands where one would.
        std::string above = TextIn(*schemas->field(0), schema);
        if (above.empty()) above = TextIn(*catalogs.column(0), catalog);
        for (int64_t table = 0; table < own->length(); ++table) {
          tables.push_back({above, TextIn(*own->field(0), table), above.empty()});
        }
      }
    }
    return absl::OkStatus();
  }));
  return tables;
}

DatabaseColumn ColumnOfType(const std::string& name, const std::string& type_name,
                            std::span<const DatabaseType> types) {
  DatabaseColumn column{name, type_name};
  for (const DatabaseType& known : types) {
    const std::vector<std::string_view> names = absl::StrSplit(known.names, ',');
    if (std::ranges::count(names, type_name) == 0) continue;
    column.type = known.type;
    column.number_kind = known.number_kind;
    column.text_kind = known.text_kind;
    if (IsInteger(known.number_kind)) column.places = 0;
    column.sql = absl::StrCat("t.", QuotedName(name), known.cast);
  }
  return column;
}

absl::StatusOr<void*> LoadDriver(const std::string& file, const char* entry) {
  TC_ASSIGN_OR_RETURN(void* const library, LoadLibrary(file));
  void* const function = dlsym(library, entry);
  if (function == nullptr) return DatabaseFault(absl::StrCat(file, " lacks ", entry));
  return function;
}

}  // namespace tablecheck
