#include "core/check/plain/claimed_table.h"

#include <algorithm>
#include <queue>

#include "core/base/error.h"
#include "core/check/plain/plain_program.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/numbers.h"
#include "core/engine/scheduler.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck::audit {
namespace {

using Discrepancy = v1::AuditDiscrepancy;

constexpr uint32_t kAbsent = KeyIndex::kAbsent;

// Whether each claim is surely right. Zero is not, since "0e9" must be refused.
Flags AreEqual(const absl::StatusOr<Vector>& claimed, const Vector& computed) {
  if (!claimed.ok()) return {computed.size(), 0};
  const Value zero = Fraction();
  const Vector numbers = claimed->Flat();
  return BothValid(Compare(numbers, kEqual, computed).Get<uint8_t>(),
                   Compare(numbers, {true, false, true}, VectorOf({&zero, 1})).Get<uint8_t>());
}

}  // namespace

// One batch of the claimed table.
struct ClaimedTable::Rows {
  // It keeps a float's own places, which its column's numbers have lost.
  absl::StatusOr<Cell> cell(size_t column, size_t row, TextStore& store) const {
    return values[column].is_null(row) ? Cell() : CellAt(batch.columns[column], row, store);
  }

  const Batch& batch;
  std::vector<Vector> values;                   // With the null tokens applied.
  std::vector<absl::StatusOr<Vector>> numbers;  // For each measure, unless a cell is unusual.
  Buffer<uint32_t> groups;
  std::vector<Vector> computed;  // For each measure. Only for the rows that have a group.
  std::vector<Flags> are_equal;
};

ClaimedTable::ClaimedTable(const Question& question, const Tally& tally,
                           std::span<const Spelling> table_spellings, Budget& budget,
                           Findings& findings, Notes& notes)
    : question_(question),
      tally_(tally),
      groups_(tally.matched().groups()),
      table_spellings_(table_spellings),
      budget_(budget),
      findings_(findings),
      notes_(notes),
      unexpected_keys_(groups_.width(), budget),
      is_claimed_(budget) {}

absl::Status ClaimedTable::StartMatching(std::span<const Type> types) {
  std::vector<KeyOrigins> origins;
  for (size_t key = 0; key < groups_.width(); ++key) {
    const size_t column = question_.plan.key_columns[key];
    const bool is_csv = tally_.Saw(column, Type::kUntyped);
    const bool is_untyped = is_csv || tally_.Saw(column, Type::kMixed);
    Spelling own = spellings_[key];
    own.has_dates |= IsMoment(types[key]);
    const Spelling& theirs = table_spellings_[column];
    const absl::StatusOr<DateOrder> order = is_untyped ? SharedOrder(theirs, own) : own.dates;
    TC_RETURN_IF_ERROR(Within("column " + Quote(question_.claimed_columns[key]), order.status()));
    origins.push_back(
        {is_untyped, is_csv, types[key] == Type::kUntyped, theirs.numbers, own.numbers, *order});
  }
  matcher_.emplace(groups_, origins, question_.reading.zone, budget_);
  if (const Aggregation* all = tally_.unfiltered()) {
    unfiltered_matcher_.emplace(all->groups(), origins, question_.reading.zone, budget_);
  }
  return is_claimed_.GrowTo(groups_.size());
}

absl::Status ClaimedTable::Read(TableReader& reader, std::span<const Spelling> spellings) {
  const std::vector<Type> types = reader.types();
  spellings_ = spellings;
  TC_RETURN_IF_ERROR(StartMatching(types));
  for (size_t i = groups_.width(); i < types.size(); ++i) {
    spellings[i].NoteNumbers(question_.claimed_columns[i], notes_);
  }
  const PlainProgram columns(question_.claimed_columns, types, spellings, question_.reading);
  Frame::Memory memory;
  const auto sink = [&](int /*thread*/, uint32_t /*piece*/, const Batch& batch) -> absl::Status {
    Frame frame(columns.compiler.program(), batch, memory);
    Rows rows{batch};
    for (const Step column : columns.values) {
      TC_ASSIGN_OR_RETURN(const Vector vector, frame.Get(column));
      rows.values.push_back(vector.Flat());
    }
    for (const Step column : std::span(columns.numbers).subspan(groups_.width())) {
      rows.numbers.push_back(frame.Get(column));
    }
    return Add(rows);
  };
  uint32_t piece_count = 0;
  return RunScan({.new_scanner = [&] { return reader.NewScanner(); }, .sink = sink}, piece_count);
}

