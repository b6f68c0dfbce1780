// The aggregates that a series of figures may be.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/report/trace/view.h"

namespace tablecheck::report {

// A number for each row: a column, or a product such as price * (1 - discount).
struct Amount {
  // offset + scale * column - less
  struct Factor {
    const View::Column* column = nullptr;
    double offset = 0;
    double scale = 1;
    const View::Column* less = nullptr;
  };

  // NaN for null.
  double At(uint32_t row) const {
    double product = 1;
    for (const Factor& factor : factors) {
      product *= factor.offset + factor.scale * factor.column->numbers[row] -
                 (factor.less != nullptr ? factor.less->numbers[row] : 0);
    }
    return product;
  }

  std::vector<Factor> factors;
  std::string sql;
  std::string words;
  std::set<size_t> members;
  bool has_nulls = false;
  double cost = 0;
};

struct Aggregate {
  enum class Function : uint8_t {
    kRows,
    kSum,
    kAverage,
    kMinimum,  // From here on, the value for some rows is no function of sums over their parts.
    kMaximum,
    kMedian,
    kDeviation,
    kDistinct,  // These two are of a column, and the rest of an amount.
    kValues,
  };

  Function function = Function::kRows;
  size_t of = 0;
};

struct Measure {
  // What a heading may say that it is.
  enum class Family : uint8_t {
    kCount,
    kSum,
    kAverage,
    kDistinct,
    kMaximum,
    kMinimum,
    kMedian,
    kDeviation,
    kRatio,
    kShare
  };

  // Whether a heading names another aggregate, as "Max" does over a minimum.
  bool IsDeniedBy(std::string_view heading) const;

  Family family = Family::kCount;
  Aggregate top;
  std::optional<Aggregate> bottom;  // Over the same group, or for a share, over all the rows.
  std::string sql;                  // For a share, of `top`.
  std::string words;
  std::set<size_t> members;
  std::vector<std::string> name_words;  // Of its column, if it has just one.
  double cost = 0;                      // The log of the odds against it within its family.
  // If a join makes it count rows more than once: the member that they are of.
  std::optional<size_t> repeated;
};

struct Measures {
  static Measures Of(const View& view);

  // The log of the odds against each, for figures with that heading. The likeliest come first.
  std::vector<std::pair<double, const Measure*>> RankedFor(std::string_view heading,
                                                           bool is_percent) const;

  std::vector<Amount> amounts;  // The likeliest first.
  std::vector<Measure> all;
};

}  // namespace tablecheck::report
