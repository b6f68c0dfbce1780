#include "core/sql/terms/filter_watch.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/engine/functions/logic.h"
#include "core/sql/terms/conditions.h"

namespace tablecheck {
namespace {

using Kind = Scalar::Kind;

constexpr size_t kMaxSamples = 5;
constexpr size_t kMaxSampleBytes = 256;

// A row that is refused here is either refused by the filter too, or kept from this by another
// term.
bool IsTrueOfAny(Frame& rows, Step condition) {
  const absl::StatusOr<Vector> truths = rows.Get(condition);
  return truths.ok() && (!truths->dictionary || AnyTrue(*truths->dictionary)) &&
         AnyTrue(truths->Flat());
}

void Offer(std::string_view text, std::set<std::string, std::less<>>& samples) {
  text = text.substr(0, kMaxSampleBytes);
  if ((samples.size() == kMaxSamples && text >= *samples.rbegin()) || samples.contains(text)) {
    return;
  }
  samples.emplace(text);
  if (samples.size() > kMaxSamples) samples.erase(std::prev(samples.end()));
}

// The doubted comparisons that AND, OR and NOT join, and whether each is negated.
std::vector<std::pair<Term, bool>> DoubtedIn(Term condition) {
  std::vector<std::pair<Term, bool>> found;
  absl::flat_hash_set<std::pair<Term, bool>> seen;
  for (std::vector<std::pair<Term, bool>> left = {{condition, false}}; !left.empty();) {
    const auto [term, is_negated] = left.back();
    left.pop_back();
    if (!seen.emplace(term, is_negated).second) continue;
    if (term->kind == Kind::kDoubted) found.emplace_back(term, is_negated);
    if (term->kind != Kind::kAnd && term->kind != Kind::kOr && term->kind != Kind::kNot) continue;
    for (const Term part : term->arguments) {
      left.emplace_back(part, is_negated != (term->kind == Kind::kNot));
    }
  }
  return found;
}

Term Disagreement(Terms& terms, Term one, Term other) {
  Scalar disagreement{
      {Type::kBoolean}, Kind::kCall, "disagree", {one, other}, [](Arguments truths) {
        return Disagree(truths[0], truths[1]);
      }};
  disagreement.keeps_nulls = false;
  return terms.Make(std::move(disagreement));
}

}  // namespace

FilterWatch::Post& FilterWatch::Watch(Term condition, Terms& terms, Compiler& compiler) {
  Post& post = posts_.emplace_back();
  post.notes_ = &notes_;
  const auto doubt = [&](Term sign, Term test, std::string_view surprise, Warning warning) {
    post.doubts_.emplace_back(
        compiler.Add(sign),
        test->place.Warn(warning, absl::StrCat("Some cells of column ", Quote(test->doubts->column),
                                               " ", surprise)));
  };
  const std::vector<std::pair<Term, bool>> tests = DoubtedIn(condition);
  for (const auto& [test, is_negated] : tests) {
    const Doubts& doubts = *test->doubts;
    for (size_t i = 0; i < doubts.notes.size(); ++i) {
      doubt(test->arguments[Doubts::kArgumentCount + i], test, doubts.notes[i], kComparedAsText);
    }
    if (doubts.text_test == nullptr) continue;
    Sighting& sighting = sightings_[doubts.text_test];
    sighting.comparison =
        absl::StrCat("Comparing column ", Quote(doubts.column), " with ", doubts.literals);
    sighting.place = test->place;
    sighting.is_text |= doubts.is_text;
    post.text_tests_.push_back({&sighting, compiler.Add(is_negated ? terms.Not(test) : test),
                                compiler.Add(test->arguments[Doubts::kValues]), doubts.is_text});
  }
  // There is a warning where a row's fate under the whole filter differs between two senses.
  const auto doubt_sense = [&](Doubts::Argument sense, Warning warning, std::string_view surprise) {
    TermMap meant;
    std::map<std::string, std::vector<Term>> disagreements;
    std::map<std::string, Term> first_tests;
    for (const auto& [test, is_negated] : tests) {
      if (test->arguments[sense] == test->arguments[Doubts::kWritten]) continue;
      meant[test] = test->arguments[sense];
      first_tests.emplace(test->doubts->column, test);
      disagreements[test->doubts->column].push_back(Disagreement(terms, test, meant[test]));
    }
    for (const auto& [column, signs] : disagreements) {
      doubt(terms.OnlyWhere(terms.Or(signs),
                            Disagreement(terms, condition, terms.Replace(condition, meant))),
            first_tests[column], surprise, warning);
    }
  };
  doubt_sense(
      Doubts::kIgnoringCase, kNearMatch,
      "differ from the filter's text only in letter case or outer spaces, and count as different.");
  doubt_sense(Doubts::kWholeDays, kLastDayMissed,
              "lie later on a day that the filter names, and a date stands for its midnight. For "
              "all of that day, compare with < and the next day.");
  return post;
}

void FilterWatch::Post::Observe(Frame& rows) {
  for (Doubt& doubt : doubts_) {
    if (!doubt.is_noted && IsTrueOfAny(rows, doubt.step) && !doubt.is_noted.exchange(true)) {
      notes_->Add(doubt.note);
    }
  }
  for (const auto& [sighting, matches, values, is_text] : text_tests_) {
    if (sighting->has_matched) continue;
    sighting->has_rows = true;
    if (IsTrueOfAny(rows, matches) || !rows.Get(matches).ok()) {
      sighting->has_matched = true;
    } else if (const absl::StatusOr<Vector> cells = rows.Get(values); is_text && cells.ok()) {
      sighting->Sample(cells->Flat());
    }
  }
}

void FilterWatch::Sighting::Sample(const Vector& cells) {
  std::unique_lock lock(mutex);
  std::set<std::string, std::less<>> least = samples;
  lock.unlock();
  for (const Cell& cell : cells.Get<Cell>()) {
    if (cell.has_text()) {
      Offer(cell.text(), least);
    } else if (!cell.is_null()) {
      Offer(PrintCell(cell), least);
    }
  }
  lock.lock();
  for (const std::string& sample : least) Offer(sample, samples);
}

void FilterWatch::Finish() {
  for (const auto& [start, sighting] : sightings_) {
    if (!sighting.is_text || !sighting.has_rows || sighting.has_matched) continue;
    const std::string samples = absl::StrJoin(
        sighting.samples, ", ", [](std::string* out, const auto& text) { *out += Quote(text); });
    Note note = sighting.place.Warn(
        kFilterMatchesNothing,
        absl::StrCat(sighting.comparison, " matched no row. ",
                     samples.empty() ? "It has no values" : "Its values include ", samples, "."));
    note.subject = sighting.comparison;
    notes_.Add(std::move(note));
  }
}

}  // namespace tablecheck
