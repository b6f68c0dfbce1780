// Files, as one table of a query.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/query/inputs.h"
#include "core/sql/terms/source.h"

namespace tablecheck::query {

class FileSource final : public Source {
 public:
  // A claim's JSON numbers stay as they were written, since their places count.
  enum class Json : uint8_t { kTyped, kAsWritten };

  // `hints` are names that a header may have. The rest must outlive it.
  static absl::StatusOr<std::unique_ptr<FileSource>> Open(std::span<const TableFile> files,
                                                          const std::vector<std::string>& hints,
                                                          Json json, Job& job, Notes& notes);

  const std::vector<std::string>& column_names() const override { return names_; }
  absl::StatusOr<Traits> TraitsOf(size_t column) override;
  double estimated_rows() const override { return estimated_rows_; }
  NumberFormat number_format() const override {
    return parts_[0].file.options.reading.number_format;
  }
  bool has_csv() const override;
  absl::Status Scan(std::span<const size_t> columns, const Sink& sink,
                    uint32_t& piece_count) override;

  int64_t row_count() const { return row_count_; }  // Once it has been scanned to its end.
  int64_t rows_scanned() const { return rows_scanned_; }

 private:
  struct Part {
    bool is_json() const {
      return file.format == v1::TABLE_FORMAT_JSON || file.format == v1::TABLE_FORMAT_JSON_LINES;
    }

    const TableFile& file;
    Listing listing;
    std::vector<size_t> columns;  // The table's column that each of its own is.
  };

  FileSource(Json json, Job& job, Notes& notes) : json_(json), job_(job), notes_(notes) {}

  absl::Status Read(const Part& part, Columns& columns, TableFile::Reader reader);
  absl::Status ScanWith(TableReader& reader, int threads, const Sink& sink, uint32_t& piece_count);
  absl::Status List(Part& part);
  // None if the part has no value in that column.
  absl::StatusOr<std::optional<Traits>> TraitsIn(const Part& part, size_t column);
  absl::Status ScanPart(const Part& part, std::span<const size_t> columns, const Sink& sink,
                        uint32_t& piece_count);

  Json json_;
  Job& job_;
  Notes& notes_;
  std::deque<Part> parts_;
  std::vector<std::string> names_;
  std::vector<std::optional<Traits>> traits_;
  double estimated_rows_ = 0;
  int64_t row_count_ = 0;
  std::atomic<int64_t> rows_scanned_ = 0;
};

}  // namespace tablecheck::query
