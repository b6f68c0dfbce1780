// Counts every discrepancy, and lists and explains the first ones.
#pragma once

#include <cstdint>

#include "core/audit/question.h"
#include "core/audit/tally.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck::audit {

class Findings {
 public:
  // All three must outlive it.
  Findings(const Question& question, const Tally& tally, v1::AuditTableResponse& reply)
      : question_(question), tally_(tally), reply_(reply) {}

  // Adds a discrepancy unless the claim holds.
  void CompareValue(uint32_t group, size_t aggregate_index, const Claimed& claimed);

  // For the reasons that concern a whole group.
  void AddGroup(v1::AuditDiscrepancy::Reason reason, Key key);

  size_t memory_bytes() const { return memory_bytes_; }

 private:
  // Null once the list is full.
  v1::AuditDiscrepancy* Add(v1::AuditDiscrepancy::Reason reason, Key key);

  const Question& question_;
  const Tally& tally_;
  v1::AuditTableResponse& reply_;
  size_t memory_bytes_ = 0;
};

}  // namespace tablecheck::audit
