#include "core/check/ask/check.h"

#include <malloc.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/check/ask/answerer.h"
#include "core/check/ask/doubts.h"
#include "core/check/ask/methods.h"
#include "core/check/explain/mistakes.h"
#include "core/check/parts/refusals.h"
#include "core/check/parts/split_comparer.h"
#include "core/check/summary/key_search.h"
#include "core/check/summary/listing.h"
#include "core/check/summary/tally.h"
#include "core/check/summary/wording.h"
#include "core/values/totals.h"

namespace tablecheck::query {
namespace {

absl::Status CheckHasOneClaim(const Question& question, const InputFiles& files) {
  if (question.only_warns || question.lay_out || question.values.empty() != files.claim.empty()) {
    return absl::OkStatus();
  }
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
  // It adds to `notes`, and leaves them out of its reply.
  Checker(const Question& question, Inputs& inputs, const InputFiles& files, Job& job, Notes& notes)
      : question_(question),
        inputs_(inputs),
        files_(files),
        job_(job),
        notes_(notes),
        answerer_(question, inputs, files, job, notes) {}

  // Afterwards, whether or not there is a verdict.
  void ReportCells() { answerer_.tables().ReportCells(notes_); }
  bool has_flowed() const { return answerer_.has_flowed(); }
  const Leeway& leeway() const { return answerer_.leeway(); }

  absl::StatusOr<Verdict> Decide(bool explains) {
    if (!inputs_.flowing_table()) TC_RETURN_IF_ERROR(CheckHasOneClaim(question_, files_));
    TC_ASSIGN_OR_RETURN(own_, answerer_.Ask([&](Run& run, const Node& leaf) {
      return trials_.emplace(question_, answerer_.tables(), job_, run).RideAlong(leaf);
    }));
    notes_.Merge(own_.run->binding().notes);
    TC_RETURN_IF_ERROR(inputs_.Drain());
    TC_RETURN_IF_ERROR(CheckHasOneClaim(question_, files_));
    if (question_.only_warns) {
      WatchQuery();
      Verdict none;
      none.reply.set_valid(true);
      return none;
    }
    TC_ASSIGN_OR_RETURN(claim_, Claim::Read(question_, files_.claim, own_.answer, job_, notes_));
    job_.AllowPairs(Job::kMaxPairs);
    if (claim_.stored) return DecideInParts(explains);
    TC_ASSIGN_OR_RETURN(const std::vector<uint32_t> empty_cells, DropAbsentRows());
    TC_ASSIGN_OR_RETURN(Comparer comparer, Comparer::Of(question_, claim_, own_.answer, job_));
    TC_ASSIGN_OR_RETURN(Differences differences, comparer.Compare());
    TC_RETURN_IF_ERROR(WeighOtherResults(comparer, differences));
    const bool has_key = PairRows(comparer, differences);
    TC_ASSIGN_OR_RETURN(Verdict verdict, Verdict::Of(comparer, differences));
    verdict.reply.set_rows_read(answerer_.tables().rows_read());
    if (question_.lay_out) {
      TC_RETURN_IF_ERROR(verdict.JudgeCells(comparer, differences, empty_cells));
    }
    if (question_.partial) TC_RETURN_IF_ERROR(CheckHasCells(verdict.reply));
    if (!explains) return verdict;
    if (question_.lists_all) {
      TC_ASSIGN_OR_RETURN(verdict.listing,
                          ListAll(comparer, differences, SidesOf(question_, files_)));
    }
    WatchQuery();
    Summarize(verdict.reply.discrepancy_count() - std::ssize(differences.misplaced), has_key,
              verdict.reply, [&]() -> absl::StatusOr<Tally> {
                Tally tally(comparer);
                TC_RETURN_IF_ERROR(tally.Add(comparer, differences));
                TC_RETURN_IF_ERROR(tally.TestMarkers(comparer));
                return tally;
              });
    if (!differences.holds()) {
      SeekCauses(comparer, differences, verdict);
      verdict.OfferTolerance(comparer);
    }
    verdict.lacked_memory = lacked_memory_;
    return verdict;
  }

 private:
  static constexpr const char* kNoKeyNote =
      "There was not enough memory or time to look for a key.";
  static constexpr const char* kNoCausesNote =
      "There was not enough memory or time to look for causes.";

  absl::StatusOr<Verdict> DecideInParts(bool explains) {
    absl::StatusOr<Verdict> verdict = DecideInParts(explains, /*is_fine=*/false);
    // Values may be far larger than their cells, as when one long number widens a whole column.
    if (!IsForLackOfMemory(verdict.status())) return verdict;
    return DecideInParts(explains, /*is_fine=*/true);
  }

  absl::StatusOr<Verdict> DecideInParts(bool explains, bool is_fine) {
    SplitComparer comparer(question_, claim_, own_.answer, job_, /*fineness=*/is_fine ? 6 : 1);
    TC_ASSIGN_OR_RETURN(const bool holds, comparer.Compare());
    if (holds) {
      TC_RETURN_IF_ERROR(comparer.CheckIsSurelyRight());
    } else {
      if (IsOffered(Variation::Kind::kAllLetters)) {
        return CannotSplit("the claim may hold by another rule for the case of letters");
      }
      TC_RETURN_IF_ERROR(own_.run->CheckHasOneResult());
      if (MayHaveTakenRowForHeader()) return CannotSplit("the claim's first line may be a row");
    }
    bool has_key = HasNamedKey();
    if (comparer.lacks_key() && !holds) {
      const absl::StatusOr<bool> is_key = Work::Contain([&] { return comparer.PairRows(); });
      if (!is_fine && IsForLackOfMemory(is_key.status())) return is_key.status();
      if (!is_key.ok()) notes_.Add(kNoKeyNote);
      has_key = is_key.value_or(false);
    }
    std::optional<Sides> sides;
    if (explains && question_.lists_all) sides = SidesOf(question_, files_);
    TC_ASSIGN_OR_RETURN(Verdict verdict, comparer.Report(sides, explains && MayHaveSummary()));
    verdict.reply.set_rows_read(answerer_.tables().rows_read());
    if (question_.partial) TC_RETURN_IF_ERROR(CheckHasCells(verdict.reply));
    if (!explains) return verdict;
    WatchQuery();
    Summarize(verdict.reply.discrepancy_count(), has_key, verdict.reply,
              [&] { return comparer.FinishTally(); });
    if (!holds) {
      if (SeeksCauses()) notes_.Add(kNoCausesNote);
      comparer.OfferTolerance(verdict);
    }
    return verdict;
  }

  bool HasNamedKey() const { return !question_.keys.empty() || !own_.answer.key_columns.empty(); }

  // It comes after the verdict, which it cannot change. It says whether there is a key.
  bool PairRows(Comparer& comparer, Differences& differences) {
    if (!comparer.lacks_key()) return HasNamedKey();
    if (differences.holds()) return false;
    absl::StatusOr<Pairing> pairing = Work::Contain([&] { return FindKey(comparer, differences); });
    if (!pairing.ok()) notes_.Add(kNoKeyNote);
    lacked_memory_ |= IsForLackOfMemory(pairing.status());
    if (!pairing.ok() || pairing->columns.empty()) return false;
    comparer.set_keys(pairing->columns);
    differences = std::move(pairing->differences);
    return pairing->is_key;
  }

  // The replies to audits and reports have no place for it.
  bool MayHaveSummary() const { return !question_.counts_rows && !question_.lay_out; }

  // `count` is of the discrepancies that it would be about.
  void Summarize(int64_t count, bool has_key, v1::CheckQueryResponse& reply,
                 absl::FunctionRef<absl::StatusOr<Tally>()> make_tally) {
    constexpr int64_t kFewDiscrepancies = 20;
    if (!MayHaveSummary() || count <= (question_.same_columns ? 0 : kFewDiscrepancies)) return;
    const absl::Status status = Work::Contain([&]() -> absl::Status {
      TC_ASSIGN_OR_RETURN(const Tally tally, make_tally());
      *reply.mutable_summary() = tally.Summary();
      reply.mutable_summary()->set_has_key(has_key);
      PutInWords(tally, SidesOf(question_, files_), question_.same_columns, reply);
      return absl::OkStatus();
    });
    if (!status.ok()) notes_.Add("There was not enough memory or time for a summary.");
    lacked_memory_ |= IsForLackOfMemory(status);
  }

  // Each trial is a whole comparison, and of two long tables the summary tells more.
  bool SeeksCauses() const {
    constexpr size_t kMaxTriedRows = 20'000;
    return !question_.is_plain_diff() ||
           claim_.row_count + own_.answer.result.count <= kMaxTriedRows;
  }

  void SeekCauses(const Comparer& comparer, const Differences& differences, Verdict& verdict) {
    if (!SeeksCauses()) return;
    if (!trials_) trials_.emplace(question_, answerer_.tables(), job_, *own_.run);
    const absl::Status explained = Work::Contain(
        [&] { return FindMistakes(comparer, differences, *trials_, verdict, notes_); });
    if (!explained.ok()) notes_.Add(kNoCausesNote);
  }

  // Those that need no row of the result, and have none. It gives the tags that thereby hold.
  absl::StatusOr<std::vector<uint32_t>> DropAbsentRows() {
    using enum LaidOutClaim::Row::Absence;
    std::vector<uint32_t> optional;
    for (uint32_t row = 0; row < claim_.laid_out_rows.size(); ++row) {
      if (claim_.laid_out_rows[row].absence != kIsWrong) optional.push_back(row);
    }
    std::vector<uint32_t> tags;
    if (optional.empty() || claim_.keys.empty()) return tags;
    TC_ASSIGN_OR_RETURN(const Comparer comparer,
                        Comparer::Of(question_, claim_, own_.answer, job_));
    TC_ASSIGN_OR_RETURN(const std::vector<uint32_t> absent, comparer.ClaimsWithoutKey(optional));
    for (const uint32_t row : absent) {
      for (const LaidOutClaim::Entry& entry : claim_.laid_out_rows[row].entries) {
        if (entry.tag && claim_.laid_out_rows[row].absence == kHolds) tags.push_back(*entry.tag);
      }
    }
    claim_.DropRows(absent);
    return tags;
  }

  bool IsOffered(Variation::Kind kind) const {
    return std::ranges::count(own_.run->binding().offers, kind, &Variation::kind) > 0;
  }

  absl::StatusOr<bool> HoldsWith(Variation::Kind kind) {
    TC_ASSIGN_OR_RETURN(const Answered other, answerer_.AskWith({kind}));
    TC_ASSIGN_OR_RETURN(const Comparer comparer,
                        Comparer::Of(question_, claim_, other.answer, job_));
    return comparer.Holds();
  }

  absl::Status WeighOtherResults(const Comparer& comparer, Differences& differences) {
    // In locale C only ASCII letters have a case, but in most databases all do.
    if (!differences.holds() && IsOffered(Variation::Kind::kAllLetters)) {
      TC_ASSIGN_OR_RETURN(const bool holds, HoldsWith(Variation::Kind::kAllLetters));
      if (holds) {
        notes_.Add(std::string(kAllLettersNote));
        differences = {};
        return absl::OkStatus();
      }
    }
    return differences.holds() ? comparer.CheckIsSurelyRight()
                               : CheckIsSurelyWrong(comparer, differences);
  }

  bool MayHaveTakenRowForHeader() const {
    return claim_.doubtful_header.size() == claim_.columns.size() &&
           claim_.row_count + 1 == own_.answer.result.count;
  }

  absl::Status CheckIsSurelyWrong(const Comparer& comparer, const Differences& differences) const {
    TC_RETURN_IF_ERROR(own_.run->CheckHasOneResult());
    TC_RETURN_IF_ERROR(CheckHasNoJoinedLabel(comparer, differences));
    if (!MayHaveTakenRowForHeader()) return absl::OkStatus();
    const std::vector<std::string>& header = claim_.doubtful_header;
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
                    "its first line looks like a row; put the columns' names above it, or say",
                    {{"header_line", "0"}}));
      }
    }
    return absl::OkStatus();
  }

  // Excel labels a subtotal "East Total", where ROLLUP has a key and then a null.
  absl::Status CheckHasNoJoinedLabel(const Comparer& comparer,
                                     const Differences& differences) const {
    for (const ColumnPair& column : comparer.columns()) {
      const Vector& labels = column.claimed().written;
      if (column.computed().is_total.empty() || !HasCells(labels.type)) continue;
      for (const uint32_t row : differences.unexpected) {
        const Cell& label = labels.Get<Cell>()[row];
        if (!label.has_text() || TotalLabelOf(label.text()) < TotalLabel::kWord ||
            MeansTotal(label.text()) || differences.missing.empty()) {
          continue;
        }
        return Refusal(kAmbiguousInput, "",
                       absl::StrCat("the claim's ", Quote(label.text()),
                                    " may label a subtotal; leave only the key in that cell, or "
                                    "have the query write that label"));
      }
    }
    return absl::OkStatus();
  }

  void WatchQuery() {
    const Place& place = question_.tree.place;
    if ((!files_.tables.empty() || !files_.unread_tables.empty()) &&
        (answerer_.tables().is_unread() || own_.run->is_constant())) {
      notes_.Add(place.Warn(kNoTableRead, "The result depends on none of the tables."));
    }
    if (!own_.run->may_repeat_summed_rows()) return;
    const absl::StatusOr<Answered> counted =
        Work::Contain([&] { return answerer_.AskWith({Variation::Kind::kCountsRepeats}); });
    if (!counted.ok()) {
      return notes_.Add(place.Warn(kJoinFanOut,
                                   "A join may have made some rows count more than once; there was "
                                   "not enough memory or time to tell."));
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
  bool lacked_memory_ = false;
};

Outcome CheckOnce(const Question& question, Inputs& inputs, const InputFiles& files, Job& job,
                  bool explains, bool& has_flowed) {
  Question asked = question;
  return CheckByAnyMethod(question.closeness, [&](const Method& method, Leeway& leeway) -> Outcome {
    asked.method = method;
    Notes notes;
    Checker checker(asked, inputs, files, job, notes);
    absl::StatusOr<Verdict> verdict = Work::Contain([&] { return checker.Decide(explains); });
    checker.ReportCells();
    has_flowed |= checker.has_flowed();
    if (!has_flowed) leeway = checker.leeway();
    return {std::move(verdict), notes.all(), notes.doubts()};
  });
}

absl::StatusOr<Verdict> CheckAndWeighDoubts(const Question& question, Inputs& inputs, Job& job,
                                            bool& has_flowed) {
  Outcome first = CheckOnce(question, inputs, inputs.files(), job, /*explains=*/true, has_flowed);
  const auto check = [&](Readings of_tables, Readings of_claim, bool explains) -> Outcome {
    if (const absl::Status status = inputs.Drain(); !status.ok()) return {status};
    Question asked = question;
    asked.reading.readings = of_tables;
    asked.claim_readings = of_claim;
    InputFiles files = inputs.files();
    for (auto& [name, parts] : files.tables) {
      for (TableFile& file : parts) file.options.reading.readings = of_tables;
    }
    for (TableFile& file : files.claim) file.options.reading.readings = of_claim;
    return CheckOnce(asked, inputs, files, job, explains, has_flowed);
  };
  Outcome outcome = WeighDoubts(
      std::move(first), {check, question.same_columns, inputs.file_count() == 1, !has_flowed});
  // An option for the only file is one for all.
  if (!outcome.verdict.ok() && inputs.file_count() == 1) {
    return ForFile("", outcome.verdict.status());
  }
  TC_RETURN_IF_ERROR(outcome.verdict.status());
  Notes notes;
  notes.AddAll(outcome.notes);
  TC_RETURN_IF_ERROR(WriteNotes(notes, question.strict, outcome.verdict->reply));
  outcome.verdict->notes = std::move(outcome.notes);
  return std::move(outcome.verdict);
}

// What one thread has freed is of no use to another, so an attempt that failed would stay resident.
void ReleaseFreeMemory() { malloc_trim(0); }

}  // namespace

