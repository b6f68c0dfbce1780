#include "core/check/summary/wording.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace tablecheck::query {
namespace {

using Names = google::protobuf::RepeatedPtrField<std::string>;

constexpr size_t kMaxShownChars = 40;

std::string Shown(std::string_view text) { return Printable(Shorten(text, kMaxShownChars)); }
std::string Thousands(int64_t count) { return WithCommas(absl::StrCat(count)); }

std::string ShownNames(const Names& names) {
  constexpr int kMaxNames = 6;
  const int count = std::min(names.size(), kMaxNames);
  const auto show = [](std::string* out, const std::string& name) { *out += Shown(name); };
  const std::string first = absl::StrJoin(names.begin(), names.begin() + count, ", ", show);
  return count == names.size() ? first
                               : absl::StrCat(first, " and ", names.size() - count, " more");
}

// As SQL would have it.
std::string AsLiteral(std::string_view value, Type type) {
  if (type == Type::kNumber || type == Type::kBoolean) return Shown(value);
  return absl::StrCat("'", absl::StrReplaceAll(Shown(value), {{"'", "''"}}), "'");
}

// It is never rounded to none or to all.
std::string Percentage(int64_t part, int64_t whole) {
  if (part == whole) return "100%";
  if (part * 1000 < whole) return "under 0.1%";
  const int64_t tenths = std::min<int64_t>((part * 2000 / whole + 1) / 2, 999);
  return absl::StrCat(tenths / 10, ".", tenths % 10, "%");
}

// In the largest unit that it is a whole number of.
std::pair<std::string, std::string_view> InUnitsOfTime(std::string_view seconds) {
  if (int64_t whole = 0; absl::SimpleAtoi(seconds, &whole)) {
    for (const auto& [size, unit] : {std::pair<int64_t, std::string_view>(kSecondsPerDay, "day"),
                                     {3600, "hour"},
                                     {60, "minute"},
                                     {1, "second"}}) {
      if (whole % size == 0) return {Thousands(whole / size), unit};
    }
  }
  return {std::string(seconds), "second"};
}

std::string StepInWords(std::string_view step, Type type) {
  if (IsTemporal(type)) {
    if (step == "0.001") return "milliseconds";
    if (step == "0.000001") return "microseconds";
    return absl::StrCat("whole ", InUnitsOfTime(step).second, "s");
  }
  if (step == "1") return "whole numbers";
  if (!absl::ConsumePrefix(&step, "0.")) return "multiples of " + WithCommas(std::string(step));
  return Counted(std::ssize(step), "decimal place", "decimal places");
}

std::string OffsetInWords(std::string_view amount, Type type) {
  const bool is_less = absl::ConsumePrefix(&amount, "-");
  if (!IsTemporal(type)) return absl::StrCat("always ", Shown(amount), is_less ? " less" : " more");
  const auto [count, unit] = InUnitsOfTime(amount);
  return absl::StrCat("always ", count, " ", unit, count == "1" ? "" : "s",
                      is_less ? " earlier" : " later");
}

std::string PatternInWords(const v1::ColumnSummary& column, Type type, const Sides& sides) {
  using Column = v1::ColumnSummary;
  const std::string& amount = column.amount();
  const std::string where = " in " + (column.in_result() ? sides.result : sides.claim);
  switch (column.pattern()) {
    case Column::PATTERN_OFFSET:
      return OffsetInWords(amount, type) + where;
    case Column::PATTERN_FACTOR:
      return (amount == "-1" ? "always the opposite sign"
                             : "always multiplied by " + Shown(amount)) +
             where;
    case Column::PATTERN_CUT:
      return "cut to " + StepInWords(amount, type) + where;
    case Column::PATTERN_ROUNDED:
      return "rounded to " + StepInWords(amount, type) + where;
    case Column::PATTERN_FLOAT32:
      return "rounded to 32-bit floats" + where;
    case Column::PATTERN_CUT_SHORT:
      return absl::StrCat("cut to ", amount, amount == "1" ? " character" : " characters", where);
    case Column::PATTERN_LETTER_CASE:
      return "only in letter case";
    case Column::PATTERN_SPACES:
      return "only in spaces";
    case Column::PATTERN_CASE_AND_SPACES:
      return "only in letter case and spaces";
    case Column::PATTERN_NULL_FOR_EMPTY:
      return "null for empty text" + where;
    case Column::PATTERN_LOST_ZEROS:
      return "lost zeros" + where;
    case Column::PATTERN_CONSTANT:
      return "always " + (column.has_amount() ? AsLiteral(amount, type) : "null") + where;
    default:
      return "";
  }
}

class Wording {
 public:
  Wording(const Tally& tally, const Sides& sides, bool is_diff, v1::CheckQueryResponse& reply)
      : tally_(tally),
        sides_(sides),
        is_diff_(is_diff),
        reply_(reply),
        summary_(*reply.mutable_summary()) {}

  void Write() {
    summary_.set_result_name(sides_.result);
    summary_.set_claim_name(sides_.claim);
    summary_.add_lines(absl::StrCat(Key(), Sizes(), Changes()));
    WriteColumns();
    WriteLoneRows(summary_.missing_rows(), sides_.result,
                  Where(Tally::kMissing, summary_.missing_where()));
    WriteLoneRows(summary_.unexpected_rows(), sides_.claim,
                  Where(Tally::kUnexpected, summary_.unexpected_where()));
    WriteLoneColumns(summary_.missing_columns(), sides_.result);
    WriteLoneColumns(summary_.unexpected_columns(), sides_.claim);
  }