absl::Status ClaimedTable::Add(Rows& rows) {
  const size_t size = rows.batch.row_count;
  const size_t width = groups_.width();
  row_count_ += static_cast<int64_t>(size);
  rows.groups = matcher_.value().MatchQuickly(std::span(rows.values).first(width));
  std::vector<Cell> key(width);
  Buffer<uint32_t> any_groups(size);
  for (size_t row = 0; row < size; ++row) {
    uint32_t& group = rows.groups[row];
    if (group == kAbsent) {
      Work::PollSometimes();
      TextStore store;
      for (size_t i = 0; i < width; ++i) {
        TC_ASSIGN_OR_RETURN(key[i], rows.cell(i, row, store));
      }
      const absl::StatusOr<uint32_t> match = matcher_.value().Match(key);
      if (!match.ok()) return AtRow(row, match.status());
      group = *match;
    }
    any_groups[row] = group == kAbsent ? 0 : group;
  }
  for (size_t i = 0; i < question_.measures.size(); ++i) {
    rows.computed.push_back(groups_.size() == 0
                                ? Vector::Nulls(Type::kNumber, size)
                                : tally_.matched().Results(any_groups, question_.measures[i]));
    rows.are_equal.push_back(AreEqual(rows.numbers[i], rows.computed[i]));
  }
  for (size_t row = 0; row < size; ++row) {
    const uint32_t group = rows.groups[row];
    if (group != kAbsent && is_claimed_[group] == 0 &&
        std::ranges::all_of(rows.are_equal, [&](const Flags& flags) { return flags[row] != 0; })) {
      is_claimed_[group] = 1;
    } else if (const absl::Status status = AddRow(rows, row); !status.ok()) {
      return IsForLackOfMemory(status) ? status : AtRow(row, status);
    }
  }
  return absl::OkStatus();
}

absl::Status ClaimedTable::AddRow(const Rows& rows, size_t row) {
  const size_t width = groups_.width();
  const uint32_t group = rows.groups[row];
  const bool is_first = group != kAbsent && std::exchange(is_claimed_[group], 1) == 0;
  TextStore store;
  for (size_t i = 0; i < question_.measures.size(); ++i) {
    if (is_first && rows.are_equal[i][row] != 0) continue;
    TC_ASSIGN_OR_RETURN(const Cell cell, rows.cell(width + i, row, store));
    const absl::StatusOr<Claimed> claimed = Claimed::Read(cell, spellings_[width + i].numbers);
    if (!claimed.ok()) {
      return Within("column " + Quote(question_.claimed_columns[width + i]), claimed.status());
    }
    if (!is_first) continue;
    TC_RETURN_IF_ERROR(findings_.CompareValue(group, i, *claimed, ValueAt(rows.computed[i], row)));
  }
  if (is_first) return absl::OkStatus();
  if (group != kAbsent) return findings_.AddGroup(Discrepancy::REASON_DUPLICATE_GROUP, group);
  std::vector<Cell> key(width);
  for (size_t i = 0; i < width; ++i) {
    TC_ASSIGN_OR_RETURN(key[i], rows.cell(i, row, store));
  }
  return AddUnexpected(key);
}

absl::Status ClaimedTable::AddUnexpected(std::span<const Cell> key) {
  for (const Cell& cell : key) {
    unexpected_null_words_ |= cell.has_text() ? NullWordsIn(cell.text()) : 0;
  }
  // Only a listed one need be told from a duplicate.
  if (findings_.is_full()) {
    return findings_.AddGroup(Discrepancy::REASON_UNEXPECTED_GROUP, {}, false);
  }
  TextStore store;
  std::vector<Key> keys(key.size());
  for (size_t i = 0; i < key.size(); ++i) {
    TC_ASSIGN_OR_RETURN(keys[i], matcher_.value().AsKey(i, key[i], store));
  }
  const size_t known = unexpected_keys_.size();
  TC_ASSIGN_OR_RETURN(const uint32_t id, unexpected_keys_.Intern(keys));
  bool is_filtered_out = false;
  if (unfiltered_matcher_) {
    const absl::StatusOr<uint32_t> match = unfiltered_matcher_->Match(key);
    if (IsForLackOfMemory(match.status())) unfiltered_matcher_.reset();
    is_filtered_out = match.value_or(kAbsent) != kAbsent;
  }
  return findings_.AddGroup(
      id == known ? Discrepancy::REASON_UNEXPECTED_GROUP : Discrepancy::REASON_DUPLICATE_GROUP,
      keys, is_filtered_out);
}

void ClaimedTable::AddRowOfNullsIfRight() {
  const uint32_t group =
      matcher_.value().Match(std::vector<Cell>(groups_.width())).value_or(kAbsent);
  if (group == kAbsent || is_claimed_[group] != 0) return;
  if (std::ranges::none_of(question_.measures, [&](Measure measure) {
        return tally_.matched().Result(group, measure).has_value();
      })) {
    is_claimed_[group] = 1;
    ++row_count_;
  }
}

absl::Status ClaimedTable::Finish() {
  if (question_.partial) return absl::OkStatus();
  // Those that come first in the table, as many as can be listed.
  std::priority_queue<std::pair<uint64_t, uint32_t>> earliest;
  size_t count = 0;
  for (uint32_t group = 0; group < groups_.size(); ++group) {
    if (is_claimed_[group] != 0) continue;
    ++count;
    earliest.emplace(tally_.matched().first_position(group), group);
    if (std::ssize(earliest) > question_.max_discrepancies) earliest.pop();
  }
  std::vector<uint32_t> listed(earliest.size());
  for (; !earliest.empty(); earliest.pop()) listed[earliest.size() - 1] = earliest.top().second;
  for (size_t i = 0; i < count; ++i) {
    TC_RETURN_IF_ERROR(
        findings_.AddGroup(Discrepancy::REASON_MISSING_GROUP, i < listed.size() ? listed[i] : 0));
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::audit
