#include "core/spread/diff_part.h"

#include "absl/strings/str_cat.h"
#include "core/base/version.h"
#include "core/check/ask/answerer.h"
#include "core/check/parts/refusals.h"
#include "core/check/parts/telling_columns.h"
#include "core/check/summary/key_search.h"
#include "core/spread/arrow_file.h"

namespace tablecheck::spread {

DiffPart::DiffPart(Setup setup)
    : setup_(std::move(setup)),
      resources_{.max_memory_bytes = setup_.max_memory_bytes},
      seal_(absl::StrCat(kVersion, " diff ", setup_.bucket_count, " ",
                         setup_.question.SerializeAsString(), setup_.empty_table,
                         setup_.empty_claim)),
      budget_(setup_.max_memory_bytes) {}

absl::StatusOr<std::unique_ptr<DiffPart>> DiffPart::Start(Setup setup) {
  std::unique_ptr<DiffPart> part(new DiffPart(std::move(setup)));
  TC_RETURN_IF_ERROR(part->Prepare());
  return part;
}

absl::Status DiffPart::Prepare() {
  TC_ASSIGN_OR_RETURN(question_, query::Question::Parse(setup_.question));
  if (!question_.is_plain_diff()) return Refusal(kInvalidValue, "", "the question is no diff");
  // It would drop the last row of any batch that happened to add up.
  if (question_.text.skip_total_rows == true || !question_.own_options.empty()) {
    return Refusal(kInvalidValue, "",
                   "both frames are read alike, and every row counts; filter them first");
  }
  return Compare({setup_.empty_table}, {setup_.empty_claim},
                 [&](const query::Comparer& comparer) -> absl::Status {
                   TC_ASSIGN_OR_RETURN(telling_columns_, query::TellingColumns(comparer));
                   TC_ASSIGN_OR_RETURN(without_rows_, query::Verdict::Of(comparer, {}));
                   merged_.emplace(without_rows_, question_.max_discrepancies, budget_);
                   return absl::OkStatus();
                 });
}

absl::Status DiffPart::Compare(const Rows& rows, const Rows& claims, Visit visit) {
  absl::Status status = Work::Run(resources_, [&]() -> absl::Status {
    Job job(resources_);
    Inputs inputs;
    TC_RETURN_IF_ERROR(inputs.Add(question_.table_names.at(0),
                                  ArrowFile(rows.table, "a batch of the table", question_)));
    TC_RETURN_IF_ERROR(
        inputs.Add(kClaim, ArrowFile(claims.table, "a batch of the claimed table", question_)));
    query::Answerer answerer(question_, inputs, inputs.files(), job, notes_);
    const auto never_flows = [](query::Run& /*run*/, const Node& /*leaf*/) {
      return absl::OkStatus();
    };
    TC_ASSIGN_OR_RETURN(query::Answered own, answerer.Ask(never_flows));
    TC_ASSIGN_OR_RETURN(query::Claim claim, query::Claim::Read(question_, inputs.files().claim,
                                                               own.answer, job, notes_));
    for (const auto& [side, count] :
         {std::pair(&rows, own.answer.result.count), std::pair(&claims, claim.row_count)}) {
      if (!side->numbers.empty() && side->numbers.size() != count) return StateReader::Corrupt();
    }
    own.answer.row_numbers = {rows.numbers};
    claim.row_numbers = {claims.numbers};
    // Typed values have one spelling each, so a part needs to know nothing of the others.
    const std::vector<query::WholeColumn> whole(claim.columns.size());
    TC_ASSIGN_OR_RETURN(
        const query::Comparer comparer,
        query::Comparer::Of(question_, claim, own.answer, job, /*tells_twins=*/false, whole));
    return visit(comparer);
  });
  const std::optional<std::string_view> reason = query::ReasonNotToSplit(status);
  if (!reason) return status;
  return Refusal(kAmbiguousInput, "",
                 absl::StrCat("the tables cannot be compared in parts, since ", *reason));
}

absl::StatusOr<std::vector<uint32_t>> DiffPart::Place(std::string_view table, bool is_claim) {
  std::vector<uint32_t> hashes;
  TC_RETURN_IF_ERROR(Compare(
      {is_claim ? setup_.empty_table : table}, {is_claim ? table : setup_.empty_claim},
      [&](const query::Comparer& comparer) {
        hashes.resize(is_claim ? comparer.claim().row_count : comparer.answer().result.count);
        return query::MixColumns(comparer, telling_columns_, is_claim, hashes);
      }));
  for (uint32_t& hash : hashes) hash %= setup_.bucket_count;
  return hashes;
}

absl::Status DiffPart::Judge(const Rows& rows, const Rows& claims) {
  return Compare(rows, claims, [&](const query::Comparer& comparer) -> absl::Status {
    row_count_ += std::ssize(rows.numbers);
    claim_count_ += std::ssize(claims.numbers);
    if (holds_in_reverse_) {
      TC_ASSIGN_OR_RETURN(holds_in_reverse_, comparer.HoldsInReverse());
    }
    TC_ASSIGN_OR_RETURN(query::Differences differences, comparer.Compare());
    if (comparer.keys().empty()) {
      // That two rows are alone in a bucket does not make one the other's.
      query::UnequalRows unequal = query::UnequalRows::Of(differences);
      differences = {.unexpected = std::move(unequal.claims), .missing = std::move(unequal.rows)};
    }
    return merged_.value().Add(comparer, differences);
  });
}

Parcel DiffPart::HandOn() const {
  StateWriter writer = seal_.Start(Parcel::Kind::kSummary);
  writer.PutNumber(row_count_);
  writer.PutNumber(claim_count_);
  writer.PutNumber(holds_in_reverse_ ? 1 : 0);
  merged_.value().Write(writer);
  return {0, std::move(writer).Finish()};
}

absl::Status DiffPart::Take(std::string_view parcel) {
  TC_ASSIGN_OR_RETURN(StateReader reader, StateReader::Open(parcel));
  TC_RETURN_IF_ERROR(seal_.Open(reader).status());
  for (int64_t* const count : {&row_count_, &claim_count_}) {
    TC_ASSIGN_OR_RETURN(const int64_t more, reader.GetNumber(0));
    *count += more;
  }
  TC_ASSIGN_OR_RETURN(const bool holds_in_reverse, reader.GetNumber(0, 1));
  holds_in_reverse_ &= holds_in_reverse;
  return merged_.value().Take(reader);
}

absl::StatusOr<v1::CheckQueryResponse> DiffPart::Finish() {
  query::Verdict verdict = holds_in_reverse_ ? without_rows_ : std::move(merged_).value().Finish();
  verdict.Conclude(row_count_, claim_count_);
  verdict.reply.set_rows_read(row_count_);
  TC_RETURN_IF_ERROR(WriteNotes(notes_, question_.strict, verdict.reply));
  return std::move(verdict.reply);
}

}  // namespace tablecheck::spread
