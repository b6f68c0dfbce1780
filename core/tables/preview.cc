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
  // No rule is known yet, so these leave every mark as it is.
  const ColumnCells unsettled;
  const auto sample = [&](int /*thread*/, uint32_t /*piece*/, const Batch& batch) {
    const size_t count = std::min(batch.row_count, rows_left_);
    for (size_t i = 0; i < places.size(); ++i) {
      const Vector written = batch.columns[i].Slice(0, count);
      OddCells& odd = facts_[places[i]].odd;
      odd.has_bare_blanks |= std::ranges::count(written.valid, 0) > 0;
      const bool is_plain = i < 64 && (batch.plain_columns >> i & 1) != 0;
      const Vector cells = is_plain ? written : unsettled.Read(written, file, odd);
      for (const Cell& cell : cells.Get<Cell>()) Add(places[i], cell, file.options.reading);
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
  for (const size_t place : places) facts_[place].odd.EndFile();
}

std::vector<Spelling> Preview::Settle(const Reading& reading, Role role) const {
  const auto has_commas = [](const SpellingSample& sample) {
    return sample.Settle({}, {}).numbers.decimal_comma;
  };
  const bool has_other_commas = std::ranges::any_of(samples_, has_commas);
  const SpellingSample::Circumstances circumstances{has_semicolons_ || has_other_commas,
                                                    role == Role::kClaimed, has_other_commas,
                                                    reading.readings};
  std::vector<Spelling> spellings;
  spellings.reserve(samples_.size());
  for (const SpellingSample& sample : samples_) {
    spellings.push_back(sample.Settle(reading.spelling, circumstances));
  }
  return spellings;
}

}  // namespace tablecheck
