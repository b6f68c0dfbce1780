#include "core/readers/csv/total_finder.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/values/number_format.h"
#include "core/values/numeral.h"

namespace tablecheck {
namespace {

constexpr size_t kRecentRows = 64;
constexpr size_t kMaxSections = 16;
constexpr size_t kMaxWaiting = 6;
constexpr size_t kMaxHeldRows = 4096;

}  // namespace

TotalFinder::TotalFinder(const RowShape& shape) : shape_(shape), recent_(kRecentRows) {
  for (size_t column = 0; column < shape.kinds.size(); ++column) {
    if (shape.kinds[column] == RowShape::Kind::kNumber) number_columns_.push_back(column);
  }
  // The last are the likeliest to be amounts.
  if (number_columns_.size() > kMaxColumns) {
    number_columns_.erase(number_columns_.begin() + kMaxColumns / 2,
                          number_columns_.end() - kMaxColumns / 2);
  }
  sums_.columns.resize(number_columns_.size());
  spreads_.resize(number_columns_.size());
  start_ = sums_;
}

TotalFinder::Figure TotalFinder::FigureOf(std::string_view field) {
  Figure figure;
  if (const std::optional<ShortDecimal> plain = ScanShortDecimal(field);
      plain && plain->scale != 3) {
    auto value = static_cast<double>(plain->units);
    for (int i = 0; i < plain->scale; ++i) value /= 10;
    figure.values.fill(value);
    figure.places = plain->scale;
  } else {
    const SignedText parts = SignedText::Split(field);
    const std::optional<std::string> with_point = Respell(parts.digits, {false, true});
    const std::optional<std::string> with_comma = Respell(parts.digits, {true, true});
    if (!with_point && !with_comma) return figure;
    for (size_t i = 0; const std::string& text : {with_point ? *with_point : *with_comma,
                                                  with_comma ? *with_comma : *with_point}) {
      if (!absl::SimpleAtod(text, &figure.values[i])) return {};
      figure.values[i++] *= parts.is_negative ? -1 : 1;
      figure.places =
          std::max(figure.places, static_cast<int>(Numeral::Scan(text).value().places()));
    }
  }
  for (const char byte : field) {
    if (!absl::ascii_isdigit(byte) || (byte == '0' && figure.digits == 0)) continue;
    ++figure.digits;
    if (byte != '0') figure.significant_digits = figure.digits;
  }
  figure.digits = std::max(figure.significant_digits, figure.digits - figure.places);
  return figure;
}

void TotalFinder::Read(Fields fields, Row& row) const {
  row.figures.clear();
  for (const size_t column : number_columns_) {
    row.figures.push_back(FigureOf(shape_.At(fields, column)));
  }
  row.label = TotalLabel::kNone;
  row.means_total = row.lacks_some_label = false;
  row.lacks_labels = true;
  row.total.label.clear();
  bool is_beside = false;
  for (size_t i = 0; i < std::max(fields.size(), shape_.margin + shape_.kinds.size()); ++i) {
    const std::string_view field = i < fields.size() ? absl::StripAsciiWhitespace(fields[i]) : "";
    const size_t column = i - shape_.margin;
    // Past an empty column there may be another table.
    is_beside |= column < shape_.kinds.size() && shape_.kinds[column] == RowShape::Kind::kEmpty &&
                 !number_columns_.empty() && column > number_columns_[0] && field.empty();
    const bool is_inside = column < shape_.kinds.size() && !is_beside;
    if (is_inside && (column == 0 || shape_.kinds[column] == RowShape::Kind::kText ||
                      shape_.kinds[column] == RowShape::Kind::kMoment)) {
      row.lacks_some_label |= field.empty();
      row.lacks_labels &= field.empty();
    }
    // What stands beside a table counts only as the label of a row that has none.
    if (field.empty() || ScanShortDecimal(field) || (!is_inside && !row.lacks_labels)) continue;
    const TotalLabel label = TotalLabelOf(field);
    if (label > row.label || (is_inside && row.total.label.empty())) row.total.label = field;
    row.label = std::max(row.label, label);
    row.means_total |= label != TotalLabel::kNone && MeansTotal(field);
  }
}

TotalFinder::Match TotalFinder::Compare(const Row& row, const Sums& from, const Sums& to,
                                        size_t kept, size_t marks) {
  Match match{to.counts[kept] - from.counts[kept]};
  for (size_t i = 0; i < row.figures.size(); ++i) {
    const Figure& figure = row.figures[i];
    const double value = figure.values[marks];
    if (value == 0) continue;
    ++match.filled;
    const double error =
        std::abs(to.columns[i][kept][marks] - from.columns[i][kept][marks] - value);
    if (!(error <= std::abs(value) / 200)) continue;
    // Published tables round each figure by itself.
    const bool may_be_rounded = row.label != TotalLabel::kNone && match.length > 1;
    const double units =
        may_be_rounded ? static_cast<double>(std::min<int64_t>(match.length, 8)) / 2 + 0.01 : 0.01;
    if (error > std::max(units * std::pow(10.0, -figure.places), std::abs(value) * 1e-11)) continue;
    ++match.matched;
    match.digits += figure.digits;
    match.significant_digits += figure.significant_digits;
  }
  return match;
}

bool TotalFinder::IsConvincing(const Row& row, const Match& match, Run run) const {
  const bool has_word = row.label >= TotalLabel::kWord;
  if (match.length < 1 || match.matched == 0) return false;
  if (match.length == 1) {
    return run == Run::kSection && match.matched == match.filled &&
           (has_word || (!proven_.empty() && (row.means_total || row.lacks_labels)));
  }
  // Beside its sums a total may have a year, a mean or a share.
  if (2 * match.matched < match.filled && match.significant_digits < 4) return false;
  if (run == Run::kAnyRows) return has_word && match.digits >= 3;
  if (has_word || row.means_total || row.lacks_labels) return true;
  if (row.label == TotalLabel::kHint && match.digits >= 2) return true;
  if (row.lacks_some_label && (!proven_.empty() || match.digits >= 2 * match.matched)) return true;
  return (run == Run::kAllOthers || row.lacks_some_label) &&
         (match.significant_digits >= 4 ||
          (match.length >= 3 && (match.significant_digits >= 3 || match.digits >= 4)));
}

bool TotalFinder::Totals(const Row& row, const Sums& from, const Sums& to, Run run,
                         size_t kept) const {
  return IsConvincing(row, Compare(row, from, to, kept, 0), run) ||
         IsConvincing(row, Compare(row, from, to, kept, 1), run);
}

bool TotalFinder::TotalsRowsAbove(const Row& row) {
  if (row.label == TotalLabel::kNone && !row.lacks_some_label) return false;
  const auto totals_from = [&](const Sums& from, Run run) {
    if (Totals(row, from, sums_, run, 1)) return true;
    if (!Totals(row, from, sums_, run, 0)) return false;
    // It adds them in, so they are rows like any other.
    std::erase_if(labelled_, [&](const auto& each) { return std::get<2>(each) >= from.counts[0]; });
    return true;
  };
  const auto totals_section = [&](const Sums& from) { return totals_from(from, Run::kSection); };
  if (std::ranges::any_of(section_starts_, totals_section) || totals_section(start_)) return true;
  return row.label >= TotalLabel::kWord && std::ranges::any_of(recent_, [&](const Sums& from) {
           return from.columns.size() == sums_.columns.size() && totals_from(from, Run::kAnyRows);
         });
}

void TotalFinder::TryWaiting() {
  std::erase_if(waiting_, [&](const auto& each) {
    const auto& [row, from] = each;
    const bool is_total =
        (row.label != TotalLabel::kNone) && Totals(row, from, sums_, Run::kSection);
    if (is_total) proven_.push_back(row.total);
    return is_total;
  });
}

void TotalFinder::StartSection() {
  if (!section_starts_.empty() && section_starts_.front().counts == sums_.counts) return;
  section_starts_.push_front(sums_);
  if (section_starts_.size() > kMaxSections) section_starts_.pop_back();
}

void TotalFinder::Count(const Row& row) {
  recent_[sums_.counts[0] % kRecentRows] = sums_;
  for (size_t kept = 0; kept < (row.label == TotalLabel::kNone ? 2 : 1); ++kept) {
    ++sums_.counts[kept];
    for (size_t i = 0; i < row.figures.size(); ++i) {
      for (const size_t marks : {0, 1}) {
        sums_.columns[i][kept][marks] += row.figures[i].values[marks];
      }
    }
  }
}

bool TotalFinder::Add(LineRun line, int64_t number, Fields fields, bool is_marked) {
  // A total needs a second column to stand in, unless the workbook marks it.
  if (shape_.kinds.size() < 2 && !is_marked && number_columns_.empty()) return false;
  ++line_count_;
  Row& row = row_;
  Read(fields, row);
  row.total.line = line;
  row.total.number = number;
  const bool has_figures = std::ranges::any_of(row.figures, &Figure::digits);
  if (!has_figures && !is_marked && row.label < TotalLabel::kPlain) {
    // It may be a heading.
    if (shape_.CountFilled(fields) == 1) StartSection();
    return false;
  }
  for (size_t i = 0; last_ && row_count_ > 1 && i < spreads_.size(); ++i) {
    const double value = last_->figures[i].values[0];
    Spread& spread = spreads_[i];
    spread = {spread.sum + value, std::max(spread.largest, std::abs(value)),
              spread.count + (value != 0 ? 1 : 0), spread.has_negatives || value < 0};
  }
  unlabelled_count_ += row.lacks_labels ? 1 : 0;
  if (row.label != TotalLabel::kNone) TryWaiting();
  const bool is_proven = TotalsRowsAbove(row) || is_marked;
  is_last_counted_ = !is_proven;
  if (is_proven) {
    proven_.push_back(row.total);
    StartSection();
  } else {
    if (row.label >= TotalLabel::kStarts) {
      labelled_.emplace_back(row.total, row.label, sums_.counts[0]);
    }
    Count(row);
    if (row.label != TotalLabel::kNone || row_count_ == 0) waiting_.emplace_back(row, sums_);
    if (waiting_.size() > kMaxWaiting) waiting_.erase(waiting_.begin() + 1);
  }
  if (first_rows_.size() < kMaxHeldRows) first_rows_.push_back(row);
  if (row_count_++ == 0) first_ = row;
  last_ = row;
  return is_proven || row.label == TotalLabel::kPlain;
}

void TotalFinder::EndRun() {
  TryWaiting();
  if (first_ && !waiting_.empty() && waiting_[0].first.total == first_->total &&
      Totals(*first_, waiting_[0].second, sums_, Run::kAllOthers)) {
    proven_.push_back(first_->total);
    waiting_.erase(waiting_.begin());
  }
  if (last_ && std::exchange(is_last_counted_, false)) {
    const Sums& before = recent_[(sums_.counts[0] - 1) % kRecentRows];
    // "Total sales" under sales that are all smaller is no firm's name, whatever their sum.
    const auto outgrows = [&](size_t i) {
      const double largest = std::max(spreads_[i].largest, first_.value().figures[i].values[0]);
      return row_count_ > 1 && largest > 0 && last_.value().figures[i].values[0] > largest;
    };
    bool is_total = Totals(*last_, start_, before, Run::kAllOthers);
    for (size_t i = 0; i < spreads_.size() && last_->label == TotalLabel::kStarts; ++i) {
      is_total |= outgrows(i);
    }
    if (is_total) proven_.push_back(last_->total);
    if (last_->label >= TotalLabel::kWord) FindUnmarkedSubtotals();
  }
  StartSection();
}

// A compact pivot table heads each run with its sum, under a label like any other.
void TotalFinder::FindUnmarkedSubtotals() {
  if (std::ssize(first_rows_) != row_count_) return;
  const auto rows = std::span(first_rows_).first(first_rows_.size() - 1);
  for (size_t column = 0; column < number_columns_.size(); ++column) {
    const auto value_of = [&](const Row& row) { return row.figures[column].values[0]; };
    const auto are_equal = [](double one, double other) {
      return std::abs(one - other) <= std::abs(one) * 1e-9;
    };
    std::vector<Total> found;
    double total = 0;
    size_t next = 0;
    for (bool is_closed = true; is_closed && next < rows.size();) {
      const Row& head = rows[next++];
      double sum = 0;
      for (is_closed = false; !is_closed && next < rows.size();) {
        is_closed = are_equal(value_of(head), sum += value_of(rows[next++]));
      }
      found.push_back(head.total);
      total = is_closed ? total + sum : NAN;
    }
    if (found.empty() || !are_equal(value_of(first_rows_.back()), total)) continue;
    proven_.insert(proven_.end(), found.begin(), found.end());
    return proven_.push_back(first_rows_.back().total);
  }
}

absl::Status TotalFinder::CheckSize() const {
  if (proven_.size() + labelled_.size() <= OddLines::kMaxTotals) return absl::OkStatus();
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("more than ", OddLines::kMaxTotals,
                              " rows look like totals; leave them out with a filter, and say"),
                 {{"total_row", "keep"}});
}

std::vector<TotalFinder::Total> TotalFinder::Totals() const {
  std::vector<Total> all = proven_;
  for (const auto& [total, label, count] : labelled_) {
    if (label == TotalLabel::kPlain || !proven_.empty()) all.push_back(total);
  }
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

bool TotalFinder::MayTotalMore(const Row& row) const {
  constexpr int kMinCompared = 8;
  if (row.label >= TotalLabel::kWord || row.means_total ||
      line_count_ < int64_t{2} * kMinCompared || (row.lacks_labels && unlabelled_count_ == 1)) {
    return true;
  }
  for (size_t i = 0; i < spreads_.size(); ++i) {
    const Spread& rest = spreads_[i];
    const double value = row.figures[i].values[0];
    const bool has_digits = row.figures[i].significant_digits >= 3 || row.figures[i].digits >= 4;
    if (has_digits && (rest.count >= kMinCompared || row_count_ < int64_t{2} * kMinCompared) &&
        (rest.has_negatives ? std::abs(value) > 2 * rest.largest : value >= rest.sum)) {
      return true;
    }
  }
  return false;
}

}  // namespace tablecheck
