// Says why a value is wrong, by making each known mistake and seeing whether it gives the claim.
#pragma once

#include <cstdint>
#include <optional>

#include "core/audit/numbers.h"
#include "core/audit/question.h"
#include "core/audit/tally.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck::audit {

// Whether someone who had `value` could have written `claimed`, to the places it was written with.
bool Reproduces(const Value& value, const Claimed& claimed, std::optional<Rounding> rounding);

// Adds the likely causes of a wrong value for question.aggregates[aggregate_index] in `group`.
void Explain(const Question& question, const Tally& tally, uint32_t group, size_t aggregate_index,
             const Claimed& claimed, v1::AuditDiscrepancy& discrepancy);

}  // namespace tablecheck::audit
