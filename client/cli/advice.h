// The likely causes of a discrepancy, in words.
#pragma once

#include <string>

#include "tablecheck/v1/query.pb.h"

namespace tablecheck::cli {

// Such as "1 row" or "1,000 rows".
std::string Counted(int64_t count, std::string_view one, std::string_view many);

struct Advice {
  std::string mistake;  // Completes "Consistent with ...".
  std::string fix;
};

Advice AdviceFor(int cause, const v1::QueryDiscrepancy& discrepancy,
                 const v1::QueryQuestion& question);

// What the command calls a question's field.
std::string FlagOf(std::string_view field);
std::string NoteWithFlags(std::string note);

}  // namespace tablecheck::cli
