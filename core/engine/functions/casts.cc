#include "core/engine/functions/casts.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/engine/functions/rows.h"
#include "core/engine/numbers.h"
#include "core/values/calendar.h"
#include "core/values/cell_class.h"
#include "core/values/floats.h"
#include "core/values/rounding.h"
#include "core/values/uniform_numbers.h"
#include "re2/re2.h"

namespace tablecheck {
namespace {

// No two decimals of 15 digits have the same double. So if one reads back to a double, it is that
// double's shortest. Most columns of doubles are such short decimals.
std::optional<Vector> FromShortDoubles(const Vector& floats) {
  constexpr int32_t kMaxPlaces = 15;
  constexpr double kMaxUnits = 1e15;
  static constexpr double kRounder = 0x1.8p52;  // Adding it leaves a whole number, in the low bits.
  const Buffer<double>& values = floats.Get<double>();
  const auto fits = [](double value, double factor) {
    const double units = value * factor + kRounder - kRounder;
    return std::abs(units) < kMaxUnits && units / factor == value;
  };
  int32_t scale = 0;
  double factor = 1;
  double largest = 0;
  for (const double value : values) {
    while (!fits(value, factor)) {
      if (++scale > kMaxPlaces) return std::nullopt;
      factor *= 10;
    }
    largest = std::max(largest, std::abs(value));
  }
  if (largest * factor >= kMaxUnits) return std::nullopt;
  Buffer<int64_t> units(values.size());
  std::ranges::transform(values, units.data(), [factor](double value) {
    return std::bit_cast<int64_t>(value * factor + kRounder) - std::bit_cast<int64_t>(kRounder);
  });
  return Vector{Type::kNumber, std::move(units), floats.valid, scale};
}

template <typename Float>
absl::StatusOr<Vector> FromAnyFloats(const Vector& floats,
                                     std::span<const std::string> null_tokens) {
  const Buffer<Float>& values = floats.Get<Float>();
  NumberBuilder builder(values.size());
  Flags is_finite;
  for (size_t row = 0; row < values.size(); ++row) {
    if (std::isfinite(values[row])) [[likely]] {
      builder.Set(row, ShortestDecimal(values[row]));
      continue;
    }
    const std::string name = PrintFloat(values[row]);
    if (std::ranges::count(null_tokens, name) == 0) {
      return AtRow(row,
                   Refusal(kNonNumericValue, "",
                           name + " is not a finite number; if it stands for a missing value, use",
                           {{"null_tokens", Quote(name)}}));
    }
    if (is_finite.empty()) is_finite = Flags(values.size(), 1);
    is_finite[row] = 0;
    builder.Set(row, ShortDecimal{0, 0});
  }
  return std::move(builder).Finish(Type::kNumber, BothValid(floats.valid, is_finite));
}

std::optional<Vector> ToUniformNumbers(const Vector& texts) {
  const Buffer<Cell>& cells = texts.Get<Cell>();
  const Cell* const first = std::ranges::find_if_not(cells, &Cell::is_null);
  if (first == cells.end() || !first->has_text()) return std::nullopt;
  const std::optional<ShortDecimal> model = ScanShortDecimal(first->text());
  if (!model) return std::nullopt;
  Buffer<int64_t> units(cells.size());
  if (!ScanUniformNumbers(cells, model->scale, units.data())) return std::nullopt;
  return Vector{Type::kNumber, std::move(units), texts.valid, model->scale};
}

}  // namespace

Vector ToNumbersOrNulls(const Vector& texts) {
  NumberBuilder builder(texts.size());
  Flags valid(texts.size());
  for (size_t row = 0; row < texts.size(); ++row) {
    const std::string_view text = texts.Get<Cell>()[row].text();
    std::optional<ShortDecimal> number = ScanShortDecimal(text);
    if (const std::optional<Moment> time = number ? std::nullopt : ScanTimeOfDay(text)) {
      number = {time->seconds, 0};
    }
    valid[row] = number ? 1 : 0;
    builder.Set(row, number.value_or(ShortDecimal{0, 0}));
  }
  return std::move(builder).Finish(Type::kNumber, valid);
}

absl::StatusOr<Vector> ToNumbers(const Vector& cells, NumberFormat format) {
  const bool has_points = format.takes_plain();
  if (std::optional<Vector> numbers = has_points ? ToUniformNumbers(cells) : std::nullopt) {
    return *std::move(numbers);
  }
  NumberBuilder builder(cells.size());
  size_t row = 0;
  for (const Cell& cell : cells.Get<Cell>()) {
    if (const auto usual = cell.has_text() && has_points ? ScanShortDecimal(cell.text())
                                                         : std::nullopt) [[likely]] {
      builder.Set(row, *usual);
    } else if (cell.is_null() || cell.kind() == Cell::Kind::kNumber) {
      builder.Set(row, ShortDecimal{cell.units(), cell.scale()});
    } else {
      const absl::StatusOr<WrittenNumber> number = ReadNumber(cell, format);
      if (!number.ok()) return AtRow(row, number.status());
      builder.Set(row, number->value);
    }
    ++row;
  }
  return std::move(builder).Finish(Type::kNumber, cells.valid);
}

absl::StatusOr<Vector> ToLeadingNumbers(const Vector& texts, bool are_whole) {
  static const RE2 whole(R"(^\s*([-+]?\d+))");
  static const RE2 any(R"(^\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?))");
  return MapToDecimals({&texts, 1}, Type::kNumber, [=](Row row) -> absl::StatusOr<Decimal> {
    std::string_view start = "0";
    RE2::PartialMatch(row.text(0), are_whole ? whole : any, &start);
    TC_ASSIGN_OR_RETURN(WrittenNumber number, ReadNumber(Cell::Text(start)));
    return std::move(number.value);
  });
}

absl::StatusOr<Vector> ToBooleans(const Vector& cells) {
  Flags flags(cells.size(), 0);
  for (size_t row = 0; row < flags.size(); ++row) {
    if (cells.is_null(row)) continue;
    const Cell& cell = cells.Get<Cell>()[row];
    const std::optional<bool> truth =
        cell.has_text() ? ScanBoolean(cell.text()) : ScanBoolean(PrintCell(cell));
    if (!truth) {
      return AtRow(row,
                   Refusal(kWrongType, "", Quote(PrintCell(cell)) + " is neither true nor false"));
    }
    flags[row] = *truth ? 1 : 0;
  }
  return Vector{Type::kBoolean, flags, cells.valid};
}

Vector OnlyCellsOf(Type type, const Vector& mixed) {
  Buffer<Cell> kept(mixed.size());
  std::ranges::transform(mixed.Get<Cell>(), kept.data(), [type](const Cell& cell) {
    Type own = Type::kNumber;
    if (cell.kind() == Cell::Kind::kText) own = Type::kUntyped;
    if (cell.kind() == Cell::Kind::kBoolean) own = Type::kBoolean;
    return own == type ? cell : Cell();
  });
  return Vector::OfCells(type == Type::kUntyped ? type : Type::kMixed, kept);
}

Vector ToMoments(const Vector& texts, Type type, const Zone& zone, DateOrder order) {
  NumberBuilder builder(texts.size());
  Flags valid(texts.size());
  const bool is_shifted = type == Type::kInstant && zone.is_named();
  size_t row = 0;
  for (const Cell& cell : texts.Get<Cell>()) {
    valid[row] = 1;
    if (const std::optional<int64_t> midnight = ScanDate(cell.text())) {
      builder.Set(row, ShortDecimal{is_shifted ? zone.ToInstant(*midnight) : *midnight, 0});
    } else if (const std::optional<Moment> moment =
                   cell.is_null() ? std::nullopt : ScanMoment(cell.text(), order)) {
      builder.Set(row, moment->At(type == Type::kInstant ? zone.ToInstant(*moment)
                                                         : zone.ToClock(*moment)));
    } else {
      valid[row] = 0;
      builder.Set(row, ShortDecimal{0, 0});
    }
    ++row;
  }
  return std::move(builder).Finish(type, valid);
}

absl::Status CheckAllMoments(const Vector& texts, const Vector& moments, DateOrder order,
                             bool lets_text_pass) {
  const auto nulls = [](const Vector& vector) { return std::ranges::count(vector.valid, 0); };
  if (nulls(texts) == nulls(moments)) return absl::OkStatus();
  for (size_t row = 0; row < texts.size(); ++row) {
    if (texts.is_null(row) == moments.is_null(row)) continue;
    const std::string_view text = texts.Get<Cell>()[row].text();
    if (!lets_text_pass || SpeltDate::Scan(text)) return AtRow(row, NotAMoment(text, order));
  }
  return absl::OkStatus();
}

absl::StatusOr<Vector> ToTimesOfDay(const Vector& texts) {
  return MapToDecimals({&texts, 1}, Type::kTime, [](Row row) -> absl::StatusOr<Decimal> {
    if (const auto time = ScanTimeOfDay(row.text(0))) return time->At(time->seconds);
    if (const auto moment = ScanMoment(row.text(0)); moment && !moment->is_bare_date) {
      return moment->At(SecondsIntoDay(moment->seconds));
    }
    return Refusal(kWrongType, "", Quote(row.text(0)) + " is not a time like 14:30:00");
  });
}

absl::StatusOr<Vector> ToIntervals(const Vector& texts) {
  return MapToDecimals({&texts, 1}, Type::kInterval, [](Row row) -> absl::StatusOr<Decimal> {
    const std::optional<Interval> interval = Interval::Scan(row.text(0));
    if (const auto packed = interval ? interval->Pack() : std::nullopt) {
      return Decimal::OfUnits(*packed, 0);
    }
    return Refusal(kWrongType, "", Quote(row.text(0)) + " is not an interval like 3 days 04:05:00");
  });
}

absl::StatusOr<Vector> ToTexts(const Vector& values, std::optional<int> places, const Zone& zone) {
  return MapToText({&values, 1}, [&](Row row, std::string& out) -> absl::Status {
    if (values.type == Type::kInterval) {
      out += row.interval(0).Print();
    } else if (values.type == Type::kInstant) {
      const Moment moment = row.moment(0);
      const int64_t ahead = zone.ToClock(moment.seconds) - moment.seconds;
      const std::string offset = PrintTimeOfDay(std::abs(ahead), 0);
      absl::StrAppend(
          &out, PrintTimestamp(moment.seconds + ahead, moment.nanoseconds), ahead < 0 ? "-" : "+",
          absl::StripSuffix(absl::StripSuffix(offset, ":00"), ahead % 3600 == 0 ? ":00" : ""));
    } else if (values.type == Type::kNumber) {
      std::optional<Decimal> number = AsDecimal(row.number(0));
      if (!number) {
        return Refusal(kUndefinedResult, "",
                       Quote(row.number(0).ToString()) + " has no end as text; round it first");
      }
      out += (*number += Decimal(0, places.value_or(0))).ToString();
    } else {
      TextStore store;
      TC_ASSIGN_OR_RETURN(const Cell cell, CellAt(values, row.index, store));
      out += PrintCell(cell);
    }
    return absl::OkStatus();
  });
}

Vector ToInstants(const Vector& clocks, const Zone& zone) {
  Vector instants = clocks;
  instants.type = Type::kInstant;
  if (!zone.is_named()) return instants;
  const Int128 unit = kPowersOfTen[clocks.scale];
  const Vector wide = clocks.As<Int128>() != nullptr ? clocks : Widened(clocks);
  Buffer<Int128> shifted(clocks.size(), 0);
  for (size_t row = 0; row < shifted.size(); ++row) {
    if (clocks.is_null(row)) continue;
    const Int128 units = wide.Get<Int128>()[row];
    const auto seconds = static_cast<int64_t>(units / unit - (units % unit < 0 ? 1 : 0));
    shifted[row] = units + (zone.ToInstant(seconds) - seconds) * unit;
  }
  instants.values = std::move(shifted);
  return Narrowed(instants);
}

absl::StatusOr<Vector> FromFloats(const Vector& floats, std::span<const std::string> null_tokens) {
  if (floats.As<float>() != nullptr) return FromAnyFloats<float>(floats, null_tokens);
  if (std::optional<Vector> numbers = FromShortDoubles(floats)) return *std::move(numbers);
  return FromAnyFloats<double>(floats, null_tokens);
}

absl::StatusOr<Vector> ToPlainTexts(const Vector& texts, const Spelling& spelling) {
  return MapToText({&texts, 1}, [&](Row row, std::string& out) {
    const std::string_view text = row.text(0);
    const CellClass found = Classify(text);
    const std::optional<Moment> moment =
        IsMoment(found) ? ScanMoment(text, std::max(spelling.dates, DateOrder::kEvident))
                        : std::nullopt;
    if (moment) {
      out += PrintTimestamp(Zone().ToInstant(*moment), moment->nanoseconds);
      return absl::OkStatus();
    }
    const bool is_number = found == CellClass::kNumber || found == CellClass::kCode;
    const auto number = is_number ? ReadNumber(Cell::Text(text), spelling.numbers)
                                  : absl::StatusOr<WrittenNumber>();
    out += number.ok() ? Fraction{number->value}.ToRational().get_str() : std::string(text);
    return absl::OkStatus();
  });
}

absl::StatusOr<Cell> CellAt(const Vector& vector, size_t row, TextStore& store) {
  if (vector.dictionary) return CellAt(*vector.dictionary, vector.Get<uint32_t>()[row], store);
  if (vector.is_null(row)) return Cell();
  if (HasCells(vector.type)) return vector.Get<Cell>()[row];
  if (vector.type == Type::kBoolean) return Cell::Boolean(vector.Get<uint8_t>()[row] != 0);
  if (const auto* doubles = vector.As<double>()) return Cell::Float((*doubles)[row]);
  if (const auto* floats = vector.As<float>()) {
    return Cell::Numeral(store.emplace_back(PrintFloat((*floats)[row])));
  }
  if (vector.type == Type::kInterval) {
    return Cell::Text(store.emplace_back(Row{{&vector, 1}, row}.interval(0).Print()));
  }
  if (IsTemporal(vector.type)) {
    TC_ASSIGN_OR_RETURN(const Buffer<Key> key, KeysOf(vector.Slice(row, 1), store));
    return Cell::Text(store.emplace_back(key[0].Print()));
  }
  const Fraction number = NumberAt(vector, row);
  if (!number.is_decimal()) return Cell::Text(store.emplace_back(number.ToString()));
  const std::optional<ShortDecimal> usual = number.dividend.AsShort();
  return usual ? Cell::Number(usual->units, usual->scale)
               : Cell::Numeral(store.emplace_back(number.dividend.ToString()));
}

}  // namespace tablecheck
