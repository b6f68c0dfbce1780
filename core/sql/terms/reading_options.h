// The caller's options that turn cells into values.
#pragma once

#include <string>
#include <vector>

#include "core/values/column_spelling.h"
#include "core/values/moments.h"
#include "core/values/spellings.h"

namespace tablecheck {

struct Reading {
  std::vector<std::string> null_tokens;
  Spelling spelling;
  Zone zone;
};

}  // namespace tablecheck
