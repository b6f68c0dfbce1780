// What untyped columns hold, as the binder needs to know it before they have been read.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/engine/survey.h"
#include "core/sql/terms/term.h"

namespace tablecheck {

// It answers by the rows that have been seen, and remembers which answers later rows could change.
// Use from one thread.
class ColumnTypes {
 public:
  // Of all the columns that the cells may come from.
  static Survey SurveyOf(const Traits& cells);
  // Has the next scan see all that is needed for CompleteSurveyOf.
  static void Watch(const Traits& cells);
  static absl::StatusOr<Survey> CompleteSurveyOf(const Traits& cells);

  // As Survey::type.
  Type TypeOf(const Traits& cells);
  // The same, but values that stand beside words have no order, and are refused.
  absl::StatusOr<Type> OrderedTypeOf(const Traits& cells);
  // Numbers, unless they are moments or times or there are none.
  absl::StatusOr<Type> TypeForArithmetic(const Traits& cells);
  // The type in which two of the cells may be equal though their texts differ, or else kText.
  Type TypeOfTwins(const Traits& cells);
  // Whether a column of values may meet them, spelt otherwise, in a column of text. Here 0310 is
  // a twin of 310.
  bool MayHaveTwinsAmongText(const Traits& cells);

  // As Survey::number_kind.
  NumberKind NumberKindOf(const Origin& column);
  // Whether some answer rests on no cell at all.
  bool has_blind_guess() const;
  // Once the tables have been read: the name of a column that was not what it seemed, if any was.
  absl::StatusOr<std::optional<std::string>> FindMiss() const;

 private:
  using Question = std::function<int(const Survey&)>;
  struct Guess {
    Traits cells;
    Question question;
    int answer = 0;
  };

  int Ask(const Traits& cells, bool is_final, const Question& question);

  std::vector<Guess> guesses_;
};

// Such as CAST("Unit Price" AS numeric).
std::string CastOf(const Traits& cells, std::string_view type);

}  // namespace tablecheck
