// A block's rows or columns as machine numbers, in which to look for its arithmetic.
#pragma once

#include <cmath>
#include <vector>

#include "core/report/read/report.h"

namespace tablecheck::report {

// How many more steps a search may take.
class Effort {
 public:
  explicit Effort(double steps) : left_(steps) {}

  bool Spend(double steps) {
    Work::PollSometimes();
    return (left_ -= steps) > 0;
  }
  bool is_spent() const { return left_ <= 0; }
  double left() const { return left_; }

 private:
  double left_;
};

// A figure, as near as a machine number has it.
struct Rough {
  static Rough Of(const Figure& figure);

  bool is_there() const { return !std::isnan(value); }

  double value = NAN;
  double reach = 0;  // How far the number that it was rounded from may be.
};

struct Lines {
  Lines(const Report& its_report, const Block& its_block, size_t its_axis);

  // `place` is a line of the other axis.
  const Rough& At(size_t line, size_t place) const { return roughs[line * width + place]; }
  FigureId IdAt(size_t line, size_t place) const { return block.At(axis, line, place); }
  const Line& line(size_t index) const { return block.axes[axis].lines[index]; }
  const Line& across(size_t place) const { return block.axes[1 - axis].lines[place]; }
  // Whether something stands there that may be any number.
  bool IsUnknown(size_t line, size_t place) const { return is_unknown[line * width + place]; }
  std::string NameOf(size_t index) const;

  const Report& report;
  const Block& block;
  size_t axis;
  size_t count;
  size_t width;
  std::vector<Rough> roughs;
  std::vector<bool> is_unknown;
  std::vector<bool> is_percent;  // For each line, by its signs or by its labels.
};

}  // namespace tablecheck::report
