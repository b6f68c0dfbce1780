#include "core/audit/tally.h"

#include "absl/strings/str_cat.h"
#include "core/error.h"

namespace tablecheck::audit {
namespace {

// Ids are 32 bits wide, whatever memory there is.
constexpr size_t kMemoryCeilingBytes = size_t{64} << 30;

// A column that is only counted may still have been summed by mistake.
Plan WithAllNumbers(Plan plan) {
  for (Plan::Input& input : plan.inputs) input.numeric = true;
  return plan;
}

}  // namespace

absl::Status OutOfMemory(size_t max_memory_bytes) {
  return Refusal(
      kLimitExceeded, "",
      absl::StrCat("the groups, distinct values and listed discrepancies need more than ",
                   max_memory_bytes >> 20 > 0 ? absl::StrCat(max_memory_bytes >> 20, " MiB")
                                              : absl::StrCat(max_memory_bytes, " bytes"),
                   "; raise --max-memory or ask about fewer"));
}

Tally::Tally(const Question& question, size_t max_memory_bytes, Notes& notes)
    : question_(question),
      max_memory_bytes_(std::min(max_memory_bytes, kMemoryCeilingBytes)),
      notes_(notes),
      cleaner_(question.plan.columns, question.null_tokens, notes),
      filter_(question.filter),
      matched_(WithAllNumbers(question.plan)),
      key_like_columns_(question.plan.key_columns),
      has_noted_spaces_(question.plan.columns.size()),
      has_numbers_(question.plan.inputs.size(), 1),
      numbers_(question.plan.inputs.size()) {
  if (filter_) unfiltered_.emplace(question.plan);
  for (const Plan::Input& input : question.plan.inputs) {
    if (input.distinct) key_like_columns_.push_back(input.column);
  }
  if (question.is_grouped()) return;
  for (const Aggregate& aggregate : question.aggregates)
    watches_.emplace_back(aggregate, question.rounding);
}

inline absl::Status Tally::PrepareKey(Cell& cell, size_t column) {
  if (cell.is_null()) return absl::OkStatus();
  if (cell.kind() != Cell::Kind::kText) {
    has_typed_keys_ = true;
    return cleaner_.Canonicalize(cell, column);
  }
  if ((cell.text().starts_with(' ') || cell.text().ends_with(' ')) &&
      std::exchange(has_noted_spaces_[column], 1) == 0) {
    notes_.Add(absl::StrCat("Some cells of column ", Quote(question_.plan.columns[column]),
                            " start or end with a space, which counts as part of the value."));
  }
  return absl::OkStatus();
}

inline absl::Status Tally::Prepare(std::span<Cell> row, bool is_matched) {
  for (size_t i = 0; i < numbers_.size(); ++i) {
    const Plan::Input& input = question_.plan.inputs[i];
    const Cell& cell = row[input.column];
    if (cell.is_null() || !(input.numeric || (is_matched && has_numbers(i)))) continue;
    const absl::Status status = ReadNumber(cell, question_.number_format, numbers_[i]);
    if (status.ok()) continue;
    if (input.numeric) return cleaner_.InColumn(input.column, status);
    has_numbers_[i] = 0;
    numbers_[i] = Decimal();
  }
  for (const size_t column : key_like_columns_) TC_RETURN_IF_ERROR(PrepareKey(row[column], column));
  return absl::OkStatus();
}

absl::Status Tally::AddRow(std::span<Cell> row) {
  TC_RETURN_IF_ERROR(cleaner_.Clean(row));
  bool is_matched = true;
  if (filter_) {
    TC_ASSIGN_OR_RETURN(is_matched, filter_->Keeps(row));
  }
  bool grew = false;
  if (is_matched) {
    TC_RETURN_IF_ERROR(Prepare(row, is_matched));
    grew = matched_.AddRow(row, numbers_);
    ++rows_matched_;
  } else if (unfiltered_ && !Prepare(row, is_matched).ok()) {
    // As in SQL, a row that the filter drops need not hold numbers.
    unfiltered_.reset();
  }
  if (unfiltered_) grew |= unfiltered_->AddRow(row, numbers_);
  if (++rows_read_ == next_watched_size_) {
    for (FirstRowsWatch& watch : watches_) watch.Observe(matched_, rows_read_);
    next_watched_size_ = watches_.empty() ? 0 : FirstRowsWatch::NextSize(rows_read_);
  }
  return !grew || MakeRoom(0) ? absl::OkStatus() : OutOfMemory(max_memory_bytes_);
}

bool Tally::MakeRoom(size_t extra_bytes) {
  const size_t needed = matched_.memory_bytes() + extra_bytes;
  if (unfiltered_ && needed + unfiltered_->memory_bytes() > max_memory_bytes_) {
    unfiltered_.reset();
    notes_.Add("There was not enough memory to look for the cause filter_ignored.");
  }
  return needed <= max_memory_bytes_;
}

}  // namespace tablecheck::audit
