// The likely causes of a discrepancy, in words.
#pragma once

#include <string>

#include "tablecheck/v1/audit.pb.h"

namespace tablecheck::cli {

struct Advice {
  std::string mistake;  // Completes "Consistent with ...".
  std::string fix;
};

Advice AdviceFor(int cause, const v1::AuditDiscrepancy& discrepancy,
                 const v1::AuditQuestion& question);

}  // namespace tablecheck::cli
