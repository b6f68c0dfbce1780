#include "core/audit/findings.h"

#include <algorithm>

#include "core/audit/causes.h"
#include "core/base/error.h"
#include "core/wire/proto_cells.h"
#include "utf8_validity.h"

namespace tablecheck::audit {
namespace {

using Discrepancy = v1::AuditDiscrepancy;

void WriteKey(Key key, google::protobuf::ListValue& out) {
  for (Cell cell : key) {
    const bool is_decimal = cell.kind() == Cell::Kind::kNumeral ||
                            (cell.kind() == Cell::Kind::kNumber && cell.scale() > 0);
    if (is_decimal || !MakeStrict(cell)) {
      out.add_values()->set_string_value(PrintCell(cell));
    } else if (cell.has_text() && !utf8_range::IsStructurallyValid(cell.text())) {
      out.add_values()->set_string_value(Printable(cell.text()));  // From a binary column.
    } else {
      ToProto(cell, *out.add_values());
    }
  }
}

}  // namespace

Discrepancy* Findings::Add(Discrepancy::Reason reason, Key key) {
  reply_.set_discrepancy_count(reply_.discrepancy_count() + 1);
  if (reply_.discrepancies_size() == question_.max_discrepancies) return nullptr;
  Discrepancy* discrepancy = reply_.add_discrepancies();
  discrepancy->set_reason(reason);
  if (question_.is_grouped()) WriteKey(key, *discrepancy->mutable_group_key());
  // Once here, and once more when the reply is written out.
  memory_bytes_ += 2 * discrepancy->ByteSizeLong();
  return discrepancy;
}

void Findings::CompareValue(uint32_t group, size_t aggregate_index, const Claimed& claimed) {
  const Aggregate& aggregate = question_.aggregates[aggregate_index];
  const Value computed = tally_.matched().Result(group, aggregate.measure);
  if (claimed.Holds(computed, question_.rounding)) return;
  Discrepancy* discrepancy =
      Add(Discrepancy::REASON_VALUE_MISMATCH, tally_.matched().groups().key(group));
  if (discrepancy == nullptr) return;
  const size_t key_bytes = discrepancy->ByteSizeLong();
  discrepancy->set_aggregate(aggregate.Spelling());
  if (claimed.value) discrepancy->set_claimed(claimed.text);
  if (computed) {
    const Rational exact = computed->ToRational();
    discrepancy->set_computed(exact.get_str());
    discrepancy->set_computed_decimal(ToDecimalText(exact));
    if (claimed.value) {
      discrepancy->set_difference(Rational(claimed.value->ToRational() - exact).get_str());
    }
  }
  Explain(question_, tally_, group, aggregate_index, claimed, *discrepancy);
  memory_bytes_ += 2 * (discrepancy->ByteSizeLong() - key_bytes);
}

void Findings::AddGroup(Discrepancy::Reason reason, Key key) {
  Discrepancy* discrepancy = Add(reason, key);
  if (discrepancy == nullptr) return;
  if (reason == Discrepancy::REASON_MISSING_GROUP && std::ranges::any_of(key, &Cell::is_null)) {
    discrepancy->add_likely_causes(Discrepancy::CAUSE_NULL_GROUP_DROPPED);
  }
  if (reason == Discrepancy::REASON_UNEXPECTED_GROUP && tally_.unfiltered() != nullptr &&
      tally_.unfiltered()->groups().Find(key)) {
    discrepancy->add_likely_causes(Discrepancy::CAUSE_FILTER_IGNORED);
  }
}

}  // namespace tablecheck::audit
