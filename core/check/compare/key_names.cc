#include "core/check/compare/key_names.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/engine/key_index.h"
#include "core/engine/numbers.h"

namespace tablecheck::query {
namespace {

constexpr int kFloatDigits = 15;

absl::StatusOr<Array<uint32_t>> IdsIn(KeyIndex& index, const Vector& values, Job& job) {
  Array<uint32_t> ids(job.budget());
  TC_RETURN_IF_ERROR(ids.GrowTo(values.size()));
  for (size_t start = 0; start < values.size(); start += kBatchRows) {
    TC_RETURN_IF_ERROR(Work::Check());
    TC_RETURN_IF_ERROR(index.Intern(
        values.Slice(start, std::min(kBatchRows, values.size() - start)), &ids[start]));
  }
  return ids;
}

// One side's rows, by the ids of their values and of their texts.
struct Spelt {
  static absl::StatusOr<Spelt> Of(const Vector& values, const Vector& texts, KeyIndex& by_value,
                                  KeyIndex& by_text, Job& job) {
    TC_ASSIGN_OR_RETURN(Array<uint32_t> value_ids, IdsIn(by_value, values, job));
    TC_ASSIGN_OR_RETURN(Array<uint32_t> text_ids, IdsIn(by_text, texts, job));
    Spelt spelt{std::move(value_ids), std::move(text_ids), Array<uint32_t>(job.budget()),
                Array<uint8_t>(job.budget())};
    TC_RETURN_IF_ERROR(spelt.first_rows.GrowTo(by_value.size(), KeyIndex::kAbsent));
    TC_RETURN_IF_ERROR(spelt.twins.GrowTo(by_value.size()));
    for (uint32_t row = 0; row < values.size(); ++row) {
      uint32_t& first = spelt.first_rows[spelt.values[row]];
      first = std::min(first, row);
      if (!values.is_null(row) && spelt.texts[first] != spelt.texts[row]) {
        spelt.twins[spelt.values[row]] = 1;
      }
    }
    return spelt;
  }

  bool HasTwins(uint32_t value) const { return value < twins.size() && twins[value] != 0; }

