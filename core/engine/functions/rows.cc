#include "core/engine/functions/rows.h"

#include <vector>

#include "absl/strings/str_cat.h"

namespace tablecheck {
namespace {

Int128 UnitsAt(const Vector& vector, size_t row) {
  const auto* const units = vector.As<int64_t>();
  return units != nullptr ? (*units)[row] : vector.Get<Int128>()[row];
}

}  // namespace

Moment Row::moment(size_t i) const {
  const Int128 units = UnitsAt(arguments[i], index);
  const int32_t scale = arguments[i].scale;
  if (scale == 0) return {static_cast<int64_t>(units)};
  const auto unit = static_cast<int64_t>(kPowersOfTen[scale]);
  auto seconds =
      FitsShort(units) ? static_cast<int64_t>(units) / unit : static_cast<int64_t>(units / unit);
  if (Int128{seconds} * unit > units) --seconds;
  return {seconds, static_cast<int32_t>((units - Int128{seconds} * unit) *
                                        kPowersOfTen[kNanosecondPlaces - scale])};
}

Interval Row::interval(size_t i) const { return Interval::Unpack(UnitsAt(arguments[i], index)); }

Flags AllValid(Arguments arguments) {
  Flags valid;
  for (const Vector& argument : arguments) valid = BothValid(valid, argument.valid);
  return valid;
}

absl::Status CheckTextSize(Int128 bytes) {
  if (bytes <= Int128{kMaxTextBytes}) return absl::OkStatus();
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("a text would have over ", kMaxTextBytes >> 20, " MiB"));
}

absl::StatusOr<Vector> MapToText(Arguments arguments,
                                 absl::FunctionRef<absl::Status(Row, std::string&)> append) {
  constexpr size_t kMaxBatchBytes = 64 << 20;
  const Flags valid = AllValid(arguments);
  const auto text = std::make_shared<std::string>();
  std::vector<size_t> ends(arguments[0].size() + 1);
  Buffer<Cell> cells(arguments[0].size(), Cell());
  for (size_t row = 0; row < cells.size(); ++row) {
    Work::PollSometimes();
    absl::Status status;
    if (valid.empty() || valid[row] != 0) status = append({arguments, row}, *text);
    ends[row + 1] = text->size();
    if (status.ok()) status = CheckTextSize(ends[row + 1] - ends[row]);
    if (!status.ok()) return AtRow(row, status);
    if (text->size() > kMaxBatchBytes) {
      return Refusal(kLimitExceeded, "",
                     absl::StrCat("the texts made for ", kBatchRows, " rows would have over ",
                                  kMaxBatchBytes >> 20, " MiB"));
    }
  }
  for (size_t row = 0; row < cells.size(); ++row) {
    if (!valid.empty() && valid[row] == 0) continue;
    cells[row] = Cell::Text({text->data() + ends[row], ends[row + 1] - ends[row]});
  }
  return Vector{.type = Type::kText, .values = cells, .valid = valid, .owner = text};
}

absl::StatusOr<Vector> MapToFractions(Arguments arguments,
                                      absl::FunctionRef<absl::StatusOr<Fraction>(Row)> compute) {
  const Flags valid = AllValid(arguments);
  Buffer<Fraction> results(arguments[0].size());
  int32_t scale = 0;
  for (size_t row = 0; row < results.size(); ++row) {
    if (!valid.empty() && valid[row] == 0) continue;
    absl::StatusOr<Fraction> result = compute({arguments, row});
    if (!result.ok()) return AtRow(row, result.status());
    // Most of a long quotient's digits may cancel.
    if (!result->divisor.AsShort()) result = Fraction::Of(result->ToRational());
    if (const absl::Status size = CheckSize(*result); !size.ok()) return AtRow(row, size);
    scale = std::max(scale, result->dividend.scale());
    results[row] = *std::move(result);
  }
  return Vector{Type::kNumber, std::move(results), valid, scale};
}

}  // namespace tablecheck
