#include "core/sql/run/near_keys.h"

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/engine/join_index.h"

namespace tablecheck {

NearKeys::NearKeys(Vector held, std::string_view column, const Place& place, Notes& notes,
                   Budget& budget)
    : held_(std::move(held)),
      note_(place.Warn(
          kNearMatch,
          absl::StrCat("Some keys of a join", column.empty() ? "" : " on " + Quote(column),
                       " differ only in letter case or outer spaces, and found no match."))),
      notes_(notes),
      folded_(budget),
      first_rows_(budget) {}

absl::Status NearKeys::Build() {
  for (uint32_t row = 0; row < held_.size(); ++row) {
    if (row % kBatchRows == 0) TC_RETURN_IF_ERROR(Work::Check());
    if (held_.is_null(row)) continue;
    TextStore store;
    TC_RETURN_IF_ERROR(
        folded_.Intern(Key::FoldedText(held_.Get<Cell>()[row].text(), store)).status());
    TC_RETURN_IF_ERROR(first_rows_.GrowTo(folded_.size(), row));
  }
  return absl::OkStatus();
}

absl::Status NearKeys::Observe(const Vector& keys, Selection firsts) {
  if (is_noted_ || std::ranges::find(firsts, JoinIndex::kNone) == firsts.end()) {
    return absl::OkStatus();
  }
  std::call_once(built_, [&] { status_ = Work::Contain([&] { return Build(); }); });
  TC_RETURN_IF_ERROR(status_);
  const Vector cells = keys.Flat();
  TextStore store;
  for (size_t row = 0; row < firsts.size(); ++row) {
    if (firsts[row] != JoinIndex::kNone || cells.is_null(row)) continue;
    const std::string_view text = cells.Get<Cell>()[row].text();
    const uint32_t id = folded_.Find(Key::FoldedText(text, store));
    if (id == KeyIndex::kAbsent || held_.Get<Cell>()[first_rows_[id]].text() == text) continue;
    notes_.Add(note_);
    is_noted_ = true;
    break;
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
