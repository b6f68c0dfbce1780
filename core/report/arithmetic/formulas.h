// What a workbook's formulas say of its figures.
#pragma once

#include <map>
#include <vector>

#include "core/report/arithmetic/relation.h"

namespace tablecheck::report {

struct Formulas {
  // Adds a relation for each that does plain arithmetic on other figures.
  static Formulas Read(const Report& report, Rules& rules);

  // The figures that each figure's formula refers to, whatever it does with them.
  std::map<FigureId, std::vector<FigureId>> references;
  // For a SUM of most of a run of figures: those at its ends that it leaves out.
  std::map<FigureId, std::vector<FigureId>> left_out;
};

}  // namespace tablecheck::report
