#include "core/check/compare/findings.h"

#include <algorithm>

#include "core/check/explain/value_causes.h"
#include "core/engine/functions/casts.h"
#include "core/engine/numbers.h"
#include "core/wire/proto_cells.h"
#include "utf8_validity.h"

namespace tablecheck::query {
namespace {

using Discrepancy = v1::QueryDiscrepancy;

std::string Valid(std::string_view text) {
  return utf8_range::IsStructurallyValid(text) ? std::string(text) : Printable(text);
}

std::string TextOf(const Vector& values, uint32_t row, const Zone& zone) {
  if (values.type == Type::kNumber) return ToDecimalText(NumberAt(values, row).ToRational());
  return Valid(ToTexts(values.Slice(row, 1), std::nullopt, zone).value().Get<Cell>()[0].text());
}

void WriteCell(Cell cell, google::protobuf::Value& out) {
  const std::string text = cell.is_null() ? "" : Valid(PrintCell(cell));
  if (cell.kind() == Cell::Kind::kText ||
      (cell.kind() != Cell::Kind::kNull && cell.kind() != Cell::Kind::kBoolean &&
       (text.find_first_not_of("-0123456789") != std::string::npos || !MakeStrict(cell)))) {
    return out.set_string_value(text);
  }
  ToProto(cell, out);
}

class Writer {
 public:
  Writer(const Question& question, const Comparer& comparer, const std::vector<size_t>& key_columns,
         Job& job, v1::CheckQueryResponse& reply)
      : question_(question),
        columns_(comparer.columns()),
        all_columns_(comparer.all_columns()),
        key_columns_(key_columns),
        charge_(job.budget()),
        reply_(reply) {}

  absl::StatusOr<std::vector<Finding>> Write(const Claim& claim, const Differences& found) && {
    for (const auto* names : {&claim.missing_columns, &claim.unexpected_columns}) {
      for (const std::string& name : *names) {
        Discrepancy* const out = Add(Discrepancy::REASON_COLUMN_MISMATCH);
        if (out == nullptr) continue;
        out->set_column(Valid(name));
        *(names == &claim.missing_columns ? out->mutable_computed() : out->mutable_claimed()) =
            Valid(name);
      }
    }
    auto changed = found.changed.begin();
    const auto write_changes_before = [&](uint32_t end) {
      for (; changed != found.changed.end() && changed->first < end; ++changed) {
        TC_RETURN_IF_ERROR(WriteChanges(changed->first, changed->second));
      }
      return absl::OkStatus();
    };
    for (const uint32_t row : found.unexpected) {
      TC_RETURN_IF_ERROR(write_changes_before(row));
      TC_RETURN_IF_ERROR(WriteClaimedRow(Discrepancy::REASON_UNEXPECTED_ROW, row));
    }
    TC_RETURN_IF_ERROR(write_changes_before(kNone));
    for (const uint32_t row : found.misplaced) {
      TC_RETURN_IF_ERROR(WriteClaimedRow(Discrepancy::REASON_ORDER_MISMATCH, row));
    }
    for (const uint32_t row : found.missing) TC_RETURN_IF_ERROR(WriteMissing(row));
    return std::move(findings_);
  }

 private:
  // Null once the list is full.
  Discrepancy* Add(Discrepancy::Reason reason, std::optional<size_t> column = std::nullopt) {
    reply_.set_discrepancy_count(reply_.discrepancy_count() + 1);
    if (reply_.discrepancies_size() == question_.max_discrepancies) return nullptr;
    findings_.push_back({column, reason == Discrepancy::REASON_COLUMN_MISMATCH});
    Discrepancy* const discrepancy = reply_.add_discrepancies();
    discrepancy->set_reason(reason);
    return discrepancy;
  }

  // Once here, and once more when the reply is written out.
  absl::Status ChargeFor(const Discrepancy& discrepancy) {
    return charge_.Add(2 * discrepancy.ByteSizeLong());
  }

  void WriteComputed(const std::vector<size_t>& columns, uint32_t row,
                     google::protobuf::ListValue& out) const {
    for (const size_t i : columns) {
      const Answer::Column& column = columns_[i].column();
      const Vector& values = column.values;
      const std::string text =
          values.is_null(row) ? "Total" : TextOf(values, row, question_.reading.zone);
      Cell cell = values.type == Type::kNumber ? Cell::Numeral(text) : Cell::Text(text);
      if (values.type == Type::kBoolean) cell = Cell::Boolean(text == "true");
      if (values.is_null(row)) {
        cell = column.is_total.empty() || column.is_total[row] == 0 ? Cell() : Cell::Text(text);
      }
      WriteCell(cell, *out.add_values());
    }
  }

