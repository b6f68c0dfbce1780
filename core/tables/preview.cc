#include "core/tables/preview.h"

#include <algorithm>

#include "core/engine/scheduler.h"

namespace tablecheck {

void Preview::Add(size_t column, const Cell& cell, const Reading& reading) {
  if (cell.has_text() && std::ranges::count(reading.null_tokens, cell.text()) > 0) return;
  samples_[column].Add(cell);
  facts_[column].survey.Add({&cell, 1});
}

void Preview::Add(const TableFile& file, Columns& columns, std::span<const size_t> places) {
  const bool is_csv = file.format == v1::TABLE_FORMAT_CSV;
  std::vector<Blanks> blanks(places.size());
  const auto sample = [&](int /*thread*/, uint32_t /*piece*/, const Batch& batch) {
    const size_t count = std::min(batch.row_count, rows_left_);
    for (size_t i = 0; i < places.size(); ++i) {
      const auto cells = std::span(batch.columns[i].Get<Cell>()).first(count);
      if (is_csv) blanks[i].Add(cells);
      facts_[places[i]].Add(blanks[i]);
      for (const Cell& cell : cells) {
        if (!is_csv || !cell.text().empty()) Add(places[i], cell, file.options.reading);
      }
    }
    rows_left_ -= count;
    return is_over() ? absl::OutOfRangeError("") : absl::OkStatus();
  };
  const auto scan = [&](TableReader& reader) {
    has_semicolons_ |= reader.has_semicolons();
    uint32_t piece_count = 0;
    return RunScan({.new_scanner = [&] { return reader.NewScanner(); }, .sink = sample},
                   piece_count);
  };
  Notes unused;
  if (!file.Read(columns, unused, resources_, scan, /*is_preview=*/true).ok()) rows_left_ = 0;
}

std::vector<Spelling> Preview::Settle(const Reading& reading, Role role) const {
  const auto has_commas = [](const SpellingSample& sample) {
    return sample.Settle({}, {}).numbers.decimal_comma;
  };
  const SpellingSample::Circumstances circumstances{
      has_semicolons_ || std::ranges::any_of(samples_, has_commas), role == Role::kClaimed};
  std::vector<Spelling> spellings;
  spellings.reserve(samples_.size());
  for (const SpellingSample& sample : samples_) {
    spellings.push_back(sample.Settle(reading.spelling, circumstances));
  }
  return spellings;
}

}  // namespace tablecheck
