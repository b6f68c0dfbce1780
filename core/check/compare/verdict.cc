#include "core/check/compare/verdict.h"

#include <algorithm>

#include <numeric>
#include "absl/strings/str_cat.h"
#include "core/check/explain/value_causes.h"
#include "core/engine/functions/casts.h"
#include "core/engine/numbers.h"
#include "core/values/bounds.h"
#include "core/wire/proto_cells.h"

namespace tablecheck::query {
namespace {

using Discrepancy = v1::QueryDiscrepancy;

void WriteCell(Cell cell, google::protobuf::Value& out) {
  const std::string text = cell.is_null() ? "" : ValidText(PrintCell(cell));
  if (cell.kind() == Cell::Kind::kText ||
      (cell.kind() != Cell::Kind::kNull && cell.kind() != Cell::Kind::kBoolean &&
       (text.find_first_not_of("-0123456789") != std::string::npos || !MakeStrict(cell)))) {
    return out.set_string_value(text);
  }
  ToProto(cell, out);
}

constexpr int kMaxTolerancePlaces = 9;

bool IsFloatError(const Discrepancy& discrepancy) {
  return std::ranges::count(discrepancy.likely_causes(), v1::AuditDiscrepancy::CAUSE_FLOAT_ERROR) >
         0;
}

Closeness WithTolerance(Closeness closeness, int places) {
  closeness.tolerance = Decimal(1, places);
  return closeness;
}

class Writer {
 public:
  Writer(const Comparer& comparer, Verdict& verdict)
      : comparer_(comparer),
        question_(comparer.question()),
        claim_(comparer.claim()),
        columns_(comparer.columns()),
        all_columns_(columns_.size()),
        key_columns_(comparer.keys()),
        charge_(comparer.job().budget()),
        reply_(verdict.reply),
        findings_(verdict.findings) {
    std::iota(all_columns_.begin(), all_columns_.end(), 0);
  }

  absl::Status Write(const Differences& found) && {
    const Claim& claim = claim_;
    for (const auto* names : {&claim.missing_columns, &claim.unexpected_columns}) {
      for (const std::string& name : *names) {
        Discrepancy* const out = Add(Discrepancy::REASON_COLUMN_MISMATCH, {.is_explained = true});
        if (out == nullptr) continue;
        out->set_column(ValidText(name));
        *(names == &claim.missing_columns ? out->mutable_computed() : out->mutable_claimed()) =
            ValidText(name);
      }
    }
    auto changed = found.changed.begin();
    const auto write_changes_before = [&](uint32_t end) {
      for (; changed != found.changed.end() && changed->first < end && !is_full(); ++changed) {
        TC_RETURN_IF_ERROR(WriteChanges(changed->first, changed->second));
      }
      return absl::OkStatus();
    };
    for (const uint32_t row : found.unexpected) {
      TC_RETURN_IF_ERROR(write_changes_before(row));
      TC_RETURN_IF_ERROR(WriteClaimedRow(Discrepancy::REASON_UNEXPECTED_ROW, row));
    }
    TC_RETURN_IF_ERROR(write_changes_before(kNone));
    TC_ASSIGN_OR_RETURN(const int64_t unlisted_count,
                        comparer_.CountWrongCells({changed, found.changed.end()}));
    reply_.set_discrepancy_count(reply_.discrepancy_count() + unlisted_count);
    for (const uint32_t row : found.misplaced) {
      TC_RETURN_IF_ERROR(WriteClaimedRow(Discrepancy::REASON_ORDER_MISMATCH, row));
    }
    for (const uint32_t row : found.missing) TC_RETURN_IF_ERROR(WriteMissing(row));
    return absl::OkStatus();
  }

 private:
  bool is_full() const { return reply_.discrepancies_size() == question_.max_discrepancies; }

  int64_t ShownNumberOf(uint32_t claim) const {
    return static_cast<int64_t>(claim_.row_numbers.Of(claim)) + 1;
  }

  // Null once the list is full.
  Discrepancy* Add(Discrepancy::Reason reason, const Finding& finding) {
    reply_.set_discrepancy_count(reply_.discrepancy_count() + 1);
    if (is_full()) return nullptr;
    findings_.push_back(finding);
    if (finding.column) findings_.back().position = claim_.positions[*finding.column];
    Discrepancy* const discrepancy = reply_.add_discrepancies();
    if (finding.claim != kNone && !claim_.sheet.empty()) {
      discrepancy->set_claimed_cell(claim_.CellAt(finding.claim, finding.column));
    }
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
      const Column& column = columns_[i].computed();
      const Vector& values = column.written;
      const std::string text = values.is_null(row) ? "Total" : TextOf(values, row);
      Cell cell = values.type == Type::kNumber ? Cell::Numeral(text) : Cell::Text(text);
      if (values.type == Type::kBoolean) cell = Cell::Boolean(text == "true");
      if (values.is_null(row)) {
        cell = column.is_total.empty() || column.is_total[row] == 0 ? Cell() : Cell::Text(text);
      }
      WriteCell(cell, *out.add_values());
    }
  }

