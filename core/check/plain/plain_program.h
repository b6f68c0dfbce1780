// A plain question's columns and filter, for the types of one file.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/sql/syntax/tree.h"
#include "core/sql/terms/binding.h"
#include "core/sql/terms/compiler.h"

namespace tablecheck::audit {

struct PlainProgram {
  // `spellings` and `reading` must outlive it.
  PlainProgram(std::span<const std::string> names, std::span<const Type> types,
               std::span<const Spelling> spellings, const Reading& reading);

  absl::StatusOr<Term> BindFilter(const Expression& filter);

  Binding binding;  // Its notes are of the filter alone.
  std::vector<Term> stored;
  Compiler compiler;
  // For each column.
  std::vector<Step> values;  // With the null tokens applied.
  std::vector<Step> numbers;
};

}  // namespace tablecheck::audit
