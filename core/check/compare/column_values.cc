#include "core/check/compare/column_values.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/engine/functions/casts.h"
#include "core/engine/numbers.h"
#include "core/sql/terms/conversions.h"
#include "core/values/totals.h"
#include "utf8_validity.h"

namespace tablecheck::query {
namespace {

absl::StatusOr<Vector> Convert(const Vector& written, const Column& column,
                               const CellReading& reading, const NumberFormat& format) {
  const auto& [type, dates, zone, counts_truths] = reading;
  if (type == Type::kNumber && column.type() == Type::kBoolean && counts_truths) {
    TC_ASSIGN_OR_RETURN(const Vector truths,
                        HasCells(written.type) ? ToBooleans(written) : written);
    Buffer<int64_t> units(truths.size());
    std::ranges::copy(truths.Get<uint8_t>(), units.data());
    return Vector{type, units, truths.valid};
  }
  if (type == Type::kNumber && HasCells(written.type)) return ToNumbers(written, format);
  Vector texts = written;
  if (!HasCells(written.type) || written.type == Type::kMixed) {
    TC_ASSIGN_OR_RETURN(texts, ToTexts(written, column.places, *zone));
  }
  if (HasCells(type)) {
    texts.type = type;
    return texts;
  }
  if (type == Type::kNumber) return ToNumbers(texts, {});
  if (type == Type::kBoolean) return ToBooleans(texts);
  if (type == Type::kInterval) return ToIntervals(texts);
  if (type == Type::kTime) return ToTimesOfDay(texts);
  Vector moments = ToMoments(texts, std::max(type, Type::kTimestamp), *zone, dates);
  TC_RETURN_IF_ERROR(CheckAllMoments(texts, moments, dates));
  moments.type = type;
  return moments;
}

// `convert` takes a range of rows, and its refusal has a row of the column.
absl::StatusOr<Vector> ConvertAll(const Column& column, Type type, Job& job,
                                  const RowsAt& convert) {
  const Vector& written = column.written;
  if (written.type == type || (HasCells(type) && written.type == Type::kUntyped)) {
    Vector same = written;
    same.type = type;
    return same;
  }
  return BuildColumn(type, written.size(), convert, job);
}

class ClaimedCellReader {
 public:
  ClaimedCellReader(const Column& claimed, const Column& computed, bool is_key,
                    const CellReading& reading)
      : claimed_(claimed),
        computed_(computed),
        reading_(reading),
        type_(reading.type),
        is_key_(is_key),
        is_of_cells_(computed.written.type <= Type::kMixed),
        // With no zone to place it in, a clock says nothing of which instant a cell's offset meant.
        needs_offsets_(is_of_cells_ && type_ == Type::kInstant && !reading.zone->is_named()),
        oddities_(claimed.written.size(), kNoOddity) {}

  absl::StatusOr<ColumnValues> Read(Job& job) && {
    TC_ASSIGN_OR_RETURN(
        Vector values,
        ConvertAll(claimed_, type_, job, std::bind_front(&ClaimedCellReader::ReadSome, this)));
    const bool has_oddities = std::ranges::any_of(oddities_, std::identity());
    return ColumnValues{std::move(values), has_oddities ? oddities_ : Flags()};
  }

 private:
  // Whether a table's way of reading these cells is a claim's too.
  bool AreUsual(const Vector& written) const {
    if (needs_offsets_) return false;
    if (type_ != Type::kNumber || !HasCells(written.type)) return true;
    const auto is_unusual = [](const Cell& cell) {
      return cell.has_text() && (cell.text().starts_with('0') || cell.text().starts_with("-0")) &&
             absl::StrContainsIgnoreCase(cell.text(), 'e');
    };
    return !claimed_.spelling.numbers.decimal_comma &&
           !(is_of_cells_ && claimed_.survey.Has(CellClass::kCode)) &&
           (!claimed_.survey.is_irregular() ||
            std::ranges::none_of(written.Get<Cell>(), is_unusual));
  }

  absl::StatusOr<Batch> ReadSome(size_t start, size_t size) {
    if (const Vector written = claimed_.written.Slice(start, size); AreUsual(written)) {
      absl::StatusOr<Vector> all = Convert(written, claimed_, reading_, {});
      if (all.ok()) return Batch{size, {*std::move(all)}};
    }
    std::vector<Vector> cells;
    for (size_t row = start; row < start + size; ++row) {
      TC_ASSIGN_OR_RETURN(cells.emplace_back(), ReadOne(row));
    }
    return Batch{size, {Concatenate(cells, type_)}};
  }

  Vector Odd(size_t row, Oddity oddity) {
    oddities_[row] = oddity;
    return Vector::Nulls(type_, 1);
  }

