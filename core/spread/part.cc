#include "core/spread/part.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/version.h"
#include "core/check/ask/run.h"
#include "core/check/audit/audit.h"
#include "core/spread/arrow_file.h"

namespace tablecheck::spread {
namespace {

constexpr const char* kClaimName = "a batch of the claimed table";
constexpr const char* kEmptyName = "the table";

}  // namespace

// The plan that one machine would run, split at its aggregate. Rows go no further than that, and
// groups come from elsewhere.
class Part::Step {
 public:
  Step(const Part& part, std::string_view table, const std::string& name)
      : part_(part),
        job_(part.resources_),
        files_{{{audit::kTableName, {part.FileOf(table, name)}}}},
        tables_(files_, {part.query_.column_names}, job_, notes_),
        run_(part.query_, tables_, job_,
             part.setup_.has_all_letters ? std::optional(Variation{Variation::Kind::kAllLetters})
                                         : std::nullopt) {}

  absl::Status Bind() {
    TC_RETURN_IF_ERROR(run_.Bind());
    split_ = UnderSimpleSteps(run_.root().inputs[0]);
    if (split_->kind != Node::Kind::kAggregate ||
        UnderSimpleSteps(split_->inputs[0])->kind != Node::Kind::kScan) {
      return Refusal(kUnsupportedSql, "",
                     "a window, a percentile, an aggregate that goes by an order, and a sum or an "
                     "average of DISTINCT values all need the whole table on one machine");
    }
    totalling_.AddKeys(split_->keys);
    measures_ = totalling_.AddMeasures(split_->definitions);
    return absl::OkStatus();
  }

  absl::Status StartIn(std::optional<States>& states) const {
    const Setup& setup = part_.setup_;
    Buckets buckets(split_->keys, part_.question_.keys.size(), part_.query_.closeness,
                    setup.bucket_count);
    return states.emplace(part_.seal_, std::move(buckets), setup.max_memory_bytes)
        .Start(totalling_.plan, split_->keys);
  }

  bool depends_on_letters() {
    return std::ranges::count(run_.binding().offers, Variation::Kind::kAllLetters,
                              &Variation::kind) > 0;
  }

  absl::StatusOr<Summary> Gather(States& states) {
    TC_RETURN_IF_ERROR(
        run_.runner().Stream(*split_->inputs[0], totalling_.inputs,
                             [&](int /*thread*/, uint32_t /*piece*/, const Batch& batch) {
                               return states.Add(totalling_.InputsOf(batch), batch.row_count);
                             }));
    run_.runner().FinishWatching();
    v1::AuditTableResponse reply;
    reply.set_rows_read(tables_.rows_read());
    return Summarize(reply, /*is_judged=*/false, reply.rows_read() > 0);
  }

  // With no states there are no groups.
  absl::StatusOr<query::Comparer> Compare(States* states, std::string_view claim) {
    TC_ASSIGN_OR_RETURN(Aggregation groups, Aggregation::Create(totalling_.plan, job_.budget()));
    if (states != nullptr) TC_RETURN_IF_ERROR(states->Fill(groups));
    run_.runner().Supply(*split_, {&groups, measures_});
    TC_ASSIGN_OR_RETURN(answer_, run_.Execute());
    if (part_.question_.is_grouped()) files_.claim = {part_.FileOf(claim, kClaimName)};
    TC_ASSIGN_OR_RETURN(claim_,
                        query::Claim::Read(part_.query_, files_.claim, answer_, job_, notes_));
    return query::Comparer::Of(part_.query_, claim_, answer_, job_);
  }

  absl::StatusOr<Summary> Judge(States& states, std::string_view claim) {
    TC_ASSIGN_OR_RETURN(const query::Comparer comparer, Compare(&states, claim));
    TC_ASSIGN_OR_RETURN(const query::Differences differences, comparer.Compare());
    if (!differences.holds()) TC_RETURN_IF_ERROR(run_.CheckHasOneResult());
    TC_ASSIGN_OR_RETURN(query::Verdict verdict, query::Verdict::Of(comparer, differences));
    verdict.OfferTolerance(comparer);
    if (part_.setup_.has_all_letters) notes_.Add(std::string(query::kAllLettersNote));
    return Summarize(AsAudited(part_.question_, verdict), /*is_judged=*/true, states.has_groups());
  }

 private:
  Summary Summarize(v1::AuditTableResponse reply, bool is_judged, bool has_rows) {
    notes_.AddAll(run_.binding().notes.all());
    return Summary::Of(std::move(reply), notes_, is_judged, has_rows);
  }

