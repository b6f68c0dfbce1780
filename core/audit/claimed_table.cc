#include "core/audit/claimed_table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/error.h"

namespace tablecheck::audit {

using Discrepancy = v1::AuditDiscrepancy;

ClaimedTable::ClaimedTable(const Question& question, Tally& tally, Findings& findings, Notes& notes)
    : question_(question),
      tally_(tally),
      groups_(tally.matched().groups()),
      findings_(findings),
      cleaner_(question.claimed_columns, question.null_tokens, notes),
      kinds_(question.plan.key_columns.size()),
      unexpected_keys_(kinds_.size()),
      is_claimed_(groups_.size()),
      values_(question.aggregates.size()),
      printed_key_(kinds_.size()),
      printed_texts_(kinds_.size()) {}

absl::Status ClaimedTable::CheckMemory() {
  const size_t bytes = findings_.memory_bytes() + unexpected_keys_.memory_bytes() +
                       (printed_groups_ ? printed_groups_->memory_bytes() : 0);
  return tally_.MakeRoom(bytes) ? absl::OkStatus() : OutOfMemory(tally_.max_memory_bytes());
}

// As CSV would have it: all text, with empty text for null.
Key ClaimedTable::Print(Key key) {
  for (size_t i = 0; i < key.size(); ++i) {
    const Cell& cell = key[i];
    const std::string_view text = cell.is_null() || cell.has_text()
                                      ? ""
                                      : std::string_view(printed_texts_[i] = PrintCell(cell));
    printed_key_[i] = Cell::Text(cell.has_text() ? cell.text() : text);
    if (printed_key_[i].text().empty()) printed_key_[i] = Cell();
  }
  return printed_key_;
}

absl::Status ClaimedTable::MatchByText() {
  by_text_ = true;
  bool prints_as_it_is = true;
  for (uint32_t group = 0; group < groups_.size(); ++group) {
    for (size_t i = 0; const Cell& cell : groups_.key(group)) {
      Kinds& kinds = kinds_[i++];
      kinds.text |= cell.kind() == Cell::Kind::kText;
      kinds.booleans |= cell.kind() == Cell::Kind::kBoolean;
      kinds.numbers |= cell.kind() == Cell::Kind::kNumber || cell.kind() == Cell::Kind::kNumeral;
      prints_as_it_is &=
          cell.is_null() || (cell.kind() == Cell::Kind::kText && !cell.text().empty());
    }
  }
  if (prints_as_it_is) return absl::OkStatus();
  KeyIndex& printed = printed_groups_.emplace(kinds_.size());
  for (uint32_t group = 0; group < groups_.size(); ++group) {
    const Key key = Print(groups_.key(group));
    if (printed.Intern(key) != group) {
      const std::string text = absl::StrJoin(key, ", ", [](std::string* out, const Cell& cell) {
        *out += Quote(cell.is_null() ? "" : cell.text());
      });
      return Refusal(kAmbiguousInput, "",
                     absl::StrCat("two groups both print as ", text,
                                  ", so CSV cannot tell them apart; claim them in JSON Lines"));
    }
    TC_RETURN_IF_ERROR(CheckMemory());
  }
  return absl::OkStatus();
}

// A typed cell prints in more than one way: 12.5 as 12.50, true as True. Where the table's column
// has no text to confuse them with, these all name the same group.
void ClaimedTable::Respell(std::span<Cell> key) {
  for (size_t i = 0; i < key.size(); ++i) {
    if (key[i].kind() != Cell::Kind::kText || kinds_[i].text) continue;
    std::string word = absl::AsciiStrToLower(key[i].text());
    if (question_.number_format.decimal_comma) {
      absl::StrReplaceAll({{",", "."}, {".", ","}}, &word);
    }
    const std::optional<Numeral> numeral = Numeral::Scan(word);
    if (Cell number = Cell::Numeral(word); kinds_[i].numbers && numeral && numeral->IsJson()) {
      if (cleaner_.Canonicalize(number, i).ok()) key[i] = number;
    } else if (kinds_[i].booleans && (word == "true" || word == "false")) {
      key[i] = Cell::Boolean(word == "true");
    }
  }
}

absl::Status ClaimedTable::AddRow(std::span<Cell> row) {
  cleaner_.Forget();
  for (size_t i = 0; i < row.size(); ++i) TC_RETURN_IF_ERROR(cleaner_.Clean(row[i], i));
  const std::span<Cell> key = row.first(kinds_.size());
  for (size_t i = 0; i < values_.size(); ++i) {
    absl::StatusOr<Claimed> claimed = Claimed::Read(row[key.size() + i], question_.number_format);
    if (!claimed.ok()) return cleaner_.InColumn(key.size() + i, claimed.status());
    values_[i] = *std::move(claimed);
  }
  if (by_text_) Respell(key);
  for (size_t i = 0; i < key.size(); ++i) {
    // Among keys that are only text, 12.50 names "12.50" and not "12.5".
    const bool is_spelling =
        by_text_ && kinds_[i].text && !kinds_[i].numbers &&
        (key[i].kind() == Cell::Kind::kNumeral || key[i].kind() == Cell::Kind::kNumber);
    if (!is_spelling) TC_RETURN_IF_ERROR(cleaner_.Canonicalize(key[i], i));
  }
  const Key sought = by_text_ ? Print(key) : key;
  const std::optional<uint32_t> group = (printed_groups_ ? *printed_groups_ : groups_).Find(sought);
  if (!group) {
    const size_t known = unexpected_keys_.size();
    findings_.AddGroup(unexpected_keys_.Intern(sought) == known
                           ? Discrepancy::REASON_UNEXPECTED_GROUP
                           : Discrepancy::REASON_DUPLICATE_GROUP,
                       tally_.has_typed_keys() ? key : sought);
  } else if (is_claimed_[*group]) {
    findings_.AddGroup(Discrepancy::REASON_DUPLICATE_GROUP, groups_.key(*group));
  } else {
    is_claimed_[*group] = true;
    for (size_t i = 0; i < values_.size(); ++i) {
      findings_.CompareValue(*group, i, values_[i]);
      TC_RETURN_IF_ERROR(CheckMemory());
    }
  }
  return CheckMemory();
}

void ClaimedTable::AddRowOfNullsIfRight() {
  const std::optional<uint32_t> group =
      (printed_groups_ ? *printed_groups_ : groups_).Find(std::vector<Cell>(kinds_.size()));
  if (group && std::ranges::none_of(question_.aggregates, [&](const Aggregate& aggregate) {
        return tally_.matched().Result(*group, aggregate.measure).has_value();
      })) {
    is_claimed_[*group] = true;
  }
}

absl::Status ClaimedTable::Finish() {
  if (question_.partial) return absl::OkStatus();
  for (uint32_t group = 0; group < groups_.size(); ++group) {
    if (is_claimed_[group]) continue;
    findings_.AddGroup(Discrepancy::REASON_MISSING_GROUP, groups_.key(group));
    TC_RETURN_IF_ERROR(CheckMemory());
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::audit
