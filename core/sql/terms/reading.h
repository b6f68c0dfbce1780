// The caller's options that turn cells into values.
#pragma once

#include <string>
#include <vector>

#include "core/values/moments.h"
#include "core/values/spellings.h"

namespace tablecheck {

struct Reading {
  std::vector<std::string> null_tokens;
  NumberFormat number_format;
  Zone zone;
};

}  // namespace tablecheck