  const Part& part_;
  Job job_;
  Notes notes_;
  InputFiles files_;
  TableCatalog tables_;
  query::Run run_;
  const Node* split_ = nullptr;
  Totalling totalling_;
  std::vector<Measure> measures_;
  query::Answer answer_;
  query::Claim claim_;
};

Part::Part(Setup setup, const Seal& seal)
    : setup_(std::move(setup)),
      resources_{.max_memory_bytes = setup_.max_memory_bytes},
      seal_(seal) {}

absl::StatusOr<std::unique_ptr<Part>> Part::Start(Setup setup) {
  const Seal seal(absl::StrCat(kVersion, " ", setup.bucket_count, " ",
                               setup.has_all_letters ? 1 : 0, setup.question.SerializeAsString(),
                               setup.empty_table));
  std::unique_ptr<Part> part(new Part(std::move(setup), seal));
  TC_RETURN_IF_ERROR(Work::Run(part->resources_, [&] { return part->Prepare(); }));
  return part;
}

absl::Status Part::Prepare() {
  TC_ASSIGN_OR_RETURN(question_, audit::Question::Parse(setup_.question));
  TC_RETURN_IF_ERROR(audit::CheckHasClaimedIfGrouped(question_, !setup_.empty_claim.empty()));
  Inputs inputs;
  TC_RETURN_IF_ERROR(inputs.Add(audit::kTableName, FileOf(setup_.empty_table, kEmptyName)));
  if (question_.is_grouped()) {
    TC_RETURN_IF_ERROR(inputs.Add(kClaim, FileOf(setup_.empty_claim, kClaimName)));
  }
  TC_ASSIGN_OR_RETURN(query_, audit::AsQuery(question_, inputs));
  // There is only one pass, so it takes the method that is least likely to need another.
  query_.method = {.digits = 4 * kFirstDigits,
                   .bounds_sums = query_.closeness.tolerance.has_value()};
  Step step(*this, setup_.empty_table, kEmptyName);
  TC_RETURN_IF_ERROR(step.Bind());
  depends_on_letters_ = step.depends_on_letters();
  TC_RETURN_IF_ERROR(step.StartIn(states_));
  return question_.is_grouped() ? step.Compare(nullptr, setup_.empty_claim).status()
                                : absl::OkStatus();
}

TableFile Part::FileOf(std::string_view bytes, const std::string& name) const {
  return ArrowFile(bytes, name, question_);
}

absl::StatusOr<std::vector<Parcel>> Part::Gather(std::string_view table, const std::string& name) {
  return Work::Run(resources_, [&]() -> absl::StatusOr<std::vector<Parcel>> {
    Step step(*this, table, name);
    TC_RETURN_IF_ERROR(step.Bind());
    TC_ASSIGN_OR_RETURN(const Summary summary, step.Gather(states_.value()));
    summary_.Merge(summary, question_.max_discrepancies);
    return states_.value().TakeParcels();
  });
}

absl::StatusOr<std::vector<uint32_t>> Part::Place(std::string_view claim) {
  return Work::Run(resources_, [&]() -> absl::StatusOr<std::vector<uint32_t>> {
    Step step(*this, setup_.empty_table, kEmptyName);
    TC_RETURN_IF_ERROR(step.Bind());
    TC_ASSIGN_OR_RETURN(const query::Comparer comparer, step.Compare(nullptr, claim));
    return states_.value().buckets().OfClaims(comparer);
  });
}

absl::Status Part::Take(std::string_view parcel) {
  TC_ASSIGN_OR_RETURN(StateReader reader, StateReader::Open(parcel));
  TC_ASSIGN_OR_RETURN(const Parcel::Kind kind, seal_.Open(reader));
  if (kind != Parcel::Kind::kSummary) return states_.value().Unpack(kind, reader);
  TC_ASSIGN_OR_RETURN(const Summary summary, Summary::Read(reader));
  summary_.Merge(summary, question_.max_discrepancies);
  return absl::OkStatus();
}

absl::Status Part::Count() { return states_.value().CountDistinctValues(); }

absl::Status Part::Judge(std::string_view claim) {
  return Work::Run(resources_, [&]() -> absl::Status {
    Step step(*this, setup_.empty_table, kEmptyName);
    TC_RETURN_IF_ERROR(step.Bind());
    TC_ASSIGN_OR_RETURN(const Summary summary, step.Judge(states_.value(), claim));
    summary_.Merge(summary, question_.max_discrepancies);
    return states_.value().Clear();
  });
}

absl::StatusOr<std::vector<Parcel>> Part::HandOn() {
  TC_RETURN_IF_ERROR(states_.value().Pack());
  std::vector<Parcel> parcels = states_.value().TakeParcels();
  StateWriter writer = seal_.Start(Parcel::Kind::kSummary);
  std::exchange(summary_, {}).Write(writer);
  parcels.push_back({0, std::move(writer).Finish()});
  return parcels;
}

absl::StatusOr<v1::AuditTableResponse> Part::Finish() {
  // A table with no partitions has had no task.
  if (!summary_.is_judged) TC_RETURN_IF_ERROR(Judge(setup_.empty_claim));
  return summary_.ToReply(question_.partial, question_.strict);
}

}  // namespace tablecheck::spread
