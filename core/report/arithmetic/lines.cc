#include "core/report/arithmetic/lines.h"

#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace tablecheck::report {

Rough Rough::Of(const Figure& figure) {
  if (!figure.is_plain()) return {};
  const double value = figure.number.value->ToRational().get_d();
  const double noise = std::abs(value) * (figure.is_printed_float ? 2e-12 : 1e-14);
  return {value, std::pow(10.0, -*figure.number.places) / 2 + noise};
}

Lines::Lines(const Report& its_report, const Block& its_block, size_t its_axis)
    : report(its_report),
      block(its_block),
      axis(its_axis),
      count(block.axes[axis].lines.size()),
      width(block.axes[1 - axis].lines.size()) {
  static const RE2 percent(R"((?i)%|\b(?:percent(?:age)?|per cent|pct|share)\b)");
  for (size_t i = 0; i < count; ++i) {
    size_t figures = 0;
    size_t signs = 0;
    for (size_t place = 0; place < width; ++place) {
      const FigureId id = IdAt(i, place);
      roughs.push_back(id == kNoFigure ? Rough() : Rough::Of(report.figures[id]));
      is_unknown.push_back(
          id != kNoFigure
              ? !roughs.back().is_there()
              : block.withheld.contains(axis == kRows ? std::pair(i, place) : std::pair(place, i)));
      figures += id != kNoFigure ? 1 : 0;
      signs += id != kNoFigure && report.figures[id].is_percent ? 1 : 0;
    }
    is_percent.push_back(2 * signs > figures || RE2::PartialMatch(line(i).Name(), percent));
  }
}

std::string Lines::NameOf(size_t index) const {
  const std::string name = line(index).Name();
  return name.empty() ? absl::StrCat(axis == kRows ? "row " : "column ", line(index).position)
                      : Quote(name);
}

}  // namespace tablecheck::report
