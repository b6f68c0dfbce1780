#include "core/check/ask/check.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/check/explain/mistakes.h"
#include "core/engine/numbers.h"

namespace tablecheck::query {
namespace {

using Reply = v1::CheckQueryResponse;
using Discrepancy = v1::QueryDiscrepancy;

bool HasOnlyNumbers(const ColumnPair& column) {
  constexpr size_t kSampleRows = 1000;
  const Vector& values = column.computed();
  for (uint32_t row = 0; row < std::min(values.size(), kSampleRows); ++row) {
    if (!values.is_null(row) && !column.NumberAt(row)) return false;
  }
  return true;
}

class Checker {
 public:
  // It adds to `notes`, and leaves them out of its reply. Those about reading the tables go to
  // `table_notes`.
  Checker(const Question& question, const InputFiles& inputs, Job& job, Notes& notes,
          Notes& table_notes, AuditFacts* facts)
      : question_(question),
        inputs_(inputs),
        facts_(facts),
        job_(job),
        notes_(notes),
        answerer_(question, inputs, job_, table_notes) {}

  NullWords null_words() const { return answerer_.null_words() | claim_.null_words; }

  absl::StatusOr<Reply> Run(bool explains) {
    TC_ASSIGN_OR_RETURN(answer_, Ask());
    TC_ASSIGN_OR_RETURN(claim_, Claim::Read(question_, inputs_, answer_, job_, notes_));
    job_.AllowPairs(Job::kMaxPairs);
    const Comparer comparer(question_, claim_, answer_, question_.closeness, job_);
    TC_ASSIGN_OR_RETURN(const std::vector<size_t> keys, KeyColumns(comparer));
    TC_ASSIGN_OR_RETURN(Differences differences, comparer.Compare(keys));
    if (!differences.holds()) {
      TC_ASSIGN_OR_RETURN(const bool holds_too, HoldsForAllLetters());
      if (holds_too) differences = {};
      if (!holds_too) TC_RETURN_IF_ERROR(CheckIsSurelyWrong(comparer, differences));
    }
    TC_ASSIGN_OR_RETURN(
        const std::vector<Finding> findings,
        WriteFindings(question_, claim_, comparer, keys, differences, job_, reply_));
    reply_.set_valid(reply_.discrepancy_count() == 0);
    reply_.set_rows_read(answerer_.rows_read());
    reply_.set_result_rows(static_cast<int64_t>(answer_.result.count));
    reply_.set_cells_checked(static_cast<int64_t>(claim_.row_count * claim_.columns.size()));
    if (!explains) return std::move(reply_);
    TC_RETURN_IF_ERROR(WatchRepeats());
    if (facts_ != nullptr) TC_RETURN_IF_ERROR(FindRepeatedKeys(comparer, keys));
    if (!differences.holds()) {
      NameDroppedGroups();
      OfferTolerance();
      const absl::Status explained = Work::Contain([&] {
        return MistakeFinder{question_, claim_, answer_, keys, answerer_, job_, notes_}.Explain(
            findings, reply_);
      });
      if (!explained.ok()) notes_.Add("There was not enough memory or time to look for causes.");
    }
    if (reply_.valid() && question_.partial && claim_.row_count == 0) {
      notes_.Add("The claimed table has no rows, so nothing was checked.", kNothingChecked);
    }
    for (const auto& [note, warning] : answer_.notes) notes_.Add(note, warning);
    return std::move(reply_);
  }

 private:
  absl::StatusOr<Answer> Ask() {
    TC_ASSIGN_OR_RETURN(Answer answer, answerer_.Run());
    if (facts_ == nullptr) return answer;
    facts_->rows_matched = 0;
    const Vector counts = Rescaled(answer.columns.back().values, 0);
    for (const int64_t count : counts.Get<int64_t>()) facts_->rows_matched += count;
    answer.columns.pop_back();
    return answer;
  }