  absl::StatusOr<Vector> ReadOne(size_t row) {
    TextStore store;
    const Cell cell = WrittenCell(claimed_, row, *reading_.zone, store);
    const std::string text = cell.is_null() ? "" : PrintCell(cell);
    const std::string_view bare = absl::StripAsciiWhitespace(text);
    const bool has_blank_nulls =
        claimed_.empty_text != EmptyText::kTyped || computed_.empty_text == EmptyText::kNull;
    if (cell.is_null() || absl::EqualsIgnoreCase(bare, "null") ||
        (bare.empty() && has_blank_nulls)) {
      return Vector::Nulls(type_, 1);
    }
    const CellClass found = Classify(bare);
    if ((is_of_cells_ && found == CellClass::kCode) ||
        (needs_offsets_ && IsMoment(found) && found != CellClass::kInstant)) {
      return Odd(row, kNoSuchValue);
    }
    absl::StatusOr<Vector> value = Convert(claimed_.written.Slice(row, 1), claimed_, reading_, {});
    if (type_ == Type::kNumber) {
      const absl::StatusOr<ClaimedNumber> number =
          ClaimedNumber::Read(cell, claimed_.spelling.numbers);
      value = number.ok() ? VectorOf({&number->value, 1}) : absl::StatusOr<Vector>(number.status());
      const std::string_view currency =
          is_of_cells_ ? computed_.spelling.numbers.unit : computed_.currency;
      if (number.ok() && AreOtherCurrencies(number->currency, currency)) {
        if (is_key_ || is_of_cells_) return Odd(row, kNoSuchValue);
        return AtRow(
            row, Refusal(kAmbiguousInput, "",
                         absl::StrCat(Quote(bare), " is in another currency than the table's ",
                                      currency, "; if the query converts it, leave out its sign")));
      }
    }
    if (const auto start = !value.ok() && IsMoment(type_) ? ScanPeriod(bare) : std::nullopt) {
      const std::string day = PrintDate(start->seconds);
      value = Convert(Vector::OfCells(Type::kText, {1, Cell::Text(day)}), claimed_, reading_, {});
    }
    if (type_ == Type::kBoolean && !is_key_ && (bare == "0" || bare == "1")) {
      value = Vector{type_, Flags(1, bare == "1" ? 1 : 0)};
    }
    if (value.ok()) return value;
    if (!computed_.is_total.empty() && MeansTotal(bare)) return Odd(row, kTotalLabel);
    // What only wants an option is no wrong cell.
    const bool needs_option =
        IsMoment(type_) ? IsMoment(found) : type_ == Type::kNumber && found == CellClass::kNumber;
    if (needs_option || !(is_key_ || is_of_cells_)) return AtRow(row, value.status());
    return Odd(row, kNoSuchValue);
  }

  const Column& claimed_;
  const Column& computed_;
  const CellReading& reading_;
  Type type_;
  bool is_key_;
  bool is_of_cells_;
  bool needs_offsets_;
  Flags oddities_;
};

}  // namespace

absl::StatusOr<Vector> ReadTableCells(const Column& column, const CellReading& reading, Job& job) {
  return ConvertAll(
      column, reading.type, job, [&](size_t start, size_t size) -> absl::StatusOr<Batch> {
        TC_ASSIGN_OR_RETURN(Vector values, Convert(column.written.Slice(start, size), column,
                                                   reading, column.spelling.numbers));
        return Batch{size, {std::move(values)}};
      });
}

absl::StatusOr<ColumnValues> ReadClaimedCells(const Column& claimed, const Column& computed,
                                              bool is_key, const CellReading& reading, Job& job) {
  return ClaimedCellReader(claimed, computed, is_key, reading).Read(job);
}

std::string ValidText(std::string_view text) {
  return utf8_range::IsStructurallyValid(text) ? std::string(text) : Printable(text);
}

std::string TextOf(const Vector& values, size_t row) {
  if (values.type == Type::kNumber) return ToDecimalText(NumberAt(values, row));
  TextStore store;
  return ValidText(PrintCell(CellAt(values, row, store).value()));
}

Cell WrittenCell(const Column& column, size_t row, const Zone& zone, TextStore& store) {
  const Vector& written = column.written;
  if (written.is_null(row)) return {};
  if (HasCells(written.type)) return written.Get<Cell>()[row];
  const absl::StatusOr<Vector> text = ToTexts(written.Slice(row, 1), column.places, zone);
  if (!text.ok()) return Cell::Text(store.emplace_back(NumberAt(written, row).ToString()));
  const std::string_view copy = store.emplace_back(text->Get<Cell>()[0].text());
  if (written.type == Type::kBoolean) return Cell::Boolean(copy == "true");
  return written.type == Type::kNumber ? Cell::Numeral(copy) : Cell::Text(copy);
}

std::optional<ClaimedNumber> WrittenNumberAt(const Column& column, size_t row) {
  TextStore store;
  const Cell own = WrittenCell(column, row, Zone(), store);
  if (own.is_null() || (own.has_text() && !IsMeantAsNumber(own.text()))) return std::nullopt;
  absl::StatusOr<ClaimedNumber> claimed = ClaimedNumber::Read(own, column.spelling.numbers);
  return claimed.ok() ? std::optional(*std::move(claimed)) : std::nullopt;
}

}  // namespace tablecheck::query
