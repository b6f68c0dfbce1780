// The likely causes of a discrepancy, in words.
#pragma once

#include <string>

#include "tablecheck/v1/query.pb.h"

namespace tablecheck {

struct Advice {
  std::string mistake;  // Completes "Consistent with ...".
  std::string fix;      // It names an option as `field`.
};

Advice AdviceFor(int cause, const v1::QueryDiscrepancy& discrepancy,
                 const v1::QueryQuestion& question);

}  // namespace tablecheck
