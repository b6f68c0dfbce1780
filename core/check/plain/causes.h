// Says why a value is wrong, by making each known mistake and seeing whether it gives the claim.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/check/claim/claimed_number.h"
#include "core/check/explain/first_rows.h"
#include "core/engine/aggregation.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck {

// `plan` with the other aggregates that causes are sought among.
Plan WithEvidence(Plan plan);

// Such as `count(DISTINCT "Unit Price")`.
std::string SpellAggregate(const Plan& plan, Measure measure);

// What is known of one aggregate in one group.
struct Evidence {
  const Plan& plan;  // From WithEvidence.
  const Aggregation& aggregation;
  uint32_t group = 0;
  Measure measure;
  bool has_numbers = false;  // Whether all of the column could be added up, asked for or not.
  bool has_single_floats = false;
  std::optional<Value> unfiltered;
  std::optional<FirstRowsWatch::Match> first_rows;
};

bool IsFloatError(const Evidence& evidence, const Claimed& claimed);

// Adds the likely causes of a claim that does not hold.
void Explain(const Evidence& evidence, const Claimed& claimed, const Closeness& closeness,
             v1::AuditDiscrepancy& discrepancy);
// Those that need no evidence.
void ExplainByValue(const Claimed& claimed, const Value& computed, const Closeness& closeness,
                    v1::AuditDiscrepancy& discrepancy);

}  // namespace tablecheck
