#include "core/check/ask/check.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/check/ask/answerer.h"
#include "core/check/explain/mistakes.h"

namespace tablecheck::query {
namespace {

absl::Status CheckHasOneClaim(const Question& question, const InputFiles& files) {
  if (question.values.empty() != files.claim.empty()) return absl::OkStatus();
  if (question.counts_rows) {
    return question.values.empty()
               ? Refusal(kMissingField, "", "a grouped question needs a claimed table")
               : Refusal(kInvalidValue, "", "a claimed table needs columns to group by");
  }
  return Refusal(!question.values.empty() ? kInvalidValue : kMissingField, "",
                 "say what is claimed in one way, with", {{"values"}, {"claimed"}});
}

class Checker {
 public:
  // It adds to `notes`, and leaves them out of its reply. Those about reading the tables go to
  // `table_notes`.
  Checker(const Question& question, Inputs& inputs, const InputFiles& files, Job& job, Notes& notes,
          Notes& table_notes)
      : question_(question),
        inputs_(inputs),
        files_(files),
        job_(job),
        notes_(notes),
        answerer_(question, inputs, files, job, table_notes) {}

  NullWords null_words() { return answerer_.tables().null_words() | claim_.null_words; }
  bool has_flowed() const { return answerer_.has_flowed(); }

  absl::StatusOr<Verdict> Decide(bool explains) {
    if (!inputs_.flowing_table()) TC_RETURN_IF_ERROR(CheckHasOneClaim(question_, files_));
    TC_ASSIGN_OR_RETURN(own_, answerer_.Ask([&](Run& run, const Node& leaf) {
      return trials_.emplace(question_, answerer_.tables(), job_, run).RideAlong(leaf);
    }));
    TC_RETURN_IF_ERROR(inputs_.Drain());
    TC_RETURN_IF_ERROR(CheckHasOneClaim(question_, files_));
    TC_ASSIGN_OR_RETURN(claim_, Claim::Read(question_, files_.claim, own_.answer, job_, notes_));
    job_.AllowPairs(Job::kMaxPairs);
    TC_ASSIGN_OR_RETURN(const Comparer comparer,
                        Comparer::Of(question_, claim_, own_.answer, job_));
    TC_ASSIGN_OR_RETURN(Differences differences, comparer.Compare());
    TC_RETURN_IF_ERROR(WeighOtherReadings(comparer, differences));
    TC_ASSIGN_OR_RETURN(Verdict verdict, Verdict::Of(comparer, differences));
    verdict.reply.set_rows_read(answerer_.tables().rows_read());
    if (!explains) return verdict;

    WatchRepeats();
    if (!differences.holds()) {
      if (!trials_) trials_.emplace(question_, answerer_.tables(), job_, *own_.run);
      const absl::Status explained = Work::Contain(
          [&] { return FindMistakes(comparer, differences, *trials_, verdict, notes_); });
      if (!explained.ok()) notes_.Add("There was not enough memory or time to look for causes.");
      verdict.OfferTolerance(comparer);
    }
    notes_.AddAll(own_.run->binding().notes.all());
    return verdict;
  }

 private:
  bool IsOffered(Variation::Kind kind) const {
    return std::ranges::count(own_.run->binding().offers, kind, &Variation::kind) > 0;
  }

  absl::StatusOr<bool> HoldsWith(Variation::Kind kind) {
    TC_ASSIGN_OR_RETURN(const Answered other, answerer_.AskWith({kind}));
    TC_ASSIGN_OR_RETURN(const Comparer comparer,
                        Comparer::Of(question_, claim_, other.answer, job_));
    return comparer.Holds();
  }

  absl::Status WeighOtherReadings(const Comparer& comparer, Differences& differences) {
    // In locale C only ASCII letters have a case, but in most databases all do.
    if (!differences.holds() && IsOffered(Variation::Kind::kAllLetters)) {
      TC_ASSIGN_OR_RETURN(const bool holds, HoldsWith(Variation::Kind::kAllLetters));
      if (holds) {
        notes_.Add(std::string(kAllLettersNote));
        differences = {};
        return absl::OkStatus();
      }
    }
    if (const std::optional<Traits> keys = own_.run->binding().twin_keys) {
      const std::string example = ColumnTypes::SurveyOf(*keys).odd_cell();
      const absl::StatusOr<bool> holds = HoldsWith(Variation::Kind::kKeysByValue);
      // A reading under which the question cannot be asked is not a fair one.
      const std::string cause = CauseOf(holds.status());
      if (cause.empty() || cause == kLimitExceeded.word) TC_RETURN_IF_ERROR(holds.status());
      if (holds.ok() && *holds != differences.holds()) return TwoSpellings(*keys, example, *holds);
    }
    return differences.holds() ? comparer.CheckIsSurelyRight()
                               : CheckIsSurelyWrong(comparer, differences);
  }

  static absl::Status TwoSpellings(const Traits& keys, std::string_view example,
                                   bool holds_by_value) {
    return Refusal(kAmbiguousInput, "",
                   absl::StrCat("column ", Quote(keys.name), " meets one number in two spellings",
                                example.empty() ? "" : ", as " + Quote(example) + " may be",
                                ", and the claim holds only if those are ",
                                holds_by_value ? "one key" : "two keys", "; write ",
                                CastOf(keys, "numeric"), " or ", CastOf(keys, "text")));
  }

