// Binds a condition to one file's columns, along with the signs that it may not say what was meant.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/notes.h"
#include "core/sql/column_binder.h"
#include "core/sql/expression.h"

namespace tablecheck {

struct BoundFilter {
  // The note applies if the step is true of any row.
  struct Doubt {
    Step step = 0;
    std::string note;
    Warning warning;
  };

  // A comparison with quoted text.
  struct TextTest {
    const Expression* comparison = nullptr;
    Step matches = 0;  // After the NOTs around it.
    Step values = 0;
    bool is_text = false;  // Whether this file compares it with text, where a typo is no refusal.
  };

  // Every comparison is made in every row, needed or not, so that the order of conditions cannot
  // hide a bad cell.
  Step keeps = 0;
  std::vector<Doubt> doubts;
  std::vector<TextTest> text_tests;
};

// `condition` must outlive the result and the program.
absl::StatusOr<BoundFilter> BindFilter(const Expression& condition, ColumnBinder& columns);

}  // namespace tablecheck
