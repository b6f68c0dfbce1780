#include "core/check/ask/answerer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/sql/run/shared_scan.h"

namespace tablecheck::query {
namespace {

FileSource::Setup SetupFor(const Question& question) {
  // The two sides of a diff are read alike.
  return {question.column_names,
          question.same_columns ? Role::kClaimed : Role::kTable,
          question.takes_all_columns || question.dialect->quoted_names_may_be_text,
          /*keeps_floats=*/true,
          /*seeks_total_rows=*/true,
          /*has_sure_hints=*/false,
          question.dialect->is_named(),
          question.bare_words};
}

}  // namespace

Answerer::Answerer(const Question& question, Inputs& inputs, const InputFiles& files, Job& job,
                   Notes& notes)
    : question_(question),
      inputs_(inputs),
      job_(job),
      notes_(notes),
      tables_(files, SetupFor(question), job, notes) {}

absl::Status Answerer::StopFlowing() {
  TC_RETURN_IF_ERROR(inputs_.Drain());
  tables_.Reset(SetupFor(question_));
  return absl::OkStatus();
}

bool Answerer::HasDoubts(Run& run) const {
  Notes all;
  tables_.ReportCells(all);
  return !all.doubts().empty() || !notes_.doubts().empty() || !run.binding().notes.doubts().empty();
}

// It takes one aggregate of one scan, and no sign so far that a second pass will be wanted.
const Node* Answerer::LeafToFlowTo(Run& run) const {
  const auto leaves = LeavesOf(run.root());
  const auto needs_a_pass = [](const Variation& offer) {
    return !offer.is_mistake() && offer.kind != Variation::Kind::kCountsRepeats;
  };
  const bool flows = leaves && leaves->size() == 1 && !run.binding().types.has_blind_guess() &&
                     std::ranges::none_of(run.binding().offers, needs_a_pass) && !HasDoubts(run);
  return flows ? leaves->front() : nullptr;
}

absl::StatusOr<bool> Answerer::Learn(Run& run, const absl::Status& outcome) {
  const std::string cause = CauseOf(outcome);
  if (!outcome.ok() && (cause.empty() || cause == kLimitExceeded.word || has_flowed_)) {
    return outcome;
  }
  if (tables_.Any(&FileSource::is_mislisted) ||
      (cause == kUnknownColumn.word && tables_.Any(&FileSource::is_partly_listed))) {
    TC_RETURN_IF_ERROR(inputs_.Drain());
    FileSource::Setup setup = SetupFor(question_);
    setup.lists_all = true;
    tables_.Reset(std::move(setup));
    return true;
  }
  if (cause == kUnknownColumn.word && !tables_.setup().has_sure_hints) {
    FileSource::Setup setup = tables_.setup();
    setup.has_sure_hints = true;
    tables_.Reset(std::move(setup));
    return true;
  }
  if (!has_flowed_ && inputs_.flowing_table()) return outcome;
  const absl::StatusOr<std::optional<std::string>> miss = run.binding().types.FindMiss();
  const absl::StatusOr<bool> cells_were_right = miss.ok() ? tables_.VerifyCells() : miss.status();
  if (!cells_were_right.ok()) return outcome.ok() ? cells_were_right.status() : outcome;
  if (!*miss && *cells_were_right) {
    TC_RETURN_IF_ERROR(outcome);
    return false;
  }
  if (!has_flowed_) return true;
  return CannotReadAgain(
      *miss ? absl::StrCat("later cells of column ", Quote(**miss), " are not like the first")
            : "only later rows tell which cells are null");
}

absl::Status Answerer::NamingOtherDialects(const absl::Status& refusal) {
  return NamingDialects(refusal, *question_.dialect, [&](const Dialect& other) {
    const Variation variation{Variation::Kind::kOtherDialect, std::string(other.name)};
    return Work::Contain([&] { return Run(question_, tables_, job_, variation).Bind(); }).ok();
  });
}

absl::StatusOr<Answered> Answerer::Ask(const std::optional<Variation>& variation,
                                       const Flow* flow) {
  while (true) {
    job_.AllowPairs(Job::kMaxPairs);
    Answered answered{std::make_unique<Run>(question_, tables_, job_, variation)};
    Run& run = *answered.run;
    absl::Status status = Work::Contain([&] { return run.Bind(); });
    if (!variation) {
      leeway_ = {run.binding().has_bounds, run.binding().has_long_sums,
                 status.ok() && run.may_be_too_eager()};
      status = NamingOtherDialects(status);
    }
    const int64_t rows_before = tables_.rows_scanned();
    if (status.ok() && flow != nullptr && inputs_.flowing_table()) {
      const Node* const leaf = LeafToFlowTo(run);
      if (leaf == nullptr) {
        answered.run.reset();
        TC_RETURN_IF_ERROR(StopFlowing());
        continue;
      }
      has_flowed_ = true;
      status = (*flow)(run, *leaf);
    }
    if (status.ok()) {
      absl::StatusOr<Answer> answer = Work::Contain([&] { return run.Execute(); });
      if (!variation) {
        leeway_.row_count =
            tables_.rows_scanned() - rows_before + Job::kMaxPairs - job_.pairs_left();
      }
      status = answer.status();
      if (answer.ok()) answered.answer = *std::move(answer);
    }
    TC_ASSIGN_OR_RETURN(const bool asks_again, Learn(run, status));
    if (!asks_again) return answered;
  }
}

absl::StatusOr<Answered> Answerer::Ask(Flow flow) {
  if (const std::optional<std::string>& table = inputs_.flowing_table()) {
    if (question_.table_names != std::vector{*table} || question_.takes_all_columns ||
        inputs_.needs_second_pass()) {
      TC_RETURN_IF_ERROR(StopFlowing());
    } else {
      FileSource::Setup setup = SetupFor(question_);
      setup.next_file = std::bind_front(&Inputs::NextFlowing, &inputs_);
      tables_.Reset(std::move(setup));
    }
  }
  return Ask(std::nullopt, &flow);
}

absl::StatusOr<Answered> Answerer::AskWith(const Variation& variation) {
  return Ask(variation, nullptr);
}

}  // namespace tablecheck::query
