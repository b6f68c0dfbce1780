#include "core/check/plain/findings.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/check/explain/value_causes.h"
#include "core/check/plain/causes.h"
#include "core/wire/proto_cells.h"
#include "utf8_validity.h"

namespace tablecheck::audit {
namespace {

using Discrepancy = v1::AuditDiscrepancy;

void WriteKey(const Key& key, google::protobuf::Value& out) {
  Cell cell = key.ToCell();
  const bool is_decimal = cell.kind() == Cell::Kind::kNumeral ||
                          (cell.kind() == Cell::Kind::kNumber && cell.scale() > 0);
  if (key.kind() > Key::Kind::kText || is_decimal || !MakeStrict(cell)) {
    out.set_string_value(key.Print());
  } else if (cell.has_text() && !utf8_range::IsStructurallyValid(cell.text())) {
    out.set_string_value(Printable(cell.text()));  // From a binary column.
  } else {
    ToProto(cell, out);
  }
}

}  // namespace

Discrepancy* Findings::Add(Discrepancy::Reason reason, std::span<const Key> key) {
  reply_.set_discrepancy_count(reply_.discrepancy_count() + 1);
  if (reason != Discrepancy::REASON_VALUE_MISMATCH) tolerance_places_.reset();
  if (is_full()) return nullptr;
  Discrepancy* discrepancy = reply_.add_discrepancies();
  discrepancy->set_reason(reason);
  for (const Key& part : key) WriteKey(part, *discrepancy->mutable_group_key()->add_values());
  return discrepancy;
}

// Once here, and once more when the reply is written out.
absl::Status Findings::ChargeFor(const Discrepancy& discrepancy) {
  return charge_.Add(2 * discrepancy.ByteSizeLong());
}

void Findings::WidenTolerance(uint32_t group, size_t measure_index, const Claimed& claimed,
                              const Value& computed) {
  if (!tolerance_places_) return;
  const auto holds_at = [&](int places) {
    Closeness wider = question_.closeness;
    wider.tolerance = Decimal(1, places);
    return claimed.Holds(computed, wider);
  };
  // Past the list, an error this small is not worth the full test.
  constexpr int kSurePlaces = 13;
  if (is_full() && !reply_.discrepancies().empty() && holds_at(kSurePlaces)) return;
  if (tally_.explains() ? !IsFloatError(tally_.EvidenceFor(group, measure_index), claimed)
                        : !Slip(claimed, computed, question_.closeness).IsWithinDoubleError()) {
    return tolerance_places_.reset();
  }
  int& places = *tolerance_places_;
  while (places > 0 && !holds_at(places)) --places;
  if (places == 0) tolerance_places_.reset();
}

absl::Status Findings::CompareValue(uint32_t group, size_t measure_index, const Claimed& claimed,
                                    const Value& computed) {
  if (claimed.Holds(computed, question_.closeness)) return absl::OkStatus();
  wants_causes_ = true;
  if (is_last_pass()) WidenTolerance(group, measure_index, claimed, computed);
  Discrepancy* discrepancy =
      Add(Discrepancy::REASON_VALUE_MISMATCH,
          is_full() ? std::vector<Key>() : tally_.matched().groups().row(group));
  if (discrepancy == nullptr) return absl::OkStatus();
  discrepancy->set_aggregate(SpellAggregate(question_.plan, question_.measures[measure_index]));
  if (claimed.value) discrepancy->set_claimed(claimed.text);
  if (computed) {
    const Rational exact = computed->ToRational();
    discrepancy->set_computed(exact.get_str());
    discrepancy->set_computed_decimal(ToDecimalText(exact));
    if (claimed.value) {
      discrepancy->set_difference(Rational(claimed.value->ToRational() - exact).get_str());
    }
  }
  if (tally_.explains()) {
    Explain(tally_.EvidenceFor(group, measure_index), claimed, question_.closeness, *discrepancy);
  } else if (is_last_pass()) {
    ExplainByValue(claimed, computed, question_.closeness, *discrepancy);
  }
  return ChargeFor(*discrepancy);
}

absl::Status Findings::AddGroup(Discrepancy::Reason reason, uint32_t group) {
  return AddGroup(reason, is_full() ? std::vector<Key>() : tally_.matched().groups().row(group),
                  /*is_filtered_out=*/false);
}

absl::Status Findings::AddGroup(Discrepancy::Reason reason, std::span<const Key> key,
                                bool is_filtered_out) {
  Discrepancy* discrepancy = Add(reason, key);
  if (discrepancy == nullptr) return absl::OkStatus();
  if (reason == Discrepancy::REASON_MISSING_GROUP && std::ranges::any_of(key, &Key::is_null)) {
    discrepancy->add_likely_causes(Discrepancy::CAUSE_NULL_GROUP_DROPPED);
  }
  if (reason == Discrepancy::REASON_UNEXPECTED_GROUP) {
    wants_causes_ |= question_.filter.has_value();
    if (is_filtered_out) discrepancy->add_likely_causes(Discrepancy::CAUSE_FILTER_IGNORED);
  }
  return ChargeFor(*discrepancy);
}

void Findings::Finish() {
  reply_.set_valid(reply_.discrepancy_count() == 0);
  if (!reply_.valid() && is_last_pass() && tolerance_places_) {
    reply_.set_sufficient_tolerance(absl::StrCat("1e-", *tolerance_places_));
  }
}

}  // namespace tablecheck::audit
