// Files, as one table of a query.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/sql/terms/source.h"
#include "core/tables/null_words.h"
#include "core/tables/table_file.h"

namespace tablecheck::query {

class FileSource final : public Source {
 public:
  // `hints` are names that a header may have. The rest must outlive it.
  static absl::StatusOr<std::unique_ptr<FileSource>> Open(std::span<const TableFile> files,
                                                          const std::vector<std::string>& hints,
                                                          Role role, Job& job, Notes& notes);

  const std::vector<std::string>& column_names() const override { return names_; }
  absl::StatusOr<Traits> TraitsOf(size_t column) override;
  double estimated_rows() const override { return estimated_rows_; }
  bool has_csv() const override;
  absl::Status Scan(std::span<const size_t> columns, const Sink& sink,
                    uint32_t& piece_count) override;

  int64_t row_count() const { return row_count_; }  // Once it has been scanned to its end.
  int64_t rows_scanned() const { return rows_scanned_; }
  // These are of the columns that have been asked for.
  NullWords null_words() const { return null_words_; }
  bool has_decimal_commas() const;
  bool has_semicolons() const { return has_semicolons_; }

 private:
  struct Part {
    // These are none unless the column comes from the file's folders, or else from the file.
    std::optional<size_t> KeyOf(size_t column) const;
    std::optional<size_t> PositionOf(size_t column) const;

    const TableFile& file;
    Listing listing;
    std::vector<size_t> columns;  // The table's column for each of its own, and then for each key.
  };

  FileSource(Role role, Job& job, Notes& notes) : role_(role), job_(job), notes_(notes) {}

  absl::Status Read(const Part& part, Columns& columns, TableFile::Reader reader);
  absl::Status ScanWith(TableReader& reader, int threads, const Sink& sink, uint32_t& piece_count);
  absl::Status List(Part& part);
  void AddColumnsOf(Part& part);
  // For that column, and others that are likely to be asked for.
  void SettleSpellings(size_t column);
  // None if the part has no value in that column.
  absl::StatusOr<std::optional<Traits>> TraitsIn(const Part& part, size_t column);
  absl::Status ScanPart(const Part& part, std::span<const size_t> columns, const Sink& sink,
                        uint32_t& piece_count);

  Role role_;
  Job& job_;
  Notes& notes_;
  std::deque<Part> parts_;
  std::vector<std::string> names_;
  std::vector<std::optional<Traits>> traits_;
  std::vector<std::optional<Spelling>> spellings_;
  bool has_semicolons_ = false;
  std::atomic<NullWords> null_words_ = 0;
  double estimated_rows_ = 0;
  int64_t row_count_ = 0;
  std::atomic<int64_t> rows_scanned_ = 0;
};

}  // namespace tablecheck::query
