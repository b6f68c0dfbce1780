// What to call the two sides of a check.
#pragma once

#include <string>

#include "core/check/ask/question.h"
#include "core/tables/inputs.h"

namespace tablecheck::query {

// They are printable, and differ.
struct Sides {
  std::string result = "the result";
  std::string claim = "the claim";
};

Sides SidesOf(const Question& question, const InputFiles& files);

}  // namespace tablecheck::query
