// Says why a claim is wrong, by making one mistake at a time and running the query again.
#pragma once

#include <span>
#include <vector>

#include "core/check/compare/findings.h"

namespace tablecheck::query {

// Whether the claim can be compared with this answer, as it was read for another.
bool HasSameTypes(const Answer& one, const Answer& other);

struct MistakeFinder {
  // The search is bounded by counts and not by time, so that a reply is the same on any machine.
  static constexpr size_t kMaxRuns = 256;
  static constexpr int64_t kMaxRows = 50'000'000;
  static constexpr int64_t kMaxPairs = 50'000'000;

  // Adds to the causes of the discrepancies that are listed.
  absl::Status Explain(std::span<const Finding> findings, v1::CheckQueryResponse& reply) const;

  const Question& question;
  const Claim& claim;
  const Answer& answer;
  const std::vector<size_t>& key_columns;
  Answerer& answerer;
  Job& job;
  Notes& notes;
};

}  // namespace tablecheck::query