absl::StatusOr<Verdict> Check(const Question& question, Inputs& inputs,
                              const Resources& resources) {
  bool has_flowed = false;
  const auto check = [&](const Question& asked) {
    const auto within = [&](const Resources& allowed) {
      Job job(allowed);
      return Work::Contain([&] { return CheckAndWeighDoubts(asked, inputs, job, has_flowed); });
    };
    absl::StatusOr<Verdict> verdict = within(resources);
    if (!IsForLackOfMemory(verdict.status()) || resources.threads == 1 || has_flowed) {
      return verdict;
    }
    // Each thread may hold every group. So that threads change no reply, one has the last word.
    Resources alone = resources;
    alone.threads = 1;
    ReleaseFreeMemory();
    return within(alone);
  };
  absl::StatusOr<Verdict> verdict = check(question);
  const bool lacked_memory =
      verdict.ok() ? verdict->lacked_memory : IsForLackOfMemory(verdict.status());
  if (!lacked_memory || !question.may_use_disk) return verdict;
  if (has_flowed) {
    if (verdict.ok() || !question.values.empty()) return verdict;
    return AfterParts(CannotSplit("a long pipe or stream is read only once"), verdict.status());
  }
  TC_RETURN_IF_ERROR(inputs.Drain());
  if (inputs.files().claim.empty()) return verdict;
  Question on_disk = question;
  on_disk.is_on_disk = true;
  ReleaseFreeMemory();
  absl::StatusOr<Verdict> by_parts = check(on_disk);
  if (by_parts.ok()) return by_parts;
  if (verdict.ok()) return verdict;
  return AfterParts(by_parts.status(), verdict.status());
}

}  // namespace tablecheck::query
