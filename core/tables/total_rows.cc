#include "core/tables/total_rows.h"

#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/engine/functions/casts.h"
#include "core/engine/scheduler.h"
#include "core/readers/csv/total_finder.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

class RowSearch {
 public:
  RowSearch(const TableFile& file, const Listing& listing, const Resources& resources)
      : file_(file), listing_(listing), resources_(resources) {}

  absl::StatusOr<OddLines> Run() {
    constexpr size_t kMaxColumns = 128;
    std::vector<size_t> columns(std::min(listing_.names.size(), kMaxColumns));
    std::iota(columns.begin(), columns.end(), 0);
    // Whoever reads the rows refuses what is wrong with the columns that it needs.
    if (!Scan(columns, &RowSearch::SeekLabel).ok()) {
      std::erase_if(columns,
                    [&](size_t each) { return !Scan({each}, &RowSearch::SeekLabel).ok(); });
    }
    TC_RETURN_IF_ERROR(Work::Check());
    OddLines lines;
    if (!has_label_) return lines;
    TC_RETURN_IF_ERROR(Scan(columns, &RowSearch::AddRows));
    finder_.value().EndRun();
    for (const TotalFinder::Total& total : finder_.value().Totals()) {
      if (TotalLabelOf(total.label) == TotalLabel::kNone) continue;
      lines.AddTotal(total.line, absl::StrCat("row ", total.number), total.label);
    }
    return lines;
  }

 private:
  absl::Status Scan(std::vector<size_t> positions, absl::Status (RowSearch::*add)(const Batch&)) {
    Columns columns(listing_, std::move(positions));
    Notes unused;
    return file_.Read(columns, unused, resources_, [&](TableReader& reader) {
      uint32_t piece_count = 0;
      return RunScan({.new_scanner = [&] { return reader.NewScanner(); },
                      .sink = [&](int, uint32_t, const Batch& rows) { return (this->*add)(rows); }},
                     piece_count);
    });
  }

  absl::Status SeekLabel(const Batch& batch) {
    for (const Vector& column : batch.columns) {
      if (has_label_ || !HasCells(column.type)) continue;
      const Vector cells = column.Flat();
      has_label_ = std::ranges::any_of(cells.Get<Cell>(), [](const Cell& cell) {
        return cell.kind() == Cell::Kind::kText && TotalLabelOf(cell.text()) != TotalLabel::kNone;
      });
    }
    return absl::OkStatus();
  }

  absl::Status AddRows(const Batch& batch) {
    constexpr size_t kMaxFieldBytes = 256;
    CsvLines rows(batch.row_count);
    for (const Vector& column : batch.columns) {
      for (size_t row = 0; row < rows.size(); ++row) {
        TextStore store;
        TC_ASSIGN_OR_RETURN(const Cell cell, CellAt(column, row, store));
        rows[row].fields.push_back(cell.is_null() ? "" : PrintCell(cell).substr(0, kMaxFieldBytes));
      }
    }
    if (!finder_) finder_.emplace(shape_ = RowShape::Of(rows, 0, batch.columns.size()));
    for (const CsvLine& row : rows) {
      finder_->Add({row_count_, row_count_ + 1}, row_count_ + 1, FieldsOf(row), false);
      ++row_count_;
    }
    return finder_->CheckSize();
  }

  const TableFile& file_;
  const Listing& listing_;
  const Resources& resources_;
  bool has_label_ = false;
  RowShape shape_;
  std::optional<TotalFinder> finder_;
  int64_t row_count_ = 0;
};

}  // namespace

absl::StatusOr<OddLines> FindTotalRows(const TableFile& file, const Listing& listing,
                                       const Resources& resources) {
  return RowSearch(file, listing, resources).Run();
}

}  // namespace tablecheck
