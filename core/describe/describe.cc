#include "core/describe/describe.h"

#include <unistd.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/check/ask/doubts.h"
#include "core/check/ask/options.h"
#include "core/describe/column_profile.h"
#include "core/tables/databases.h"
#include "core/tables/file_source.h"
#include "core/tables/inputs.h"

namespace tablecheck::describe {
namespace {

constexpr size_t kMaxColumnsAtOnce = 128;
constexpr size_t kMaxOptionBytes = 1 << 20;

class TableProfiler {
 public:
  TableProfiler(FileSource& source, const Reading& reading, TableDescription& table)
      : source_(source), reading_(reading), table_(table) {}

  absl::Status Run() {
    std::vector<size_t> readable;
    for (const std::string& name : source_.column_names()) {
      const size_t column = table_.columns.size();
      table_.columns.push_back({name, source_.TraitsOf(column).status()});
      if (table_.columns.back().error.ok()) readable.push_back(column);
    }
    for (std::span<const size_t> rest = readable; !rest.empty();) {
      const size_t count = std::min(rest.size(), kMaxColumnsAtOnce);
      TC_RETURN_IF_ERROR(ProfileOrSplit(rest.first(count)));
      rest = rest.subspan(count);
    }
    return CountRows();
  }

 private:
  absl::Status Scan(std::span<const size_t> columns, std::span<ColumnProfile* const> profiles) {
    const auto add = [&](int /*thread*/, uint32_t /*piece*/, const Batch& batch) {
      for (size_t i = 0; i < profiles.size(); ++i) {
        TC_RETURN_IF_ERROR(profiles[i]->Add(batch.columns[i]));
      }
      return absl::OkStatus();
    };
    TC_RETURN_IF_ERROR(source_.Scan(columns, add));
    table_.rows = source_.row_count();
    has_counted_rows_ = true;
    return absl::OkStatus();
  }

  absl::Status CountRows() { return has_counted_rows_ ? absl::OkStatus() : Scan({}, {}); }

  absl::Status Profile(std::span<const size_t> columns) {
    std::deque<ColumnProfile> profiles;
    std::vector<ColumnProfile*> scanned;
    for (const size_t column : columns) {
      TC_ASSIGN_OR_RETURN(const Traits traits, source_.TraitsOf(column));
      scanned.push_back(&profiles.emplace_back(traits, reading_));
    }
    TC_RETURN_IF_ERROR(Scan(columns, scanned));
    TC_ASSIGN_OR_RETURN(const bool were_right, source_.VerifyCells());
    if (!were_right) return Profile(columns);
    scanned.clear();
    std::vector<size_t> recounted;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!profiles[i].StartRecount()) continue;
      recounted.push_back(columns[i]);
      scanned.push_back(&profiles[i]);
    }
    if (!recounted.empty()) TC_RETURN_IF_ERROR(Scan(recounted, scanned));
    for (size_t i = 0; i < columns.size(); ++i) profiles[i].Conclude(table_.columns[columns[i]]);
    return absl::OkStatus();
  }

  // A scan ends at its first fault, and does not say which column that was in.
  absl::Status ProfileOrSplit(std::span<const size_t> columns) {
    absl::Status status = Profile(columns);
    if (status.ok()) return status;
    TC_RETURN_IF_ERROR(Work::Check());
    // A fault that comes with no column is the whole table's.
    TC_RETURN_IF_ERROR(CountRows());
    if (columns.size() == 1) {
      table_.columns[columns[0]].error = status;
      return absl::OkStatus();
    }
    TC_RETURN_IF_ERROR(ProfileOrSplit(columns.first(columns.size() / 2)));
    return ProfileOrSplit(columns.subspan(columns.size() / 2));
  }

  FileSource& source_;
  const Reading& reading_;
  TableDescription& table_;
  bool has_counted_rows_ = false;
};

absl::Status DescribeTable(const FileAccess& access, const Options& options,
                           TableDescription& table) {
  const Files files{access, {{"table", table.path}}};
  Inputs inputs(options.own_options);
  TC_RETURN_IF_ERROR(inputs.Load(files, options));
  TC_RETURN_IF_ERROR(inputs.Drain());
  Job job(Work::resources());
  Notes notes;
  TC_ASSIGN_OR_RETURN(const auto source, FileSource::Open(inputs.files().tables.at("table"),
                                                          {.seeks_total_rows = true}, job, notes));
  TC_RETURN_IF_ERROR(TableProfiler(*source, options.reading, table).Run());
  source->ReportCells(notes);
  for (const Note& note : notes.all()) table.notes.push_back(note.text);
  for (const RaisedDoubt& doubt : notes.doubts()) table.notes.push_back(query::AsNote(doubt));
  return absl::OkStatus();
}

// Empty unless it is a whole workbook. Any fault is left for reading it to report.
std::vector<std::string> SheetsAt(const FileAccess& access, const std::string& path) {
  if (FormatOfExtension(path) != v1::TABLE_FORMAT_XLSX) return {};
  const absl::StatusOr<std::vector<LocalPath>> found = FindFiles(access, path, Role::kTable);
  if (!found.ok()) return {};
  const LocalPath& book = found->front();
  if (book.path != path || book.format != v1::TABLE_FORMAT_XLSX || !book.version) return {};
  const absl::StatusOr<int> descriptor = access.open(path);
  if (!descriptor.ok()) return {};
  const absl::Cleanup closer = [&] { close(*descriptor); };
  return SheetNames(*descriptor, {0, book.version->size}).value_or(std::vector<std::string>());
}

}  // namespace

absl::StatusOr<std::vector<TableDescription>> DescribeFiles(std::span<const std::string> paths,
                                                            const v1::QueryQuestion& question,
                                                            const FileAccess& access,
                                                            Resources resources) {
  // What the counters keep depends on the order of the rows.
  resources.threads = 1;
  return Work::Run(resources, [&]() -> absl::StatusOr<std::vector<TableDescription>> {
    TC_RETURN_IF_ERROR(CheckQuestion(question, kMaxOptionBytes));
    TC_ASSIGN_OR_RETURN(const Options options, Options::Read(question));
    std::vector<TableDescription> tables;
    for (const std::string& path : paths) {
      const std::optional<DatabaseAddress> address = DatabaseAddress::Parse(path);
      // Any fault is left for reading it to report.
      const auto own =
          address && address->table.empty()
              ? Databases(access).PathsIn(*address).value_or(std::vector<std::string>())
              : std::vector<std::string>();
      for (const std::string& each : own) {
        tables.push_back({DatabaseAddress::Parse(each).value().table, each});
      }
      if (!own.empty()) continue;
      std::vector<std::string> sheets = SheetsAt(access, path);
      // Its path is then all that a query needs.
      if (sheets.size() == 1) sheets.clear();
      for (const std::string& sheet : sheets) {
        tables.push_back({sheet, absl::StrCat(path, "#", sheet)});
      }
      if (sheets.empty()) tables.push_back({Files::Named::Unnamed(path).name, path});
    }
    for (TableDescription& table : tables) {
      table.error = DescribeTable(access, options, table);
      table.path = ShownPath(table.path);
      TC_RETURN_IF_ERROR(Work::Check());
    }
    return tables;
  });
}

}  // namespace tablecheck::describe