  absl::Status CheckIsSurelyWrong(const Comparer& comparer, const Differences& differences) const {
    TC_RETURN_IF_ERROR(own_.run->CheckHasOneResult());
    const std::vector<std::string>& header = claim_.doubtful_header;
    if (header.size() != claim_.columns.size() ||
        claim_.row_count + 1 != own_.answer.result.count) {
      return absl::OkStatus();
    }
    for (size_t i = 0; i < header.size(); ++i) {
      const Vector& values = comparer.columns()[i].computed().written;
      const auto has_it = [&](uint32_t row) {
        return HasCells(values.type) && !values.is_null(row) &&
               values.Get<Cell>()[row].text() == header[i];
      };
      if (ClaimedNumber::Read(Cell::Text(header[i]), {}).ok() || IsMoment(Classify(header[i])) ||
          std::ranges::any_of(differences.missing, has_it)) {
        return files_.claim[0].Placed(
            Refusal(kAmbiguousInput, "",
                    "its first line looks like a row; put the columns' names above it"));
      }
    }
    return absl::OkStatus();
  }

  void WatchRepeats() {
    if (!own_.run->may_repeat_summed_rows()) return;
    const absl::StatusOr<Answered> counted =
        Work::Contain([&] { return answerer_.AskWith({Variation::Kind::kCountsRepeats}); });
    if (!counted.ok()) {
      return notes_.Add(
          "A join may have made some rows count more than once; there was not enough memory or "
          "time to tell.",
          kJoinFanOut);
    }
    for (const Note& note : counted->run->binding().notes.all()) {
      if (note.warning == kJoinFanOut) notes_.Add(note);
    }
  }

  const Question& question_;
  Inputs& inputs_;
  const InputFiles& files_;
  Job& job_;
  Notes& notes_;
  Answerer answerer_;
  Answered own_;
  std::optional<Trials> trials_;
  Claim claim_;
};

// What a reply says is wrong, without why.
std::string FindingsOf(const v1::CheckQueryResponse& reply) {
  std::string findings = absl::StrCat(reply.discrepancy_count());
  for (const v1::QueryDiscrepancy& each : reply.discrepancies()) {
    absl::StrAppend(&findings, " ", each.reason(), each.computed(), each.row().SerializeAsString());
  }
  return findings;
}

absl::StatusOr<Verdict> CheckAndWeighDoubts(const Question& question, Inputs& inputs, Job& job,
                                            bool& has_flowed) {
  Notes notes;
  Notes table_notes;
  std::optional<Checker> checker(std::in_place, question, inputs, inputs.files(), job, notes,
                                 table_notes);
  absl::StatusOr<Verdict> verdict =
      Work::Contain([&] { return checker->Decide(/*explains=*/true); });
  has_flowed = checker->has_flowed();
  TC_RETURN_IF_ERROR(verdict.status());
  const NullWords words = checker->null_words() & ~question.quoted_null_words;
  checker.reset();

  // A doubt about the files matters if reading them the other way finds something else.
  const auto matters = [&](absl::FunctionRef<void(FileOptions&)> change) {
    if (has_flowed) return true;
    InputFiles changed = inputs.files();
    for (auto& [name, files] : changed.tables) {
      for (TableFile& file : files) change(file.options);
    }
    for (TableFile& file : changed.claim) change(file.options);
    Notes unused;
    const absl::StatusOr<Verdict> other = Work::Contain([&] {
      return Checker(question, inputs, changed, job, unused, unused).Decide(/*explains=*/false);
    });
    return !other.ok() || FindingsOf(other->reply) != FindingsOf(verdict->reply);
  };
  const auto take_as_null = [&](FileOptions& options) {
    std::ranges::copy(SpellNullWords(words), std::back_inserter(options.reading.null_tokens));
  };
  if (words != 0 && matters(take_as_null)) NoteNullWords(words, notes);
  const bool empty_rows_matter = table_notes.Has(kEmptyRows) && matters([](FileOptions& options) {
                                   options.text.keeps_empty_rows = true;
                                 });
  for (const Note& note : table_notes.all()) {
    notes.Add(note.text, note.warning != kEmptyRows || empty_rows_matter ? note.warning : "");
  }
  if (question.partial) NoteIfNothingChecked(verdict->reply, notes);
  TC_RETURN_IF_ERROR(WriteNotes(notes, question.strict, verdict->reply));
  return verdict;
}

}  // namespace

absl::StatusOr<Verdict> Check(const Question& question, Inputs& inputs,
                              const Resources& resources) {
  bool has_flowed = false;
  const auto check = [&](const Resources& allowed) {
    Job job(allowed);
    return Work::Contain([&] { return CheckAndWeighDoubts(question, inputs, job, has_flowed); });
  };
  absl::StatusOr<Verdict> verdict = check(resources);
  if (!IsForLackOfMemory(verdict.status()) || resources.threads == 1 || has_flowed) return verdict;
  // Each thread may hold every group. So that threads change no reply, one has the last word.
  Resources alone = resources;
  alone.threads = 1;
  return check(alone);
}

}  // namespace tablecheck::query
