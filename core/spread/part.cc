#include "core/spread/part.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/base/version.h"
#include "core/check/plain/as_query.h"
#include "core/check/plain/auditor.h"
#include "core/tables/file_source.h"

namespace tablecheck::spread {
namespace {

constexpr const char* kClaimName = "a batch of the claimed table";

}  // namespace

Part::Part(Setup setup, const Seal& seal)
    : setup_(std::move(setup)),
      resources_{.max_memory_bytes = setup_.max_memory_bytes},
      seal_(seal),
      states_(question_, seal, setup_.bucket_count, setup_.max_memory_bytes) {
  states_.has_all_letters = setup_.has_all_letters;
}

absl::StatusOr<std::unique_ptr<Part>> Part::Start(Setup setup) {
  const Seal seal(absl::StrCat(kVersion, " ", setup.bucket_count, " ",
                               setup.has_all_letters ? 1 : 0, setup.question.SerializeAsString(),
                               setup.empty_table));
  std::unique_ptr<Part> part(new Part(std::move(setup), seal));
  audit::Question& question = part->question_;
  TC_ASSIGN_OR_RETURN(question, audit::Question::Parse(part->setup_.question));
  if (question.is_grouped() == part->setup_.empty_claim.empty()) {
    return Refusal(kInvalidValue, "", "a claimed table and columns to group by go together");
  }
  question.exchange = &part->states_;
  TC_RETURN_IF_ERROR(part->Gather(part->setup_.empty_table, "the table").status());
  if (!part->states_.is_started()) return Exchange::CannotMerge();
  return part;
}

TableFile Part::FileOf(std::string_view bytes, const std::string& name) const {
  TableFile file{name, v1::TABLE_FORMAT_ARROW, question_};
  file.open = [bytes](const ReadContext& context, TableFile::Reader reader) {
    return ReadWith(OpenStream(v1::TABLE_FORMAT_ARROW, BytesOf(bytes), context), reader);
  };
  return file;
}

absl::StatusOr<v1::AuditTableResponse> Part::Audit(const TableFile& table, std::string_view claim) {
  if (question_.is_plain) {
    audit::Auditor auditor(question_, resources_, /*explains=*/false);
    TC_RETURN_IF_ERROR(auditor.Add(Role::kTable, table));
    if (question_.is_grouped()) {
      TC_RETURN_IF_ERROR(auditor.Add(Role::kClaimed, FileOf(claim, kClaimName)));
    }
    return auditor.Finish();
  }
  query::Inputs inputs;
  TC_RETURN_IF_ERROR(inputs.Add(std::string(audit::kTableName), table));
  if (question_.is_grouped()) {
    TC_RETURN_IF_ERROR(inputs.Add(query::kClaim, FileOf(claim, kClaimName)));
  }
  absl::StatusOr<v1::AuditTableResponse> reply = AuditAsQuery(question_, inputs, resources_);
  const bool cannot_merge = DetailOf(reply.status()) == DetailOf(Exchange::CannotMerge());
  return cannot_merge ? Exchange::CannotMerge() : reply;
}

// It is the audit that one machine would run, but its rows and its groups pass through `states_`.
absl::Status Part::Run(const TableFile& table, std::string_view claim, bool judges) {
  states_.judges = judges;
  TC_ASSIGN_OR_RETURN(const v1::AuditTableResponse reply,
                      Work::Run(resources_, [&] { return Audit(table, claim); }));
  summary_.Merge(Summary::Of(reply, states_, judges ? states_.has_groups() : reply.rows_read() > 0),
                 question_.max_discrepancies);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Parcel>> Part::Gather(std::string_view table, const std::string& name) {
  TC_RETURN_IF_ERROR(Run(FileOf(table, name), setup_.empty_claim, /*judges=*/false));
  return states_.TakeParcels();
}

absl::StatusOr<std::vector<size_t>> Part::KeyPositions(
    const std::vector<std::string>& names) const {
  std::vector<size_t> positions;
  for (const std::string& key : std::span(question_.claimed_columns).first(question_.keys.size())) {
    auto found = std::ranges::find(names, key);
    if (found == names.end()) {
      found =
          std::ranges::find_if(names, [&](const auto& name) { return NamesAreAlike(name, key); });
    }
    // Otherwise the columns pair by position, or the audit has been refused.
    if (found == names.end() && names.size() != question_.claimed_columns.size()) {
      return Refusal(kUnknownColumn, "",
                     absl::StrCat("the claimed table has no column ", Quote(key)));
    }
    positions.push_back(found != names.end() ? found - names.begin() : positions.size());
  }
  return positions;
}

absl::StatusOr<std::vector<uint32_t>> Part::Place(std::string_view claim) {
  return Work::Run(resources_, [&]() -> absl::StatusOr<std::vector<uint32_t>> {
    const TableFile file = FileOf(claim, kClaimName);
    Job job(resources_);
    Notes unused;
    TC_ASSIGN_OR_RETURN(const auto source,
                        query::FileSource::Open({&file, 1}, {}, Role::kClaimed, job, unused));
    TC_ASSIGN_OR_RETURN(const std::vector<size_t> keys, KeyPositions(source->column_names()));
    for (const size_t key : keys) TC_RETURN_IF_ERROR(source->TraitsOf(key).status());
    std::vector<uint32_t> buckets;
    const auto add = [&](int /*thread*/, uint32_t /*piece*/, const Batch& batch) -> absl::Status {
      TC_ASSIGN_OR_RETURN(const std::vector<uint32_t> some,
                          states_.buckets().OfClaims(batch.columns));
      buckets.insert(buckets.end(), some.begin(), some.end());
      return absl::OkStatus();
    };
    uint32_t piece_count = 0;
    TC_RETURN_IF_ERROR(source->Scan(keys, add, piece_count));
    return buckets;
  });
}

absl::Status Part::Take(std::string_view parcel) {
  TC_ASSIGN_OR_RETURN(StateReader reader, StateReader::Open(parcel));
  TC_ASSIGN_OR_RETURN(const Parcel::Kind kind, seal_.Open(reader));
  if (kind != Parcel::Kind::kSummary) return states_.Unpack(kind, reader);
  TC_ASSIGN_OR_RETURN(const Summary summary, Summary::Read(reader));
  summary_.Merge(summary, question_.max_discrepancies);
  return absl::OkStatus();
}

absl::Status Part::Count() {
  std::set<Notes::Note> notes;
  TC_RETURN_IF_ERROR(states_.CountDistinctValues(notes));
  for (const auto& [note, warning] : notes) summary_.notes.emplace(note, warning);
  return absl::OkStatus();
}

absl::Status Part::Judge(std::string_view claim) {
  TC_RETURN_IF_ERROR(Run(FileOf(setup_.empty_table, "the table"), claim, /*judges=*/true));
  return states_.Clear();
}

absl::StatusOr<std::vector<Parcel>> Part::HandOn() {
  TC_RETURN_IF_ERROR(states_.Pack());
  std::vector<Parcel> parcels = states_.TakeParcels();
  StateWriter writer = seal_.Start(Parcel::Kind::kSummary);
  std::exchange(summary_, {}).Write(writer);
  parcels.push_back({0, std::move(writer).Finish()});
  return parcels;
}

absl::StatusOr<v1::AuditTableResponse> Part::Finish() {
  // A table with no partitions has had no task.
  if (!summary_.is_judged) TC_RETURN_IF_ERROR(Judge(setup_.empty_claim));
  return summary_.ToReply(question_);
}

}  // namespace tablecheck::spread
