#include "core/engine/survey.h"

#include <bit>

#include "absl/strings/ascii.h"
#include "core/values/spellings.h"
#include "core/values/spelt_dates.h"
#include "core/values/uniform_numbers.h"

namespace tablecheck {
namespace {

constexpr std::array kTypeOfClass = {Type::kNumber,  Type::kDate, Type::kTimestamp,
                                     Type::kInstant, Type::kTime, Type::kBoolean,
                                     Type::kText,    Type::kText, Type::kText};

// Two cells of one class and one form differ in value if they differ at all. None if it has no
// such form.
std::optional<int> FormOf(std::string_view text, CellClass found) {
  if (found == CellClass::kBoolean) {
    return (text.size() > 1 ? 4 : 0) + (absl::ascii_isupper(text.front()) ? 2 : 0) +
           (absl::ascii_isupper(text.back()) ? 1 : 0);
  }
  constexpr size_t kMaxSize = 31;
  if (text.size() > kMaxSize || !absl::ascii_isdigit(text.front())) return std::nullopt;
  if (found == CellClass::kTime && text[2] == ':' && absl::ascii_isdigit(text.back())) {
    return text.size();
  }
  const bool is_iso =
      IsMoment(found) && ScanDate(text.substr(0, 10)) &&
      (found == CellClass::kInstant ? text.back() == 'Z' : absl::ascii_isdigit(text.back()));
  if (!is_iso) return std::nullopt;
  return text.size() + (text.size() > 10 && text[10] == ' ' ? kMaxSize + 1 : 0);
}

}  // namespace

void Survey::First::Offer(const Cell& cell, uint32_t its_piece) {
  constexpr size_t kMaxBytes = 256;
  if (its_piece < piece) *this = {its_piece, PrintCell(cell).substr(0, kMaxBytes)};
}

void Survey::AddUnusual(const Cell& cell, uint32_t piece) {
  const CellClass found = Classify(cell);
  classes_ |= 1U << static_cast<int>(found);
  firsts_[static_cast<size_t>(found)].Offer(cell, piece);
  const bool is_text = cell.kind() == Cell::Kind::kText;
  (is_text ? has_text_ : has_typed_cells_) = true;
  if (found > CellClass::kCode || (!is_text && found == CellClass::kBoolean)) return;
  if (const std::optional<int> form = is_text ? FormOf(cell.text(), found) : std::nullopt) {
    forms_ |= uint64_t{1} << *form;
    return;
  }
  const std::string text = PrintCell(cell);
  if (const std::optional<ShortDecimal> plain = ScanShortDecimal(text); plain && text != "-0") {
    scales_ |= 1U << plain->scale;
    // -0.0 is another spelling of 0.0.
    is_irregular_ |= plain->units == 0 && text.starts_with('-');
    has_big_integers_ |= IsBigInteger(plain->units);
    if (plain->scale == 0 || !text.ends_with('0')) return;
    padded_scales_ |= 1U << plain->scale;
  } else {
    is_irregular_ = true;
    has_short_years_ |=
        IsMoment(found) && SpeltDate::Scan(text).value_or(SpeltDate()).has_short_year;
  }
  odd_.Offer(cell, piece);
}

void Survey::Add(std::span<const Cell> cells, uint32_t piece) {
  if (has_text_ && scales_ == 1 && ScanUniformNumbers(cells, 0, nullptr)) return;
  if (std::has_single_bit(padded_scales_) && has_text_ &&
      ScanUniformNumbers(cells, std::countr_zero(padded_scales_), nullptr)) {
    return;
  }
  for (const Cell& cell : cells) {
    if (cell.kind() == Cell::Kind::kText && has_text_) [[likely]] {
      const std::string_view text = cell.text();
      if (const std::optional<ShortDecimal> plain = ScanShortDecimal(text)) {
        has_big_integers_ |= IsBigInteger(plain->units);
        const bool is_padded = plain->scale > 0 && text.ends_with('0');
        const uint32_t known = is_padded ? padded_scales_ : scales_;
        if ((known >> plain->scale & 1) != 0 && (plain->units != 0 || text[0] != '-')) continue;
      } else if ((forms_ >> 10 & 1) != 0 && Has(CellClass::kDate) && ScanDate(text)) {
        continue;
      }
    }
    if (!cell.is_null()) AddUnusual(cell, piece);
  }
}

void Survey::Merge(const Survey& other) {
  classes_ |= other.classes_;
  for (size_t i = 0; i < firsts_.size(); ++i) firsts_[i].Merge(other.firsts_[i]);
  odd_.Merge(other.odd_);
  scales_ |= other.scales_;
  padded_scales_ |= other.padded_scales_;
  forms_ |= other.forms_;
  is_irregular_ |= other.is_irregular_;
  has_text_ |= other.has_text_;
  has_typed_cells_ |= other.has_typed_cells_;
  has_big_integers_ |= other.has_big_integers_;
  has_short_years_ |= other.has_short_years_;
}

Survey Survey::WithoutMarks() const {
  Survey rest = *this;
  rest.classes_ &= ~(1U << static_cast<int>(CellClass::kMark));
  rest.firsts_[static_cast<size_t>(CellClass::kMark)] = {};
  return rest;
}

Type Survey::type() const {
  if (classes_ == 0) return Type::kUntyped;
  const auto first = static_cast<CellClass>(std::countr_zero(classes_));
  const auto last = static_cast<CellClass>(std::bit_width(classes_) - 1);
  return first == last || (IsMoment(first) && IsMoment(last))
             ? kTypeOfClass[static_cast<size_t>(last)]
             : Type::kText;
}

std::optional<std::pair<CellClass, CellClass>> Survey::mixture() const {
  const auto first = static_cast<CellClass>(std::countr_zero(classes_));
  if (type() != Type::kText || Has(CellClass::kCode) || first > CellClass::kTime) {
    return std::nullopt;
  }
  return std::pair(first, static_cast<CellClass>(std::bit_width(classes_) - 1));
}

NumberKind Survey::number_kind() const {
  if (scales_ > 1) return NumberKind::kDecimal;
  if (is_irregular_) return NumberKind::kEither;
  return has_big_integers_ ? NumberKind::kBigInteger : NumberKind::kInteger;
}

bool Survey::may_have_twins() const {
  const bool has_shorter = std::countr_zero(scales_) + 1 < std::bit_width(padded_scales_);
  return is_irregular_ || has_shorter || std::popcount(forms_) > 1 ||
         (has_text_ && has_typed_cells_);
}

}  // namespace tablecheck