  absl::Status WriteClaimedRow(Discrepancy::Reason reason, uint32_t row) {
    Discrepancy* const out = Add(reason, {row});
    if (out == nullptr) return absl::OkStatus();
    out->set_claimed_row(ShownNumberOf(row));
    TextStore store;
    for (const ColumnPair& column : columns_) {
      WriteCell(WrittenCell(column.claimed(), row, question_.reading.zone, store),
                *out->mutable_row()->add_values());
    }
    return ChargeFor(*out);
  }

  absl::Status WriteMissing(uint32_t row) {
    Discrepancy* const out = Add(Discrepancy::REASON_MISSING_ROW, {kNone, row});
    if (out == nullptr) return absl::OkStatus();
    if (!question_.same_columns && std::ranges::any_of(columns_, [&](const ColumnPair& column) {
          const Column& own = column.computed();
          return own.is_key && own.written.is_null(row) &&
                 (own.is_total.empty() || own.is_total[row] == 0);
        })) {
      out->add_likely_causes(v1::AuditDiscrepancy::CAUSE_NULL_GROUP_DROPPED);
    }
    WriteComputed(all_columns_, row, *out->mutable_row());
    return ChargeFor(*out);
  }

  absl::Status WriteChanges(uint32_t claim, uint32_t row) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const ColumnPair& column = columns_[i];
      Discrepancy* const out = column.Holds(claim, row)
                                   ? nullptr
                                   : Add(Discrepancy::REASON_VALUE_MISMATCH, {claim, row, i});
      if (out == nullptr) continue;
      out->set_claimed_row(ShownNumberOf(claim));
      out->set_column(ValidText(column.computed().name));
      if (!key_columns_.empty()) WriteComputed(key_columns_, row, *out->mutable_key());
      TextStore store;
      if (const Cell cell = WrittenCell(column.claimed(), claim, question_.reading.zone, store);
          !cell.is_null()) {
        out->set_claimed(ValidText(PrintCell(cell)));
      }
      if (const Vector& values = column.computed().written; !values.is_null(row)) {
        out->set_computed(TextOf(values, row));
      }
      if (column.NumberAt(row)) {
        WriteNumbers(column.ClaimedNumberAt(claim), NumberAt(column.equated().computed, row), *out);
      }
      TC_RETURN_IF_ERROR(ChargeFor(*out));
    }
    return absl::OkStatus();
  }

  void WriteNumbers(const std::optional<ClaimedNumber>& claimed, const Fraction& number,
                    Discrepancy& out) {
    out.clear_computed();
    if (number.is_exact()) out.set_computed(number.ToString());
    out.set_computed_decimal(ToDecimalText(number));
    if (!claimed || !claimed->value || !claimed->value->is_exact()) return;
    // Between bounds, the value that is nearest to the claim.
    const Fraction computed = std::clamp(*claimed->value, LowOf(number), HighOf(number));
    if (claimed->value == computed) return;
    if (number.is_exact()) {
      out.set_difference(Rational(claimed->value->ToRational() - computed.ToRational()).get_str());
    }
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

  const Comparer& comparer_;
  const Question& question_;
  const Claim& claim_;
  const std::vector<ColumnPair>& columns_;
  std::vector<size_t> all_columns_;
  const std::vector<size_t>& key_columns_;
  Charge charge_;
  v1::CheckQueryResponse& reply_;
  std::vector<Finding>& findings_;
};

