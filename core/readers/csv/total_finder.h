// Knows a total by its arithmetic and its label. It adds in binary floats, since all that it
// decides is whether a row raises a doubt.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/readers/csv/row_shape.h"
#include "core/readers/odd_lines.h"
#include "core/values/totals.h"

namespace tablecheck {

// Give it a table's lines in order.
class TotalFinder {
 public:
  struct Total {
    auto operator<=>(const Total&) const = default;

    LineRun line;
    int64_t number = 0;  // Of the line.
    std::string label;
  };

  // `shape` must outlive it.
  explicit TotalFinder(const RowShape& shape);

  // Says whether the row is taken for a total so far. The workbook may have marked it as one.
  bool Add(LineRun line, int64_t number, Fields fields, bool is_marked);
  // For an empty row, or the table's end.
  void EndRun();
  // After that, in order.
  std::vector<Total> Totals() const;
  absl::Status CheckSize() const;

  // For only some of a table's rows: whether the first, or the last, could total all the rest.
  bool MayStartWithTotal() const { return first_ && MayTotalMore(*first_); }
  bool MayEndInTotal() const { return last_ && MayTotalMore(*last_); }

 private:
  static constexpr size_t kMaxColumns = 24;

  struct Figure {
    std::array<double, 2> values{};  // With a decimal point, and with a decimal comma.
    int digits = 0;
    int significant_digits = 0;
    int places = 0;
  };
  // Of the rows so far that are no proven totals; and of those that also have no such word.
  struct Sums {
    std::array<int64_t, 2> counts{};
    std::vector<std::array<std::array<double, 2>, 2>> columns;
  };
  struct Row {
    Total total;
    TotalLabel label = TotalLabel::kNone;
    bool means_total = false;  // Its label has no other word.
    bool lacks_some_label = false;
    bool lacks_labels = false;
    std::vector<Figure> figures;
  };
  // Of the rows between the first and the last.
  struct Spread {
    double sum = 0;
    double largest = 0;
    int count = 0;
    bool has_negatives = false;
  };
  // How well a row matches a run.
  struct Match {
    int64_t length = 0;
    int matched = 0;
    int filled = 0;
    int digits = 0;
    int significant_digits = 0;
  };
  enum class Run : uint8_t { kSection, kAnyRows, kAllOthers };

  static Figure FigureOf(std::string_view field);
  void Read(Fields fields, Row& row) const;
  static Match Compare(const Row& row, const Sums& from, const Sums& to, size_t kept, size_t marks);
  bool IsConvincing(const Row& row, const Match& match, Run run) const;
  // Whether it totals the rows between those two. `kept` is as for Sums.
  bool Totals(const Row& row, const Sums& from, const Sums& to, Run run, size_t kept) const;
  bool Totals(const Row& row, const Sums& from, const Sums& to, Run run) const {
    return Totals(row, from, to, run, 1) || Totals(row, from, to, run, 0);
  }
  bool TotalsRowsAbove(const Row& row);
  void TryWaiting();
  void StartSection();
  // For when the table's last row is half of the others, which therefore have subtotals.
  void FindUnmarkedSubtotals();
  void Count(const Row& row);
  bool MayTotalMore(const Row& row) const;

  const RowShape& shape_;
  std::vector<size_t> number_columns_;
  Sums sums_;
  Sums start_;
  std::deque<Sums> section_starts_;
  std::vector<Sums> recent_;  // Before each of the last rows, in a ring.
  int64_t line_count_ = 0;
  int64_t row_count_ = 0;  // Of the lines that have figures.
  int64_t unlabelled_count_ = 0;
  std::vector<Spread> spreads_;
  Row row_;
  std::optional<Row> first_;
  std::optional<Row> last_;
  bool is_last_counted_ = false;
  // Rows that may total those below them, each with the sums that followed it.
  std::vector<std::pair<Row, Sums>> waiting_;
  std::vector<Row> first_rows_;
  std::vector<Total> proven_;
  // Those whose sums are off, with their labels, and how many rows were counted before each.
  std::vector<std::tuple<Total, TotalLabel, int64_t>> labelled_;
};

}  // namespace tablecheck
