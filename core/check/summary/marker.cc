#include "core/check/summary/marker.h"

#include <algorithm>
#include <cmath>

#include "core/check/compare/column_values.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/numbers.h"

namespace tablecheck::query {
namespace {

// Whether fewer than one in a hundred choices of `count` rows would be among that many sets.
bool IsBeyondChance(int64_t count, int64_t row_count, double set_count) {
  const double wanted = std::log(100 * set_count);
  double choices = 0;
  for (int64_t i = 1; i <= std::min(count, row_count - count); ++i) {
    choices += std::log(static_cast<double>(row_count - i + 1) / static_cast<double>(i));
    if (choices > wanted) return true;
  }
  return false;
}

int64_t CountWhere(const Vector& values, Comparison comparison, const Vector& bound) {
  return std::ranges::count(Compare(values, comparison, bound).Get<uint8_t>(), 1);
}

}  // namespace

void Marker::AddMarked(const Vector& values, Selection rows) {
  type_ = values.type;
  marked_count_ += std::ssize(rows);
  is_ruled_out_ = is_ruled_out_ || type_ == Type::kInterval;
  for (size_t i = 0; i < rows.size() && !is_ruled_out_; ++i) {
    Work::PollSometimes();
    const uint32_t row = rows[i];
    if (values.is_null(row)) {
      has_null_ = true;
    } else if (HasCells(type_) || type_ == Type::kBoolean) {
      std::string_view text;
      if (HasCells(type_)) text = values.Get<Cell>()[row].text();
      if (!HasCells(type_)) text = values.Get<uint8_t>()[row] != 0 ? "true" : "false";
      if (!text_) text_ = text;
      is_ruled_out_ = *text_ != text;
    } else {
      const Fraction number = NumberAt(values, row);
      if (!least_ || number < *least_) least_ = number;
      if (!greatest_ || number > *greatest_) greatest_ = number;
    }
    is_ruled_out_ = is_ruled_out_ || (has_null_ && (text_ || least_));
  }
}

Vector Marker::Least() const {
  if (!text_) return VectorOf({&least_, 1}, type_);
  if (type_ == Type::kBoolean) return {type_, Flags(1, *text_ == "true" ? 1 : 0)};
  return Vector::OfCells(type_, {1, Cell::Text(*text_)});
}

Vector Marker::Greatest() const { return text_ ? Least() : VectorOf({&greatest_, 1}, type_); }

absl::Status Marker::AddRows(size_t side, const Vector& values) {
  if (is_ruled_out_ || marked_count_ == 0) return absl::OkStatus();
  Counts& counts = sides_.at(side);
  counts.all += static_cast<int64_t>(values.size());
  const Vector least = Least();
  const Vector greatest = Greatest();
  for (size_t start = 0; start < values.size() && counts.within <= marked_count_;
       start += kBatchRows) {
    TC_RETURN_IF_ERROR(Work::Check());
    const Vector some = values.Slice(start, std::min(kBatchRows, values.size() - start));
    const int64_t nulls = std::ranges::count(some.valid, 0);
    if (has_null_) {
      counts.within += nulls;
      continue;
    }
    const int64_t below = CountWhere(some, kLess, least);
    const int64_t above = CountWhere(some, kGreater, greatest);
    counts.below += below;
    counts.above += above;
    counts.within += static_cast<int64_t>(some.size()) - nulls - below - above;
  }
  return absl::OkStatus();
}

std::optional<Marker::Shape> Marker::Finding(size_t column_count, int64_t row_count) const {
  if (is_ruled_out_ || marked_count_ == 0) return std::nullopt;
  std::optional<Shape> best;
  for (const Counts& counts : sides_) {
    if (counts.within != marked_count_) continue;
    // How many such sets of rows a column can have.
    auto set_count = static_cast<double>(counts.all);
    Shape shape = Shape::kBetween;
    if (least_ == greatest_) {
      shape = Shape::kValue;
      set_count /= static_cast<double>(marked_count_);
    } else if ((counts.below == 0) != (counts.above == 0)) {
      shape = counts.below == 0 ? Shape::kUpTo : Shape::kFrom;
      set_count = 2;
    }
    if (IsBeyondChance(marked_count_, std::min(counts.all, row_count),
                       set_count * static_cast<double>(column_count))) {
      best = std::min(best.value_or(shape), shape);
    }
  }
  return best;
}

void Marker::Write(v1::RowMarker& out) const {
  if (has_null_) return;
  out.set_least(TextOf(Least(), 0));
  out.set_greatest(TextOf(Greatest(), 0));
}

}  // namespace tablecheck::query
