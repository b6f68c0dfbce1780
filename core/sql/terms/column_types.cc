#include "core/sql/terms/column_types.h"

#include <algorithm>
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/sql/terms/source.h"

namespace tablecheck {

std::string CastOf(const Traits& cells, std::string_view type) {
  return absl::StrCat("CAST(", Shorten(SpellName(cells.name), 60), " AS ", type, ")");
}

Survey ColumnTypes::SurveyOf(const Traits& cells) {
  Survey all;
  for (const Origin& origin : cells.origins) all.Merge(origin.table->SurveyOf(origin.column));
  return all;
}

void ColumnTypes::Watch(const Traits& cells) {
  if (SurveyOf(cells).is_surely_text()) return;
  for (const Origin& origin : cells.origins) origin.table->Watch(origin.column);
}

absl::StatusOr<Survey> ColumnTypes::CompleteSurveyOf(const Traits& cells) {
  for (const Origin& origin : cells.origins) {
    if (SurveyOf(cells).is_surely_text()) break;
    TC_RETURN_IF_ERROR(origin.table->CompleteSurvey(origin.column));
  }
  return SurveyOf(cells);
}

int ColumnTypes::Ask(const Traits& cells, bool is_final, const Question& question) {
  const int answer = question(SurveyOf(cells));
  if (is_final) return answer;
  for (const Origin& origin : cells.origins) origin.table->Watch(origin.column);
  guesses_.push_back({cells, question, answer});
  return answer;
}

absl::StatusOr<std::optional<std::string>> ColumnTypes::FindMiss() const {
  for (const auto& [cells, question, answer] : guesses_) {
    for (const Origin& origin : cells.origins) {
      TC_RETURN_IF_ERROR(origin.table->CompleteSurvey(origin.column));
    }
    if (question(SurveyOf(cells)) != answer) return cells.name;
  }
  return std::nullopt;
}

bool ColumnTypes::has_blind_guess() const {
  return std::ranges::any_of(
      guesses_, [](const Guess& guess) { return SurveyOf(guess.cells).type() == Type::kUntyped; });
}

Type ColumnTypes::TypeOf(const Traits& cells) {
  return static_cast<Type>(Ask(cells, SurveyOf(cells).is_surely_text(), [](const Survey& survey) {
    return static_cast<int>(survey.type());
  }));
}

absl::StatusOr<Type> ColumnTypes::OrderedTypeOf(const Traits& cells) {
  const Survey seen = SurveyOf(cells);
  const int type = Ask(cells, seen.Has(CellClass::kCode), [](const Survey& survey) {
    return survey.mixture() ? -1 : static_cast<int>(survey.type());
  });
  const auto mixture = seen.mixture();
  if (!mixture) return static_cast<Type>(type);
  const auto [value, stray] = *mixture;
  const auto [plural, cast] = value == CellClass::kNumber ? std::pair("numbers", "numeric")
                              : value == CellClass::kTime ? std::pair("times", "time")
                                                          : std::pair("dates", "timestamp");
  const std::string fault =
      absl::StrCat("column ", Quote(cells.name), " has ", plural, " like ",
                   Quote(seen.first(value)), " and also ", Quote(seen.first(stray)),
                   ", so it has no one order; write ", CastOf(cells, "text"));
  if (stray != CellClass::kMark) {
    return Refusal(kAmbiguousInput, "", absl::StrCat(fault, " or ", CastOf(cells, cast)));
  }
  return Refusal(kAmbiguousInput, "", fault + ", or if it stands for a missing value, use",
                 {{"null_tokens", Quote(seen.first(stray))}});
}

absl::StatusOr<Type> ColumnTypes::TypeForArithmetic(const Traits& cells) {
  // Any other cell beside a number is refused when it is read as one.
  const auto is_for_numbers = [](const Survey& survey) {
    const auto mixture = survey.mixture();
    const Type type = survey.type();
    return survey.Has(CellClass::kCode) ||
           (mixture ? mixture->first == CellClass::kNumber
                    : type != Type::kUntyped && type <= Type::kNumber);
  };
  const Survey seen = SurveyOf(cells);
  if (Ask(cells, seen.Has(CellClass::kNumber) || seen.Has(CellClass::kCode), is_for_numbers) != 0) {
    return Type::kNumber;
  }
  return OrderedTypeOf(cells);
}

NumberKind ColumnTypes::NumberKindOf(const Origin& column) {
  const Traits cells{.name = column.table->column_names()[column.column], .origins = {column}};
  return static_cast<NumberKind>(
      Ask(cells, SurveyOf(cells).number_kind() == NumberKind::kDecimal,
          [](const Survey& survey) { return static_cast<int>(survey.number_kind()); }));
}

Type ColumnTypes::TypeOfTwins(const Traits& cells) {
  return static_cast<Type>(Ask(cells, SurveyOf(cells).is_surely_text(), [](const Survey& survey) {
    const bool has_twins = survey.may_have_twins() && !survey.has_short_years();
    return static_cast<int>(has_twins ? survey.type() : Type::kText);
  }));
}

bool ColumnTypes::MayHaveTwinsAmongText(const Traits& cells) {
  const auto has_values = [&](const Origin& origin) {
    const Type type = TypeOf({.origins = {origin}});
    return type == Type::kNumber || type >= Type::kDate;
  };
  return cells.origins.size() > 1 && TypeOf(cells) == Type::kText &&
         std::ranges::any_of(cells.origins, has_values) &&
         Ask(cells, /*is_final=*/false, [](const Survey& survey) {
           return static_cast<int>(survey.may_have_twins() || survey.Has(CellClass::kCode));
         }) != 0;
}

}  // namespace tablecheck