  absl::StatusOr<std::vector<size_t>> KeyColumns(const Comparer& comparer) const {
    const std::vector<ColumnPair>& columns = comparer.columns();
    std::vector<size_t> keys;
    for (const std::string& name : question_.keys) {
      auto found = std::ranges::find_if(
          columns, [&](const ColumnPair& each) { return each.column().name == name; });
      if (found == columns.end()) {
        found = std::ranges::find_if(columns, [&](const ColumnPair& each) {
          return NamesAreAlike(each.column().name, name);
        });
      }
      if (found == columns.end()) {
        return Refusal(
            kUnknownColumn, kQuestion.Member("keys").ToPointer(),
            absl::StrCat("the result and the claim do not both have a column ", Quote(name)));
      }
      keys.push_back(found - columns.begin());
    }
    if (!keys.empty()) return keys;
    for (size_t i = 0; i < columns.size(); ++i) {
      const bool is_grouped_by =
          std::ranges::count(answer_.key_columns, columns[i].claimed().column) > 0;
      if (answer_.key_columns.empty() ? answer_.result.count > 1 && !HasOnlyNumbers(columns[i])
                                      : is_grouped_by) {
        keys.push_back(i);
      }
    }
    if (keys.size() == columns.size() && answer_.result.count == 1) keys.clear();
    return keys;
  }

  // In locale C only ASCII letters have a case, but in most databases all do.
  absl::StatusOr<bool> HoldsForAllLetters() {
    const Variation variation{Variation::Kind::kAllLetters};
    if (std::ranges::count(answer_.offers, variation) == 0) return false;
    TC_ASSIGN_OR_RETURN(const Answer other, answerer_.Run(variation));
    const Comparer comparer(question_, claim_, other, question_.closeness, job_);
    TC_ASSIGN_OR_RETURN(const bool holds, comparer.Holds(comparer.all_columns()));
    if (holds) {
      notes_.Add(std::string(kAllLettersNote));
    }
    return holds;
  }

  absl::Status CheckIsSurelyWrong(const Comparer& comparer, const Differences& differences) const {
    if (answer_.open_choice) {
      return Refusal(kOpenChoice, "",
                     "the claim is not the result that was found here, but it may be right. " +
                         *answer_.open_choice);
    }
    const std::vector<std::string>& header = claim_.doubtful_header;
    if (header.size() != claim_.columns.size() || claim_.row_count + 1 != answer_.result.count) {
      return absl::OkStatus();
    }
    for (size_t i = 0; i < header.size(); ++i) {
      const Vector& values = comparer.columns()[i].computed();
      const auto has_it = [&](uint32_t row) {
        return HasCells(values.type) && !values.is_null(row) &&
               values.Get<Cell>()[row].text() == header[i];
      };
      if (Claimed::ReadProse(Cell::Text(header[i]), {}).ok() ||
          ScanMoment(header[i], DateOrder::kAsSpelt) ||
          std::ranges::any_of(differences.missing, has_it)) {
        return inputs_.claim[0].Placed(
            Refusal(kAmbiguousInput, "",
                    "its first line looks like a row; put the columns' names above it"));
      }
    }
    return absl::OkStatus();
  }

  absl::Status WatchRepeats() {
    if (!answer_.may_repeat_summed_rows) return absl::OkStatus();
    job_.AllowPairs(Job::kMaxPairs);
    const absl::StatusOr<Answer> counted =
        Work::Contain([&] { return answerer_.Run(Variation{Variation::Kind::kCountsRepeats}); });
    if (!counted.ok()) {
      notes_.Add(
          "A join may have made some rows count more than once; there was not enough memory or "
          "time to tell.",
          kJoinFanOut);
      return absl::OkStatus();
    }
    for (const auto& [note, warning] : counted->notes) {
      if (warning == kJoinFanOut) notes_.Add(note, warning);
    }
    return absl::OkStatus();
  }

  absl::Status FindRepeatedKeys(const Comparer& comparer, const std::vector<size_t>& keys) {
    std::vector<uint32_t> claims;
    for (const Discrepancy& each : reply_.discrepancies()) {
      if (each.reason() == Discrepancy::REASON_UNEXPECTED_ROW) {
        claims.push_back(each.claimed_row() - 1);
      }
    }
    TC_ASSIGN_OR_RETURN(const Matching matching, comparer.MatchKeys(keys, claims));
    std::erase_if(claims, [&](uint32_t claim) { return matching.row_of[claim] == kNone; });
    facts_->repeated_keys.clear();
    for (const uint32_t claim : claims) facts_->repeated_keys.push_back(claim + 1);
    return absl::OkStatus();
  }

  void NameDroppedGroups() {
    for (Discrepancy& each : *reply_.mutable_discrepancies()) {
      const auto is_null = [&](size_t key) {
        return each.row().values(static_cast<int>(key)).has_null_value();
      };
      if (each.reason() == Discrepancy::REASON_MISSING_ROW && !question_.same_columns &&
          std::ranges::any_of(answer_.key_columns, is_null)) {
        each.add_likely_causes(v1::AuditDiscrepancy::CAUSE_NULL_GROUP_DROPPED);
      }
    }
  }