  absl::Status WriteClaimedRow(Discrepancy::Reason reason, uint32_t row) {
    Discrepancy* const out = Add(reason);
    if (out == nullptr) return absl::OkStatus();
    out->set_claimed_row(row + 1);
    TextStore store;
    for (const ColumnPair& column : columns_) {
      WriteCell(column.claimed().cell(row, store), *out->mutable_row()->add_values());
    }
    return ChargeFor(*out);
  }

  absl::Status WriteMissing(uint32_t row) {
    Discrepancy* const out = Add(Discrepancy::REASON_MISSING_ROW);
    if (out == nullptr) return absl::OkStatus();
    WriteComputed(all_columns_, row, *out->mutable_row());
    return ChargeFor(*out);
  }

  absl::Status WriteChanges(uint32_t claim, uint32_t row) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const ColumnPair& column = columns_[i];
      Discrepancy* const out =
          column.Holds(claim, row) ? nullptr : Add(Discrepancy::REASON_VALUE_MISMATCH, i);
      if (out == nullptr) continue;
      out->set_claimed_row(claim + 1);
      out->set_column(Valid(column.column().name));
      if (!key_columns_.empty()) WriteComputed(key_columns_, row, *out->mutable_key());
      TextStore store;
      if (const Cell cell = column.claimed().cell(claim, store); !cell.is_null()) {
        out->set_claimed(Valid(PrintCell(cell)));
      }
      if (!column.column().values.is_null(row)) {
        out->set_computed(TextOf(column.column().values, row, question_.reading.zone));
      }
      if (const Value number = column.NumberAt(row)) {
        WriteNumbers(column.claimed().number(claim), *number, *out);
      }
      TC_RETURN_IF_ERROR(ChargeFor(*out));
    }
    return absl::OkStatus();
  }

  void WriteNumbers(const std::optional<Claimed>& claimed, const Fraction& computed,
                    Discrepancy& out) {
    const Rational exact = computed.ToRational();
    out.set_computed(exact.get_str());
    out.set_computed_decimal(ToDecimalText(exact));
    if (!claimed || !claimed->value || claimed->value == computed) return;
    out.set_difference(Rational(claimed->value->ToRational() - exact).get_str());
    const Slip slip(*claimed, computed, question_.closeness);
    if (slip.is_rounded()) out.add_likely_causes(v1::AuditDiscrepancy::CAUSE_ROUNDED);
    if (slip.IsTruncated()) out.add_likely_causes(v1::AuditDiscrepancy::CAUSE_TRUNCATED);
    const bool is_float_error = slip.IsWithinDoubleError();
    if (is_float_error) out.add_likely_causes(v1::AuditDiscrepancy::CAUSE_FLOAT_ERROR);
    findings_.back().is_explained = is_float_error || (slip.is_rounded() && claimed->places > 0);
    if (slip.IsOverflow(computed.dividend.scale(), computed.divisor.ToRational())) {
      out.add_likely_causes(v1::AuditDiscrepancy::CAUSE_INTEGER_OVERFLOW);
    }
    if (const std::optional<int> power = slip.PowerOfTenApart()) {
      out.add_likely_causes(v1::AuditDiscrepancy::CAUSE_POWER_OF_TEN);
      out.set_power_of_ten(*power);
    }
    if (slip.IsSignFlipped()) out.add_likely_causes(v1::AuditDiscrepancy::CAUSE_SIGN_FLIPPED);
  }

  const Question& question_;
  const std::vector<ColumnPair>& columns_;
  std::vector<size_t> all_columns_;
  const std::vector<size_t>& key_columns_;
  Charge charge_;
  v1::CheckQueryResponse& reply_;
  std::vector<Finding> findings_;
};

}  // namespace

absl::StatusOr<std::vector<Finding>> WriteFindings(const Question& question, const Claim& claim,
                                                   const Comparer& comparer,
                                                   const std::vector<size_t>& key_columns,
                                                   const Differences& differences, Job& job,
                                                   v1::CheckQueryResponse& reply) {
  for (const ColumnPair& column : comparer.columns()) {
    reply.add_columns(Valid(column.column().name));
  }
  for (const size_t key : key_columns) reply.add_key_columns(reply.columns(static_cast<int>(key)));
  return Writer(question, comparer, key_columns, job, reply).Write(claim, differences);
}

}  // namespace tablecheck::query
