#include "core/check/claim/claimed_values.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/check/claim/wanted_columns.h"
#include "core/values/spellings.h"
#include "core/values/tidy_text.h"

namespace tablecheck::query {
namespace {

// A value may be spelt as the tables' cells are.
Spelling SpellingOfValue(std::string_view text, size_t column, const Question& question,
                         const Answer& answer) {
  Spelling spelling = question.reading.spelling;
  if (spelling.numbers == NumberFormat() && answer.has_decimal_commas) {
    spelling.numbers.is_open = spelling.numbers.has_signs = true;
    spelling.numbers.decimal_comma = !SignedText::Split(text).HasTwoReadings() &&
                                     !Respell(SignedText::Split(text).digits, {false, true});
    if (SignedText::Split(text).HasTwoReadings() && absl::StrContains(text, '.')) {
      spelling.doubtful_number = text;
      if (question.claim_readings.Takes(Doubt::kThousandsPoints)) {
        spelling.numbers = {.decimal_comma = true, .thousands = true, .has_signs = true};
      }
    }
  }
  const std::optional<SpeltDate> date = ScanMoment(text) ? std::nullopt : SpeltDate::Scan(text);
  spelling.has_dates = date || ScanMoment(text);
  if (!date || spelling.dates != DateOrder::kIso) return spelling;
  const bool takes_tables = date->has_two_readings() && answer.date_orders.size() == 1 &&
                            answer.columns[column].written.type != Type::kUntyped;
  spelling.dates = takes_tables ? *answer.date_orders.begin() : DateOrder::kEvident;
  spelling.has_open_dates = date->has_two_readings() && !takes_tables;
  spelling.unusual_date = text;
  return spelling;
}

}  // namespace

absl::StatusOr<Claim> ReadClaimedValues(const Question& question, const Answer& answer,
                                        Notes& notes) {
  const WantedColumns wanted(question, answer);
  Claim claim;
  const std::vector<std::string>& values = question.values;
  const std::string& path = claim.path = kQuestion.Member(question.values_field).ToPointer();
  if (values.size() != wanted.names.size()) {
    return Refusal(kWrongLength, path,
                   absl::StrCat("give one for each of the result's columns, which are ",
                                ListNames(wanted.names)));
  }
  TC_RETURN_IF_ERROR(wanted.CheckIgnored(question, answer, {}));
  claim.row_count = 1;
  for (size_t i = 0; i < values.size(); ++i) {
    const bool tidies =
        question.reading.has_tidy_text.value_or(question.claim_readings.Takes(Doubt::kUntidyText));
    const auto text = std::make_shared<std::string>(tidies ? Tidied(values[i]) : values[i]);
    const bool is_null = absl::EqualsIgnoreCase(*text, "null") ||
                         std::ranges::count(question.reading.null_tokens, *text) > 0;
    const Cell cell = is_null ? Cell() : Cell::Text(*text);
    Column& column =
        claim.columns.emplace_back(wanted.names[i], Vector::OfCells(Type::kUntyped, {1, cell}));
    column.written.owner = text;
    column.empty_text = text->empty() ? EmptyText::kNull : EmptyText::kTyped;
    column.spelling = SpellingOfValue(*text, wanted.positions[i], question, answer);
    if (!text->empty()) column.survey.Add({&cell, 1});
    claim.positions.push_back(wanted.positions[i]);
  }
  claim.NoteSpellings(question, answer, notes);
  return claim;
}

}  // namespace tablecheck::query