 private:
  int64_t paired_rows() const { return summary_.claimed_rows() - summary_.unexpected_rows(); }
  bool has_lone_rows() const { return summary_.missing_rows() + summary_.unexpected_rows() > 0; }

  std::string Key() const {
    const std::string names = ShownNames(reply_.key_columns());
    if (summary_.has_key() && !names.empty()) return absl::StrCat("Key: ", names, ". ");
    if (summary_.changed_rows() == 0 && !has_lone_rows()) return "";
    const std::string_view none = is_diff_ ? "No shared key was found" : "No key was given";
    if (names.empty()) return absl::StrCat(none, ". ");
    return absl::StrCat(none, ", so rows were paired by ", names, ". ");
  }

  std::string Sizes() const {
    const std::string rows = Counted(reply_.result_rows(), "row", "rows");
    if (reply_.result_rows() == summary_.claimed_rows()) return rows + " on each side.";
    return absl::StrCat(rows, " in ", sides_.result, ", ", Thousands(summary_.claimed_rows()),
                        " in ", sides_.claim, ".");
  }

  std::string Changes() const {
    const int64_t count = summary_.changed_rows();
    if (count == 0) {
      if (paired_rows() == 0 || reply_.columns().empty()) return "";
      return has_lone_rows() ? " " + Counted(paired_rows(), "is the same.", "are the same.")
                             : " None differs.";
    }
    return absl::StrCat(" ", Thousands(count),
                        has_lone_rows() ? " of the " + Thousands(paired_rows()) + " in both" : "",
                        count == 1 ? " differs (" : " differ (", Percentage(count, paired_rows()),
                        ")", Where(Tally::kChanged, summary_.changed_where()), ".");
  }

  std::string Where(Tally::Rows rows, const v1::RowMarker& marker) const {
    const std::optional<Tally::Mark> mark = tally_.MarkOf(rows);
    if (!mark) return "";
    const std::string start = ", exactly those with " + Shown(marker.column());
    if (!marker.has_least()) return start + " null";
    const std::string least = AsLiteral(marker.least(), mark->type);
    const std::string greatest = AsLiteral(marker.greatest(), mark->type);
    if (mark->shape == Marker::Shape::kValue) return start + " = " + least;
    if (mark->shape == Marker::Shape::kFrom) return start + " >= " + least;
    if (mark->shape == Marker::Shape::kUpTo) return start + " <= " + greatest;
    return absl::StrCat(start, " from ", least, " to ", greatest);
  }

  std::string Remarks(const v1::ColumnSummary& column, Type type) const {
    std::string remarks = PatternInWords(column, type, sides_);
    if (!column.has_result_type()) return remarks;
    return absl::StrCat(remarks, remarks.empty() ? "" : "; ", column.result_type(), " in ",
                        sides_.result, ", ", column.claimed_type(), " in ", sides_.claim);
  }

  void WriteColumns() {
    constexpr int kMaxColumns = 12;
    const int listed = summary_.columns_size();
    const int count = std::min(listed, kMaxColumns);
    const std::vector<Type> types = tally_.ListedTypes();
    size_t name_width = 0;
    for (int i = 0; i < count; ++i) {
      name_width = std::max(name_width, CountCodePoints(Shown(summary_.columns(i).column())));
    }
    for (int i = 0; i < count; ++i) {
      const v1::ColumnSummary& column = summary_.columns(i);
      const std::string name = Shown(column.column());
      const std::string number = Thousands(column.differences());
      const size_t gap = name_width - CountCodePoints(name) +
                         Thousands(summary_.columns(0).differences()).size() - number.size();
      const std::string remarks = Remarks(column, types[i]);
      summary_.add_lines(absl::StrCat("  ", name, std::string(gap + 2, ' '), number,
                                      remarks.empty() ? "" : "  ", remarks));
    }
    if (listed > count) {
      summary_.add_lines("  and " + Counted(listed - count, "more column", "more columns"));
    }
    const auto is_key = [&](const std::string& name) {
      return summary_.has_key() && std::ranges::count(reply_.key_columns(), name) > 0 &&
             std::ranges::count(summary_.columns(), name, &v1::ColumnSummary::column) == 0;
    };
    const int64_t same =
        reply_.columns_size() - listed - std::ranges::count_if(reply_.columns(), is_key);
    if (listed > 0 && same > 0) {
      summary_.add_lines(Counted(same, "column is the same.", "columns are the same."));
    }
  }

  void WriteLoneRows(int64_t count, const std::string& side, const std::string& where) {
    // With no column in common, no row could be paired.
    if (count == 0 || reply_.columns().empty()) return;
    summary_.add_lines(
        absl::StrCat(Counted(count, "row is", "rows are"), " only in ", side, where, "."));
  }

  void WriteLoneColumns(const Names& names, const std::string& side) {
    if (names.empty()) return;
    summary_.add_lines(absl::StrCat(Counted(names.size(), "column is", "columns are"), " only in ",
                                    side, ": ", ShownNames(names), "."));
  }

  const Tally& tally_;
  const Sides& sides_;
  bool is_diff_;
  const v1::CheckQueryResponse& reply_;
  v1::DifferenceSummary& summary_;
};

}  // namespace

void PutInWords(const Tally& tally, const Sides& sides, bool is_diff,
                v1::CheckQueryResponse& reply) {
  Wording(tally, sides, is_diff, reply).Write();
}

}  // namespace tablecheck::query
