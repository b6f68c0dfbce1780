// Files, as one table of a query.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/sql/terms/source.h"
#include "core/tables/column_cells.h"
#include "core/tables/preview.h"
#include "core/tables/table_file.h"

namespace tablecheck {

// What it says of a column is a guess from the first rows, which each scan verifies.
class FileSource final : public Source {
 public:
  struct Setup {
    std::vector<std::string> hints;  // Names that a header may have.
    Role role = Role::kTable;
    // Whether rows that carry their own names are all read at once, to find every column.
    bool lists_all = true;
    // Whether a column of floats may stay so, for only the rows that need it to be converted.
    bool keeps_floats = false;
    // Whether rows of JSON or a typed file may be totals, as lines always may.
    bool seeks_total_rows = false;
    bool has_sure_hints = false;  // As for Listing.
    bool follows_engine = false;  // Whether a dialect is named. Then a column's NumberKind matters.
    std::span<const std::string> bare_words;  // Those that the SQL has without quotes.

    // If its last file is flowing: gives those that follow, for the one scan that there can be.
    std::function<absl::StatusOr<std::optional<TableFile>>()> next_file;
  };

  // `job` and `notes` must outlive it.
  static absl::StatusOr<std::unique_ptr<FileSource>> Open(std::span<const TableFile> files,
                                                          Setup setup, Job& job, Notes& notes);

  const std::vector<std::string>& column_names() const override { return names_; }
  absl::StatusOr<Traits> TraitsOf(size_t column) override;
  double estimated_rows() const override { return estimated_rows_; }
  bool gives_only_named_columns() const override;
  const Survey& SurveyOf(size_t column) const override { return columns_[column].cells.survey; }
  void Watch(size_t column) override { columns_[column].is_watched = true; }
  absl::Status CompleteSurvey(size_t column) override;
  EmptyText EmptyTextIn(size_t column) const override;
  void KeepAsText(size_t column, std::string_view cell) override {
    columns_[column].cells.KeepAsText(cell);
  }
  // Its cells will raise no doubt, since they are not used after all.
  void Forget(size_t column) { columns_[column] = {}; }
  // Before TraitsOf: it claims a column of text.
  void ExpectText(size_t column) { columns_[column].cells.stands_for_text = true; }
  absl::Status Scan(std::span<const size_t> columns, const Sink& sink, uint32_t& piece_count,
                    const std::function<bool()>& needs_order) override;
  using Source::Scan;

  // After a scan: whether it read blanks and marks as it should have. If not, the next one will.
  absl::StatusOr<bool> VerifyCells();
  // Adds the notes and the doubts about the cells that it has seen of the columns asked for.
  void ReportCells(Notes& notes) const;
  // Of its first file.
  const Listing& listing() const { return parts_.front().listing; }
  // Whether it lists only the columns of the first rows, and whether a scan has found that wanting.
  bool is_partly_listed() const { return is_partly_listed_; }
  bool is_mislisted() const { return is_mislisted_; }

  int64_t row_count() const { return row_count_; }  // Once it has been scanned to its end.
  int64_t rows_scanned() const { return rows_scanned_; }
  // These are of the columns that have been asked for.

  bool has_decimal_commas() const;
  bool has_semicolons() const { return has_semicolons_; }
  bool has_single_floats() const { return has_single_floats_; }

 private:
  struct Part {
    // These are none unless the column comes from the file's folders, or else from the file.
    std::optional<size_t> KeyOf(size_t column) const;
    std::optional<size_t> PositionOf(size_t column) const;

    TableFile file;
    Listing listing;
    std::vector<size_t> columns;  // The table's column for each of its own, and then for each key.
    std::vector<LineRun> dropped_rows;  // By their numbers from 0, if the file has no lines.
  };
  struct Column {
    std::optional<Traits> traits;
    std::optional<Spelling> spelling;
    ColumnCells cells;
    bool is_watched = false;
  };
  class Pass;

  FileSource(Setup setup, Job& job, Notes& notes)
      : setup_(std::move(setup)), job_(job), notes_(notes) {}

  // file_source.cc
  absl::Status AddPart(const TableFile& file);
  absl::Status List(Part& part);
  void AddColumnsOf(Part& part);
  // This takes a pass of its own, and raises their doubts.
  absl::Status SeekOddLines(const Part& part);
  absl::Status SeekTotalRows(Part& part);
  Preview PreviewOf(std::span<const size_t> columns, std::span<const Part* const> parts) const;
  // Reopens what only another file has settled.
  void KeepFilesApart(std::span<const size_t> columns);
  // For that column, and others that are likely to be asked for.
  void PreviewColumns(size_t column, bool takes_all = false);
  // None if the part has no value in that column.
  absl::StatusOr<std::optional<Traits>> TraitsIn(const Part& part, size_t column);
  absl::Status CheckFitsEarlierFiles(const Part& part, size_t column);

  // Whether cells of more kinds leave a JSON column what it was listed as.
  bool FitsListing(const Part& part, size_t position, unsigned kinds) const;
  bool guesses_json_types() const { return setup_.role == Role::kTable && !setup_.next_file; }
  absl::Status ReadStart(const Part& part, Columns& columns, TableFile::Reader reader);

  Setup setup_;
  Job& job_;
  Notes& notes_;
  std::deque<Part> parts_;
  std::vector<std::string> names_;
  std::deque<Column> columns_;

  bool has_semicolons_ = false;
  bool is_partly_listed_ = false;
  std::atomic<bool> is_mislisted_ = false;
  std::atomic<bool> has_single_floats_ = false;

  double estimated_rows_ = 0;
  int64_t row_count_ = 0;
  std::atomic<int64_t> rows_scanned_ = 0;
};

}  // namespace tablecheck
