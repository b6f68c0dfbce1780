// One check of a query's claim. Inline tables, streams and files are only different ways to its
// inputs.
#pragma once

#include "absl/status/statusor.h"
#include "core/check/ask/question.h"
#include "core/tables/inputs.h"
#include "tablecheck/v1/query.pb.h"

namespace tablecheck::query {

inline constexpr std::string_view kAllLettersNote =
    "The claim holds where letters outside ASCII have a case, as they do in most databases "
    "but not in locale C.";

// What an audit needs to know besides the reply.
struct AuditFacts {
  int64_t rows_matched = 0;
  std::vector<int64_t>
      repeated_keys;  // The places of listed unexpected rows whose keys are in the result.
};

absl::StatusOr<v1::CheckQueryResponse> Check(const Question& question, const Inputs& inputs,
                                             const Resources& resources,
                                             AuditFacts* facts = nullptr);

}  // namespace tablecheck::query
