// The caller's options that turn cells into values.
#pragma once

#include <string>
#include <vector>

#include "core/values/column_spelling.h"
#include "core/values/moments.h"
#include "core/values/spellings.h"

namespace tablecheck {

struct Reading {
  bool tidies_text() const { return has_tidy_text.value_or(readings.Takes(Doubt::kUntidyText)); }

  std::vector<std::string> null_tokens;
  std::vector<std::string> no_null_tokens;
  std::optional<bool> has_tidy_text;
  Readings readings;
  Spelling spelling;
  Zone zone;
};

}  // namespace tablecheck
