// The result's columns that a claim must give: all but those that the question ignores.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/check/ask/answer.h"
#include "core/check/ask/question.h"

namespace tablecheck::query {

struct WantedColumns {
  WantedColumns(const Question& question, const Answer& answer);

  // One must be left, and each that is ignored must be the result's or among `claimed`.
  absl::Status CheckIgnored(const Question& question, const Answer& answer,
                            std::span<const std::string> claimed) const;

  std::vector<std::string> names;
  std::vector<size_t> positions;  // Of each in the answer.
};

}  // namespace tablecheck::query