  void OfferTolerance() {
    const auto is_float_error = [](const Discrepancy& each) {
      return std::ranges::count(each.likely_causes(), v1::AuditDiscrepancy::CAUSE_FLOAT_ERROR) > 0;
    };
    if (reply_.discrepancies().empty() ||
        !std::ranges::all_of(reply_.discrepancies(), is_float_error)) {
      return;
    }
    Closeness wider = question_.closeness;
    wider.tolerance = Decimal(1, 9);
    const Comparer comparer(question_, claim_, answer_, wider, job_);
    if (comparer.Holds(comparer.all_columns()).value_or(false)) {
      reply_.set_sufficient_tolerance("1e-9");
    }
  }

  const Question& question_;
  const InputFiles& inputs_;
  AuditFacts* facts_;
  Job& job_;
  Notes& notes_;
  Answerer answerer_;
  Answer answer_;
  Claim claim_;
  Reply reply_;
};

// What a reply says is wrong, without why.
std::string FindingsOf(const Reply& reply) {
  std::string findings = absl::StrCat(reply.discrepancy_count());
  for (const Discrepancy& each : reply.discrepancies()) {
    absl::StrAppend(&findings, " ", each.reason(), each.computed(), each.row().SerializeAsString());
  }
  return findings;
}

absl::StatusOr<Reply> CheckAndWeighDoubts(const Question& question, const InputFiles& inputs,
                                          Job& job, AuditFacts* facts) {
  Notes notes;
  Notes table_notes;
  std::optional<Checker> checker(std::in_place, question, inputs, job, notes, table_notes, facts);
  TC_ASSIGN_OR_RETURN(Reply reply, checker->Run(/*explains=*/true));
  const NullWords words = checker->null_words() & ~question.quoted_null_words;
  checker.reset();
  if (question.exchange != nullptr) {
    question.exchange->notes = notes.all();
    question.exchange->notes.insert(table_notes.all().begin(), table_notes.all().end());
    return reply;
  }

  // A doubt about the files matters if reading them the other way finds something else.
  const auto matters = [&](absl::FunctionRef<void(Options&)> change) {
    InputFiles changed = inputs;
    for (auto& [name, files] : changed.tables) {
      for (TableFile& file : files) change(file.options);
    }
    for (TableFile& file : changed.claim) change(file.options);
    Notes unused;
    AuditFacts other_facts;
    job.AllowPairs(Job::kMaxPairs);
    const absl::StatusOr<Reply> other = Work::Contain([&] {
      return Checker(question, changed, job, unused, unused,
                     facts != nullptr ? &other_facts : nullptr)
          .Run(/*explains=*/false);
    });
    return !other.ok() || FindingsOf(*other) != FindingsOf(reply);
  };
  const auto take_as_null = [&](Options& options) {
    std::ranges::copy(SpellNullWords(words), std::back_inserter(options.reading.null_tokens));
  };
  if (words != 0 && matters(take_as_null)) NoteNullWords(words, notes);
  const bool empty_rows_matter = table_notes.Has(kEmptyRows) && matters([](Options& options) {
                                   options.text.keeps_empty_rows = true;
                                 });
  for (const auto& [note, warning] : table_notes.all()) {
    notes.Add(note, warning != kEmptyRows || empty_rows_matter ? warning : "");
  }
  TC_RETURN_IF_ERROR(WriteNotes(notes, question.strict, reply));
  return reply;
}

absl::StatusOr<Reply> CheckOnce(const Question& question, const Inputs& inputs,
                                const Resources& resources, AuditFacts* facts) {
  Job job(resources);
  return Work::Contain([&] { return CheckAndWeighDoubts(question, inputs.files(), job, facts); });
}

}  // namespace

absl::StatusOr<Reply> Check(const Question& question, const Inputs& inputs,
                            const Resources& resources, AuditFacts* facts) {
  if (question.values.empty() == inputs.files().claim.empty()) {
    return Refusal(!question.values.empty() ? kInvalidValue : kMissingField, "",
                   "say what is claimed in one way, with", {{"values"}, {"claimed"}});
  }
  absl::StatusOr<Reply> reply = CheckOnce(question, inputs, resources, facts);
  if (!IsForLackOfMemory(reply.status()) || resources.threads == 1) return reply;
  // Each thread may hold every group. So that threads change no reply, one has the last word.
  Resources alone = resources;
  alone.threads = 1;
  return CheckOnce(question, inputs, alone, facts);
}

}  // namespace tablecheck::query
