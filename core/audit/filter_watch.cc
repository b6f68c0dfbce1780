#include "core/audit/filter_watch.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/engine/functions/logic.h"

namespace tablecheck::audit {
namespace {

constexpr size_t kMaxSamples = 5;
constexpr size_t kMaxSampleBytes = 256;

absl::StatusOr<bool> IsTrueOfAny(Frame& rows, Step condition) {
  TC_ASSIGN_OR_RETURN(const Vector truths, rows.Get(condition));
  return (!truths.dictionary || AnyTrue(*truths.dictionary)) && AnyTrue(truths.Flat());
}

void Offer(std::string_view text, std::set<std::string, std::less<>>& samples) {
  text = text.substr(0, kMaxSampleBytes);
  if ((samples.size() == kMaxSamples && text >= *samples.rbegin()) || samples.contains(text)) {
    return;
  }
  samples.emplace(text);
  if (samples.size() > kMaxSamples) samples.erase(std::prev(samples.end()));
}

}  // namespace

void FilterWatch::Start(const BoundFilter& filter) {
  filter_ = &filter;
  is_noted_ = std::deque<std::atomic<bool>>(filter.doubts.size());
  for (const auto& test : filter.text_tests) sightings_[test.comparison].is_text |= test.is_text;
}

absl::Status FilterWatch::Observe(Frame& rows) {
  for (size_t i = 0; i < is_noted_.size(); ++i) {
    if (is_noted_[i]) continue;
    const BoundFilter::Doubt& doubt = filter_->doubts[i];
    TC_ASSIGN_OR_RETURN(const bool applies, IsTrueOfAny(rows, doubt.step));
    if (applies && !is_noted_[i].exchange(true)) notes_.Add(doubt.note, doubt.warning);
  }
  for (const BoundFilter::TextTest& test : filter_->text_tests) {
    Sighting& sighting = sightings_.at(test.comparison);
    if (sighting.has_matched) continue;
    TC_ASSIGN_OR_RETURN(const bool matches, IsTrueOfAny(rows, test.matches));
    if (matches) {
      sighting.has_matched = true;
    } else if (test.is_text) {
      TC_ASSIGN_OR_RETURN(const Vector cells, rows.Get(test.values));
      Sample(cells.Flat(), sighting);
    }
  }
  return absl::OkStatus();
}

void FilterWatch::Sample(const Vector& cells, Sighting& sighting) {
  std::unique_lock lock(mutex_);
  std::set<std::string, std::less<>> samples = sighting.samples;
  lock.unlock();
  for (const Cell& cell : cells.Get<Cell>()) {
    if (cell.has_text()) {
      Offer(cell.text(), samples);
    } else if (!cell.is_null()) {
      Offer(PrintCell(cell), samples);
    }
  }
  lock.lock();
  for (const std::string& sample : samples) Offer(sample, sighting.samples);
}

void FilterWatch::Finish() {
  for (const auto& [comparison, sighting] : sightings_) {
    if (!sighting.is_text || sighting.has_matched) continue;
    const std::vector<Expression>& arguments = comparison->arguments;
    const std::string samples = absl::StrJoin(
        sighting.samples, ", ", [](std::string* out, const auto& text) { *out += Quote(text); });
    notes_.Add(
        absl::StrCat("Comparing column ", Quote(arguments[0].text), " with ",
                     Quote(arguments[1].text), arguments.size() > 2 ? " and the rest" : "",
                     " matched no row. ",
                     samples.empty() ? "It has no values" : "Its values include ", samples, "."),
        kFilterMatchesNothing);
  }
}

}  // namespace tablecheck::audit
