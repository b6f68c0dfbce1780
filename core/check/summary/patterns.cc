#include "core/check/summary/patterns.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/check/compare/column_values.h"
#include "core/engine/functions/texts.h"
#include "core/engine/numbers.h"
#include "core/values/floats.h"
#include "core/values/tidy_text.h"

namespace tablecheck::query {
namespace {

using Named = v1::ColumnSummary;

// A grain counts decimal places. For times the three below 0 are a minute, an hour and a day.
constexpr std::array<int64_t, 3> kSecondsOfGrain = {60, 3600, kSecondsPerDay};
constexpr int kCoarsestNumber = -9;

Fraction StepOf(int grain, bool is_time) {
  if (is_time && grain < 0) return {Decimal(kSecondsOfGrain.at(-grain - 1))};
  return Fraction::Of(PowerOfTen(-grain));
}

int GrainOf(const Decimal& number, bool is_time) {
  const Decimal trimmed = number.Trimmed();
  // Clocks keep milliseconds, microseconds or nanoseconds.
  if (trimmed.scale() > 0) return is_time ? (trimmed.scale() + 2) / 3 * 3 : trimmed.scale();
  const std::optional<ShortDecimal> whole = trimmed.AsShort();
  if (!whole) return 0;
  if (is_time) {
    return -static_cast<int>(std::ranges::count_if(
        kSecondsOfGrain, [&](int64_t seconds) { return whole->units % seconds == 0; }));
  }
  int grain = 0;
  for (int64_t rest = whole->units; rest % 10 == 0 && grain > kCoarsestNumber; rest /= 10) --grain;
  return grain;
}

// Whether `to` is `from` as a 32-bit float, with the digits that a `Printed` has.
template <typename Printed>
bool IsFloat32Of(const Fraction& from, const Fraction& to) {
  const double wide = from.dividend.ToDouble() / from.divisor.ToDouble();
  if (!std::isfinite(wide) || std::abs(wide) > std::numeric_limits<float>::max()) return false;
  const ShortDecimal digits = ShortestDecimal(static_cast<Printed>(static_cast<float>(wide)));
  if (digits.scale >= 0) return to == Fraction{Decimal(digits.units, digits.scale)};
  return to == Fraction{Decimal(digits.units)} * Fraction::Of(PowerOfTen(-digits.scale));
}

// None unless it is digits, with at most one point.
std::optional<std::string_view> WithoutZeros(std::string_view text) {
  const auto points = std::ranges::count(text, '.');
  const auto digits = std::ranges::count_if(text, absl::ascii_isdigit);
  if (points > 1 || digits == 0 || points + digits != std::ssize(text)) return std::nullopt;
  while (points > 0 && text.ends_with('0')) text.remove_suffix(1);
  if (text.ends_with('.')) text.remove_suffix(1);
  while (text.starts_with('0')) text.remove_prefix(1);
  return text;
}

std::string WithoutSpaces(std::string_view text) {
  std::string bare = IsTidy(text) ? std::string(text) : Normalized(text);
  std::erase_if(bare, absl::ascii_isspace);
  return bare;
}

// Forms of Unicode are no matter of spaces.
bool DiffersInSpaces(std::string_view one, std::string_view other) {
  const auto is_blank = [](std::string_view text) {
    return std::ranges::any_of(text, absl::ascii_isspace) ||
           text.find("\u00A0") != std::string_view::npos;
  };
  return (is_blank(one) || is_blank(other)) && WithoutSpaces(one) == WithoutSpaces(other);
}

std::string AmountOf(const Fraction& number) {
  const std::optional<Decimal> decimal = AsDecimal(number);
  return decimal ? decimal->ToString() : number.ToString();
}

bool Set(Named::Pattern pattern, const std::optional<std::string>& amount, Named& out) {
  out.set_pattern(pattern);
  if (amount) out.set_amount(*amount);
  return true;
}

}  // namespace

void Patterns::Loss::AddNumbers(const Fraction& from, const Fraction& to, bool is_time) {
  is_coarser = is_coarser && to.is_decimal();
  if (is_coarser) {
    const int own = GrainOf(to.dividend, is_time);
    grain = std::max(grain.value_or(own), own);
    is_cut = is_cut && (is_time || from > Fraction() ? to < from : to > from);
  }
  is_float32 = is_float32 && !is_time && IsFloat32Of<float>(from, to);
  is_widened_float32 = is_widened_float32 && !is_time && IsFloat32Of<double>(from, to);
}

void Patterns::Loss::AddTexts(std::string_view from, std::string_view to) {
  length.holds = length.holds && !to.empty() && from.starts_with(to);
  if (length.holds) length.Meet(CountCodePoints(to));
  lost_zeros = lost_zeros && to.size() < from.size() && WithoutZeros(to) &&
               WithoutZeros(to) == WithoutZeros(from);
}

void Patterns::Loss::AddEmptyText(const Vector& from, const Vector& to, size_t row) {
  is_null_for_empty = is_null_for_empty && to.is_null(row) && HasCells(from.type) &&
                      from.Get<Cell>()[row].text().empty();
}

void Patterns::AddNumbers(const Fraction& computed, const Fraction& claimed) {
  const bool is_time = IsTemporal(type_);
  Fraction gap = -computed;
  gap += claimed;
  offset_.Meet(gap);
  if (gap < Fraction()) gap = -gap;
  if (!is_past_doubles_) {
    const Fraction magnified = gap * Fraction{Decimal(1'000'000'000'000)};
    is_past_doubles_ = magnified > computed && magnified > -computed;
  }
  if (gap > widest_gap_) widest_gap_ = std::move(gap);
  factor_.holds = factor_.holds && !is_time && computed != Fraction() && claimed != Fraction();
  if (factor_.holds && factor_.value) {
    factor_.holds = *factor_.value * computed == claimed;
  } else if (factor_.holds) {
    factor_.Meet(Fraction::Of(claimed.ToRational() / computed.ToRational()));
  }
  losses_[0].AddNumbers(computed, claimed, is_time);
  losses_[1].AddNumbers(claimed, computed, is_time);
}

absl::Status Patterns::AddFoldedTexts(const Vector& computed, const Vector& claimed) {
  if (!is_case_and_spaces_) return absl::OkStatus();
  TC_ASSIGN_OR_RETURN(const Vector one, Lower({&computed, 1}, Letters::kAll));
  TC_ASSIGN_OR_RETURN(const Vector other, Lower({&claimed, 1}, Letters::kAll));
  for (size_t row = 0; row < computed.size() && is_case_and_spaces_; ++row) {
    const auto text = [&](const Vector& texts) { return texts.Get<Cell>()[row].text(); };
    const bool is_case = text(one) == text(other);
    is_letter_case_ = is_letter_case_ && is_case;
    is_spaces_ = is_spaces_ && DiffersInSpaces(text(computed), text(claimed));
    is_case_and_spaces_ = is_case || DiffersInSpaces(text(one), text(other));
  }
  return absl::OkStatus();
}

absl::Status Patterns::Add(const Vector& computed, const Vector& claimed) {
  type_ = computed.type;
  count_ += static_cast<int64_t>(computed.size());
  const bool has_numbers = type_ == Type::kNumber || IsTemporal(type_);
  for (size_t row = 0; row < computed.size() && !is_ruled_out_; ++row) {
    Work::PollSometimes();
    for (size_t side = 0; side < losses_.size(); ++side) {
      const Vector& to = side == 0 ? claimed : computed;
      Loss& loss = losses_.at(side);
      loss.AddEmptyText(side == 0 ? computed : claimed, to, row);
      if (!loss.constant.holds) continue;
      loss.constant.Meet(to.is_null(row) ? std::nullopt : std::optional(TextOf(to, row)));
    }
    has_nulls_ = has_nulls_ || computed.is_null(row) || claimed.is_null(row);
    if (has_nulls_) continue;
    if (has_numbers) AddNumbers(NumberAt(computed, row), NumberAt(claimed, row));
    if (!HasCells(type_)) continue;
    losses_[0].AddTexts(computed.Get<Cell>()[row].text(), claimed.Get<Cell>()[row].text());
    losses_[1].AddTexts(claimed.Get<Cell>()[row].text(), computed.Get<Cell>()[row].text());
  }
  if (!HasCells(type_) || has_nulls_ || is_ruled_out_) return absl::OkStatus();
  return AddFoldedTexts(computed, claimed);
}

bool Patterns::NamePrecision(const Loss& loss, Named& out) const {
  if (!loss.grain || !loss.is_coarser) return false;
  // Every small number is 0 to some step, and a few may well end in a zero.
  const bool is_time = IsTemporal(type_);
  const bool is_telling = count_ >= 3 && loss.constant.get() == nullptr;
  const int grain = is_time || is_telling ? *loss.grain : std::max(*loss.grain, 0);
  // The finest step that explains it claims the least.
  for (int finer = std::max(grain, 0); finer >= grain; --finer) {
    const Fraction step = StepOf(finer, is_time);
    const bool is_rounded = widest_gap_ * Fraction{Decimal(2)} <= step;
    const bool is_cut = loss.is_cut && widest_gap_ < step;
    // Where both hold, a clock is likelier to have been cut, and a number to have been rounded.
    if (is_cut && (is_time || !is_rounded)) return Set(Named::PATTERN_CUT, AmountOf(step), out);
    if (is_rounded) return Set(Named::PATTERN_ROUNDED, AmountOf(step), out);
  }
  return false;
}

bool Patterns::NameLossOfText(const Loss& loss, Named& out) const {
  if (loss.lost_zeros) return Set(Named::PATTERN_LOST_ZEROS, std::nullopt, out);
  const size_t* const length = loss.length.get();
  return length != nullptr && count_ > 1 &&
         Set(Named::PATTERN_CUT_SHORT, absl::StrCat(*length), out);
}

void Patterns::Name(Named& out) const {
  if (is_ruled_out_ || count_ == 0) return;
  const auto name_loss = [&](const auto& names) {
    if (names(losses_[0])) return true;
    if (!names(losses_[1])) return false;
    out.set_in_result(true);
    return true;
  };
  const auto name_if = [&](bool holds, Named::Pattern pattern) {
    return holds && Set(pattern, std::nullopt, out);
  };
  if (name_loss([&](const Loss& loss) {
        return name_if(loss.is_null_for_empty, Named::PATTERN_NULL_FOR_EMPTY);
      })) {
    return;
  }
  if (!has_nulls_ && HasCells(type_) &&
      (name_if(is_case_and_spaces_ && is_letter_case_, Named::PATTERN_LETTER_CASE) ||
       name_if(is_case_and_spaces_ && is_spaces_, Named::PATTERN_SPACES) ||
       name_if(is_case_and_spaces_, Named::PATTERN_CASE_AND_SPACES) ||
       name_loss([&](const Loss& loss) { return NameLossOfText(loss, out); }))) {
    return;
  }
  const auto name_float = [&](bool Loss::* holds) {
    return name_loss(
        [&](const Loss& loss) { return name_if(loss.*holds, Named::PATTERN_FLOAT32); });
  };
  // The side that has a widened float is the lossy one, though the other looks like it rounded.
  if (!has_nulls_ && type_ == Type::kNumber && is_past_doubles_ &&
      (name_float(&Loss::is_widened_float32) || name_float(&Loss::is_float32))) {
    return;
  }
  if (!has_nulls_ && name_loss([&](const Loss& loss) { return NamePrecision(loss, out); })) return;
  // Any one difference has an offset, a factor and a value that it became.
  if (count_ < 2) return;
  if (const Fraction* offset = offset_.get(); offset != nullptr && !has_nulls_) {
    Set(Named::PATTERN_OFFSET, AmountOf(*offset), out);
  } else if (const Fraction* factor = factor_.get(); factor != nullptr && !has_nulls_) {
    Set(Named::PATTERN_FACTOR, AmountOf(*factor), out);
  } else if (!name_loss([&](const Loss& loss) {
               const auto* const value = loss.constant.get();
               return name_if(value != nullptr && !*value, Named::PATTERN_CONSTANT);
             })) {
    name_loss([&](const Loss& loss) {
      const auto* const value = loss.constant.get();
      return value != nullptr && Set(Named::PATTERN_CONSTANT, *value, out);
    });
  }
}

}  // namespace tablecheck::query