  Array<uint32_t> values;
  Array<uint32_t> texts;
  // For each value.
  Array<uint32_t> first_rows;
  Array<uint8_t> twins;
};

}  // namespace

bool MayBeFloat(const ClaimedNumber& number) {
  return number.value && number.places > 0 && number.Digits() >= PowerOfTen(kFloatDigits - 1);
}

absl::StatusOr<bool> AreAllAmong(const Vector& texts, const Vector& others, Job& job) {
  KeyIndex index(job.budget());
  TC_RETURN_IF_ERROR(index.Intern(Key()).status());
  TC_RETURN_IF_ERROR(IdsIn(index, others, job).status());
  const size_t known = index.size();
  TC_RETURN_IF_ERROR(IdsIn(index, texts, job).status());
  return index.size() == known;
}

absl::StatusOr<bool> NameTwins(const Equated& values, const Sameness& sameness, Equated& texts,
                               Job& job) {
  KeyIndex by_value(job.budget());
  KeyIndex by_text(job.budget());
  TC_ASSIGN_OR_RETURN(const Spelt own,
                      Spelt::Of(values.computed, texts.computed, by_value, by_text, job));
  const size_t own_text_count = by_text.size();
  TC_ASSIGN_OR_RETURN(const Spelt theirs, Spelt::Of(values.claimed.values, texts.claimed.values,
                                                    by_value, by_text, job));
  const auto goes_by_text = [&](uint32_t value) {
    if (!sameness.is_key) return own.HasTwins(value) && theirs.HasTwins(value);
    return own.HasTwins(value) || (sameness.is_diff && theirs.HasTwins(value));
  };
  const bool are_elsewhere = sameness.whole != nullptr && sameness.whole->has_twins == true;
  if (!are_elsewhere && std::ranges::none_of(own.values.all(), goes_by_text)) return false;

  const Buffer<Cell>& written = texts.claimed.values.Get<Cell>();
  Buffer<Cell> named(written.size());
  for (uint32_t row = 0; row < named.size(); ++row) {
    named[row] = written[row];
    const uint32_t value = theirs.values[row];
    if (values.claimed.oddity(row) != kNoOddity || value >= own.first_rows.size()) continue;
    if (!goes_by_text(value)) {
      named[row] = texts.computed.Get<Cell>()[own.first_rows[value]];
    } else if (theirs.texts[row] >= own_text_count && sameness.is_key && !sameness.is_diff) {
      return AtRow(row, Refusal(kAmbiguousInput, "",
                                absl::StrCat("two groups could both be written as ",
                                             Quote(written[row].text()),
                                             "; claim each as the table spells it")));
    }
  }
  Vector renamed = Vector::OfCells(Type::kText, named);
  renamed.owner = texts.claimed.values.owner;
  TC_ASSIGN_OR_RETURN(texts.claimed.values, Charged(std::move(renamed), job.budget()));
  return true;
}

bool MayHaveInexactKeys(const Column& claimed, const Closeness& closeness, const Equated& both) {
  if (!closeness.rounding && !closeness.tolerance) return false;
  for (size_t row = 0; row < claimed.written.size(); ++row) {
    const std::optional<ClaimedNumber> number = WrittenNumberAt(claimed, row);
    if (number && MayBeFloat(*number)) return true;
  }
  return both.computed.As<Fraction>() != nullptr;
}

absl::Status NameInexactKeys(const Column& claimed, const Closeness& closeness, Equated& both,
                             Job& job) {
  const Vector& keys = both.computed;
  const Vector& claims = both.claimed.values;
  const bool may_have_floats = claims.scale >= kFloatDigits / 3 || claims.As<int64_t>() == nullptr;
  if ((!closeness.rounding && !closeness.tolerance) ||
      (keys.As<Fraction>() == nullptr && !may_have_floats)) {
    return absl::OkStatus();
  }
  Charge charge(job.budget());
  TC_RETURN_IF_ERROR(charge.Add((keys.size() + claims.size()) * sizeof(Value)));
  std::vector<Fraction> sorted;
  for (size_t row = 0; row < keys.size(); ++row) {
    if (!keys.is_null(row)) sorted.push_back(NumberAt(keys, row));
  }
  std::ranges::sort(sorted, [](const Fraction& one, const Fraction& other) {
    Work::PollSometimes();
    return one < other;
  });
  sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
  std::vector<Value> named;
  for (size_t row = 0; row < claims.size(); ++row) {
    Work::PollSometimes();
    Value& value = named.emplace_back(ValueAt(claims, row));
    const std::optional<ClaimedNumber> number = WrittenNumberAt(claimed, row);
    if (!value || !number) continue;
    const size_t next = std::ranges::lower_bound(sorted, *value) - sorted.begin();
    if (next < sorted.size() && sorted[next] == *value) continue;
    const bool is_float = MayBeFloat(*number);
    int count = 0;
    for (size_t i = next - std::min<size_t>(next, 2); i < std::min(next + 2, sorted.size()); ++i) {
      const bool is_named =
          number->Holds(sorted[i], closeness) &&
          (!AsDecimal(sorted[i]) ||
           (is_float && number->Holds(sorted[i], {.tolerance = Decimal(1, kFloatDigits - 2)})));
      if (!is_named) continue;
      value = sorted[i];
      if (++count == 1) continue;
      return AtRow(
          row, Refusal(kAmbiguousInput, "",
                       "it is close to two keys; claim it with more digits, or round the keys"));
    }
  }
  TC_ASSIGN_OR_RETURN(both.claimed.values, Charged(VectorOf(named), job.budget()));
  return absl::OkStatus();
}

}  // namespace tablecheck::query
