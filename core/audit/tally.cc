#include "core/audit/tally.h"

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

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
    : max_memory_bytes_(std::min(max_memory_bytes, kMemoryCeilingBytes)),
      notes_(notes),
      matched_(WithAllNumbers(question.plan)),
      has_numbers_(question.plan.inputs.size(), true) {
  if (question.filter) unfiltered_.emplace(question.plan);
  if (question.is_grouped()) return;
  for (const Aggregate& aggregate : question.aggregates) {
    watches_.emplace_back(aggregate, question.rounding);
  }
}

// Pauses wherever a preview of the table could have ended.
void Tally::AddMatched(const PreparedRows& prepared) {
  std::span<const uint32_t> rest = prepared.matched();
  const int64_t end = rows_read_ + static_cast<int64_t>(prepared.row_count());
  while (!watches_.empty() && next_watched_size_ <= end) {
    const size_t count =
        std::ranges::lower_bound(rest, next_watched_size_ - rows_read_) - rest.begin();
    matched_.AddRows(prepared.rows(), rest.first(count));
    rest = rest.subspan(count);
    for (FirstRowsWatch& watch : watches_) watch.Observe(matched_, next_watched_size_);
    next_watched_size_ = FirstRowsWatch::NextSize(next_watched_size_);
  }
  matched_.AddRows(prepared.rows(), rest);
  rows_read_ = end;
  rows_matched_ += std::ssize(prepared.matched());
}

absl::Status Tally::Add(const PreparedRows& prepared) {
  AddMatched(prepared);
  if (!prepared.can_ignore_filter()) unfiltered_.reset();
  if (unfiltered_) unfiltered_->AddRows(prepared.rows(), prepared.all());
  has_typed_keys_ |= prepared.has_typed_keys();
  for (size_t input = 0; input < has_numbers_.size(); ++input) {
    if (!prepared.has_numbers(input)) has_numbers_[input] = false;
  }
  return MakeRoom(0) ? absl::OkStatus() : OutOfMemory(max_memory_bytes_);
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
