#include "core/check/plain/key_matcher.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/check/claim/claimed_number.h"
#include "core/engine/readings.h"

namespace tablecheck {
namespace {

using Kind = Key::Kind;

constexpr uint32_t kAbsent = KeyIndex::kAbsent;
constexpr std::array kKinds = {Kind::kBoolean, Kind::kNumber,    Kind::kText,   Kind::kTime,
                               Kind::kDate,    Kind::kTimestamp, Kind::kInstant};

void AddId(uint32_t id, std::vector<uint32_t>& ids) {
  if (id != kAbsent && std::ranges::count(ids, id) == 0) ids.push_back(id);
}

// What untyped text can mean. Two texts are equal if one's meanings as a claim meet the other's as
// a key of the table.
std::vector<Key> MeaningsOfText(std::string_view text, NumberFormat format, DateOrder order,
                                const Zone& zone, bool is_claim, TextStore& store) {
  if (const auto number = ReadKey(Kind::kNumber, text, format, zone, store)) {
    return HasLeadingZero(text) ? std::vector<Key>() : std::vector{*number};
  }
  if (const auto time = ReadKey(Kind::kTime, text, format, zone, store)) return {*time};
  const std::optional<Moment> moment = ScanMoment(text, order);
  if (!moment) return {};
  const auto at = [&](Kind kind, int64_t seconds) {
    return Key::Temporal(kind, seconds, moment->nanoseconds);
  };
  // Two clocks are compared as they are, and so are two instants. Where only one side has an offset
  // it is the other's clock that a named zone places, and otherwise the offset that is dropped.
  // kDate stands for the table's side of such a pair.
  const Key instant = at(Kind::kInstant, zone.ToInstant(*moment));
  const Key clock = at(Kind::kTimestamp, moment->seconds);
  const bool has_offset = moment->offset_seconds.has_value();
  const Key own = has_offset ? instant : clock;
  const Key crossing = at(Kind::kDate, zone.is_named() ? zone.ToInstant(*moment) : moment->seconds);
  const bool is_converted = has_offset != zone.is_named();
  if (!is_claim) return is_converted ? std::vector{own, crossing} : std::vector{own};
  if (!is_converted) return {own, crossing};
  return {instant, clock};
}

absl::StatusOr<Key> ExactKey(const Cell& cell, TextStore& store) {
  TC_ASSIGN_OR_RETURN(const Buffer<Key> keys,
                      KeysOf({Type::kMixed, Buffer<Cell>::Borrowing({&cell, 1})}, store));
  return keys[0];
}

}  // namespace

KeyMatcher::KeyMatcher(const KeyTable& groups, std::vector<KeyOrigins> origins, const Zone& zone,
                       Budget& budget)
    : groups_(groups),
      origins_(std::move(origins)),
      zone_(zone),
      budget_(budget),
      meanings_(groups.width()) {}

NumberFormat KeyMatcher::FormatOf(size_t column, const Cell& cell) const {
  if (cell.kind() != Cell::Kind::kText) return {};
  return FormatOfClaim(cell.text(), origins_[column].claim_numbers);
}

// A key that names no group only because it cannot be read is no wrong claim.
absl::Status KeyMatcher::CheckIsReadable(size_t column, const Cell& cell) const {
  if (cell.kind() != Cell::Kind::kText) return absl::OkStatus();
  const KeyIndex& index = groups_.column(column);
  const std::string_view text = cell.text();
  if (index.Find(Key::Text(text)) != kAbsent) return absl::OkStatus();
  const KeyOrigins& origins = origins_[column];
  if (SpeltDate::Scan(text) && !ScanMoment(text, origins.dates) &&
      (index.Has(Kind::kDate) || index.Has(Kind::kTimestamp) || index.Has(Kind::kInstant))) {
    return NotAMoment(text, origins.dates);
  }
  const bool is_open = origins.claim_numbers.is_open && SignedText::Split(text).HasTwoReadings();
  if (!is_open || !(index.Has(Kind::kNumber) || origins.table_numbers.has_signs)) {
    return absl::OkStatus();
  }
  return ReadNumber(cell, FormatOf(column, cell)).status();
}

std::optional<Kind> KeyMatcher::OnlyKind(size_t column) const {
  const auto is_there = [&](Kind kind) { return groups_.column(column).Has(kind); };
  if (std::ranges::count_if(kKinds, is_there) != 1) return std::nullopt;
  return *std::ranges::find_if(kKinds, is_there);
}

Buffer<uint32_t> KeyMatcher::MatchQuickly(std::span<const Vector> columns) const {
  const size_t size = columns[0].size();
  Buffer<uint32_t> groups(size, kAbsent);
  for (size_t i = 0; i < columns.size(); ++i) {
    const KeyIndex& index = groups_.column(i);
    const Vector values = columns[i].Flat();
    const std::optional<Kind> kind = OnlyKind(i);
    TextStore store;
    absl::StatusOr<Buffer<Key>> keys = KeysOf(values, store);
    if (!kind || !keys.ok()) return {size, kAbsent};
    for (size_t row = 0; *kind != Kind::kText && HasCells(values.type) && row < size; ++row) {
      Key& key = (*keys)[row];
      key = AsKey(i, values.Get<Cell>()[row], store).value_or(key);
    }
    Buffer<uint32_t> ids(size);
    index.Find(*keys, ids.data());
    if (const uint32_t empty = index.Find(Key::Text("")); empty != kAbsent) {
      for (size_t row = 0; row < size; ++row) {
        if (ids[row] == empty || values.is_null(row)) ids[row] = kAbsent;
      }
    }
    if (i == 0) {
      groups = ids;
    } else {
      groups_.Narrow(i, ids, groups.data());
    }
  }
  return groups;
}

absl::StatusOr<Key> KeyMatcher::AsKey(size_t column, const Cell& cell, TextStore& store) const {
  if (const std::optional<Kind> kind = OnlyKind(column); kind && cell.kind() == Cell::Kind::kText) {
    const std::optional<Key> key =
        ReadKey(*kind, cell.text(), FormatOf(column, cell), zone_, store, origins_[column].dates);
    if (key) return *key;
  }
  return ExactKey(cell, store);
}

void KeyMatcher::AddSpelt(size_t column, const Cell& cell, std::vector<uint32_t>& ids) const {
  const KeyIndex& index = groups_.column(column);
  const std::string text = cell.is_null() ? "" : PrintCell(cell);
  if (text.empty()) {
    if (!origins_[column].table_is_csv && !origins_[column].claim_is_csv) return;
    AddId(index.Find(Key()), ids);
    return AddId(index.Find(Key::Text("")), ids);
  }
  const NumberFormat format = FormatOf(column, cell);
  TextStore store;
  for (const Kind kind : kKinds) {
    if (!index.Has(kind) ||
        (kind == Kind::kNumber && index.Has(Kind::kText) && HasLeadingZero(text))) {
      continue;
    }
    if (const auto key = ReadKey(kind, text, format, zone_, store, origins_[column].dates)) {
      AddId(index.Find(*key), ids);
    }
  }
}

absl::StatusOr<const KeyMatcher::Meanings*> KeyMatcher::MeaningsOf(size_t column) {
  std::optional<Meanings>& meanings = meanings_[column];
  if (meanings) return &*meanings;
  meanings = {KeyIndex(budget_), Array<uint32_t>(budget_), Array<Meanings::Link>(budget_)};
  const KeyIndex& index = groups_.column(column);
  for (uint32_t id = 0; id < index.size(); ++id) {
    if (index.key(id).kind() != Kind::kText) continue;
    const std::string_view text = index.key(id).text();
    TextStore store;
    std::vector<Key> values =
        MeaningsOfText(text, origins_[column].table_numbers, origins_[column].dates, zone_,
                       /*is_claim=*/false, store);
    if (const std::optional<bool> truth = ScanBoolean(text)) values.push_back(Key::Boolean(*truth));
    for (const Key& value : values) {
      TC_ASSIGN_OR_RETURN(const uint32_t value_id, meanings->values.Intern(value));
      TC_RETURN_IF_ERROR(meanings->last_link.GrowTo(meanings->values.size(), kAbsent));
      const size_t link = meanings->links.size();
      TC_RETURN_IF_ERROR(meanings->links.GrowTo(
          link + 1, {id, std::exchange(meanings->last_link[value_id], link)}));
    }
  }
  return &*meanings;
}

absl::Status KeyMatcher::AddMeant(size_t column, const Cell& cell, std::vector<uint32_t>& ids) {
  if (cell.is_null() || !origins_[column].table_is_untyped) return absl::OkStatus();
  const std::string text = PrintCell(cell);
  const NumberFormat format = FormatOf(column, cell);
  TextStore store;
  const std::vector<Key> values =
      cell.kind() == Cell::Kind::kBoolean
          ? std::vector{Key::Boolean(cell.boolean())}
          : MeaningsOfText(text, format, origins_[column].dates, zone_, /*is_claim=*/true, store);
  for (const Key& value : values) {
    TC_ASSIGN_OR_RETURN(const Meanings* meanings, MeaningsOf(column));
    const uint32_t found = meanings->values.Find(value);
    for (uint32_t link = found == kAbsent ? kAbsent : meanings->last_link[found]; link != kAbsent;
         link = meanings->links[link].earlier) {
      constexpr size_t kMaxSpellings = 64;
      if (ids.size() == kMaxSpellings) {
        return Refusal(kAmbiguousInput, "",
                       absl::StrCat("the table spells the key ", Quote(text), " in over ",
                                    kMaxSpellings, " ways; claim it as the table spells it"));
      }
      AddId(meanings->links[link].text_id, ids);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<uint32_t> KeyMatcher::Choose(const Candidates& candidates,
                                            std::span<const Cell> key) const {
  std::vector<uint32_t> found = candidates[0];
  for (size_t column = 1; column < candidates.size(); ++column) {
    std::vector<uint32_t> longer;
    for (const uint32_t start : found) {
      for (const uint32_t id : candidates[column]) {
        groups_.Narrow(column, {&id, 1}, &longer.emplace_back(start));
        if (longer.back() == kAbsent) longer.pop_back();
      }
    }
    found = std::move(longer);
  }
  if (found.size() < 2) return found.empty() ? kAbsent : found[0];
  const std::string text = absl::StrJoin(key, ", ", [](std::string* out, const Cell& cell) {
    *out += Quote(cell.is_null() ? "" : PrintCell(cell));
  });
  return Refusal(kAmbiguousInput, "",
                 absl::StrCat("two groups could both be written as ", text,
                              "; claim them in JSON Lines, as the table spells them"));
}

absl::StatusOr<uint32_t> KeyMatcher::Match(std::span<const Cell> key) {
  Candidates candidates(key.size());
  for (size_t i = 0; i < key.size(); ++i) {
    if (origins_[i].claim_is_csv) continue;
    TextStore store;
    TC_ASSIGN_OR_RETURN(const Key exact, ExactKey(key[i], store));
    AddId(groups_.column(i).Find(exact), candidates[i]);
  }
  TC_ASSIGN_OR_RETURN(uint32_t group, Choose(candidates, key));
  if (group != kAbsent) return group;
  for (size_t i = 0; i < key.size(); ++i) AddSpelt(i, key[i], candidates[i]);
  TC_ASSIGN_OR_RETURN(group, Choose(candidates, key));
  if (group != kAbsent) return group;
  for (size_t i = 0; i < key.size(); ++i) TC_RETURN_IF_ERROR(AddMeant(i, key[i], candidates[i]));
  TC_ASSIGN_OR_RETURN(group, Choose(candidates, key));
  for (size_t i = 0; i < key.size() && group == kAbsent; ++i) {
    TC_RETURN_IF_ERROR(CheckIsReadable(i, key[i]));
  }
  return group;
}

}  // namespace tablecheck
