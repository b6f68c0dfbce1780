// Counts every discrepancy, and lists and explains the first ones.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/check/plain/question.h"
#include "core/check/plain/tally.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck::audit {

class Findings {
 public:
  // All must outlive it.
  Findings(const Question& question, const Tally& tally, Budget& budget,
           v1::AuditTableResponse& reply)
      : question_(question), tally_(tally), charge_(budget), reply_(reply) {}

  // Adds a discrepancy unless the claim holds.
  absl::Status CompareValue(uint32_t group, size_t measure_index, const Claimed& claimed,
                            const Value& computed);

  // For the reasons that concern a whole group. If it is one of the table's, its key is read only
  // while there is room to list it.
  absl::Status AddGroup(v1::AuditDiscrepancy::Reason reason, uint32_t group);
  absl::Status AddGroup(v1::AuditDiscrepancy::Reason reason, std::span<const Key> key,
                        bool is_filtered_out);

  bool is_full() const { return reply_.discrepancies_size() == question_.max_discrepancies; }
  // Whether a tally that explains would have more to say.
  bool wants_causes() const { return wants_causes_; }

  void Finish();

 private:
  bool is_last_pass() const { return tally_.explains() || question_.exchange != nullptr; }
  // Null once the list is full.
  v1::AuditDiscrepancy* Add(v1::AuditDiscrepancy::Reason reason, std::span<const Key> key);
  absl::Status ChargeFor(const v1::AuditDiscrepancy& discrepancy);
  void WidenTolerance(uint32_t group, size_t measure_index, const Claimed& claimed,
                      const Value& computed);

  const Question& question_;
  const Tally& tally_;
  Charge charge_;
  v1::AuditTableResponse& reply_;
  bool wants_causes_ = false;
  // While every discrepancy is a float error, all hold under a tolerance of 10 to minus this.
  std::optional<int> tolerance_places_ = 9;
};

}  // namespace tablecheck::audit