absl::Status FindRepeatedKeys(const Comparer& comparer, Verdict& verdict) {
  if (comparer.keys().empty()) return absl::OkStatus();
  std::vector<Finding*> unexpected;
  for (int i = 0; Finding& finding : verdict.findings) {
    if (verdict.reply.discrepancies(i++).reason() == Discrepancy::REASON_UNEXPECTED_ROW) {
      unexpected.push_back(&finding);
    }
  }
  if (unexpected.empty()) return absl::OkStatus();
  std::vector<uint32_t> claims;
  claims.reserve(unexpected.size());
  for (const Finding* finding : unexpected) claims.push_back(finding->claim);
  TC_ASSIGN_OR_RETURN(const Matching matching, comparer.MatchKeys(claims));
  std::set<std::string> seen;
  for (Finding* finding : unexpected) {
    std::string key;
    for (const size_t column : comparer.keys()) {
      const ColumnPair& pair = comparer.columns()[column];
      const ColumnValues& claimed = pair.equated().claimed;
      const Vector& values =
          claimed.oddity(finding->claim) == kNoOddity ? claimed.values : pair.claimed().written;
      const std::string text =
          values.is_null(finding->claim) ? "" : "'" + TextOf(values, finding->claim);
      absl::StrAppend(&key, text.size(), text);
    }
    finding->repeats_key = !seen.insert(key).second || matching.row_of[finding->claim] != kNone;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Verdict> Verdict::Of(const Comparer& comparer, const Differences& differences) {
  Verdict verdict{.rows_matched = comparer.answer().rows_matched};
  v1::CheckQueryResponse& reply = verdict.reply;
  const Claim& claim = comparer.claim();
  for (const Column& column : claim.columns) reply.add_columns(ValidText(column.name));
  for (const size_t key : comparer.keys()) {
    reply.add_key_columns(reply.columns(static_cast<int>(key)));
  }
  TC_RETURN_IF_ERROR(Writer(comparer, verdict).Write(differences));
  if (comparer.question().counts_rows) TC_RETURN_IF_ERROR(FindRepeatedKeys(comparer, verdict));
  verdict.Conclude(static_cast<int64_t>(comparer.answer().result.count),
                   static_cast<int64_t>(claim.row_count));
  return verdict;
}

void Verdict::Conclude(int64_t row_count, int64_t claim_count) {
  reply.set_valid(reply.discrepancy_count() == 0);
  reply.set_result_rows(row_count);
  reply.set_cells_checked(claim_count * reply.columns_size());
}

absl::Status Verdict::JudgeCells(const Comparer& comparer, const Differences& differences,
                                 Selection empty_tags) {
  const Claim& claim = comparer.claim();
  for (const uint32_t tag : empty_tags) cells[tag] = {.holds = true, .computed = Fraction()};
  std::vector<uint32_t> rows(claim.row_count, kNone);
  if (!comparer.keys().empty()) {
    TC_ASSIGN_OR_RETURN(const Matching matching, comparer.MatchKeys(RowRange(0, rows.size())));
    std::ranges::copy(matching.row_of.all(), rows.begin());
  } else if (rows.size() == 1 && comparer.answer().result.rows.row_count == 1) {
    rows[0] = 0;
  }
  std::vector<bool> is_changed(rows.size());
  for (const auto& [changed, row] : differences.changed) {
    rows[changed] = row;
    is_changed[changed] = true;
  }
  for (uint32_t i = 0; i < rows.size(); ++i) {
    const bool has_row = !std::ranges::binary_search(differences.unexpected, i);
    for (size_t column = 0; column < claim.columns.size(); ++column) {
      const std::optional<uint32_t> tag = claim.laid_out_rows[i].entries[column].tag;
      if (!tag) continue;
      const ColumnPair& pair = comparer.columns()[column];
      const bool fits = has_row && rows[i] != kNone && pair.Holds(i, rows[i]);
      // Of several rows that share a key, this need not be the one that makes the claim hold.
      cells[*tag] = {.holds = is_changed[i] ? fits : has_row,
                     .has_row = has_row,
                     .computed = fits || is_changed[i] ? pair.NumberAt(rows[i]) : Value()};
    }
  }
  for (int i = 0; const Finding& finding : findings) {
    const int discrepancy = i++;
    if (!finding.column) continue;
    const auto tag = claim.laid_out_rows[finding.claim].entries[*finding.column].tag;
    if (tag) cells[*tag].discrepancy = discrepancy;
  }
  return absl::OkStatus();
}

bool Verdict::AgreesWith(const Verdict& other) const {
  const auto outcome = [](const auto& cell) { return std::pair(cell.first, cell.second.holds); };
  return reply.valid() == other.reply.valid() &&
         std::ranges::equal(cells, other.cells, {}, outcome, outcome);
}

void Verdict::MeasureFloatErrors(const Comparer& comparer) {
  if (std::ranges::none_of(reply.discrepancies(), IsFloatError)) return;
  for (int places = kMaxTolerancePlaces; places > 0; --places) {
    const Comparer wider = comparer.With(WithTolerance(comparer.question().closeness, places));
    for (int i = 0; Finding& each : findings) {
      if (IsFloatError(reply.discrepancies(i++)) && each.tolerance_places == 0 &&
          wider.columns()[each.column.value()].Holds(each.claim, each.row)) {
        each.tolerance_places = places;
      }
    }
  }
}

void Verdict::OfferTolerance(const Question& question,
                             absl::FunctionRef<bool(const Closeness&)> holds) {
  // With none listed there is no sign of floats, and two whole tables are dear to compare again.
  if (findings.empty() && question.is_plain_diff()) return;
  int places = kMaxTolerancePlaces;
  for (const Finding& each : findings) places = std::min(places, each.tolerance_places);
  if (places > 0 && holds(WithTolerance(question.closeness, places))) {
    reply.set_sufficient_tolerance(absl::StrCat("1e-", places));
  }
}

void Verdict::OfferTolerance(const Comparer& comparer) {
  MeasureFloatErrors(comparer);
  OfferTolerance(comparer.question(), [&](const Closeness& wider) {
    return comparer.With(wider).Holds().value_or(false);
  });
}

}  // namespace tablecheck::query
