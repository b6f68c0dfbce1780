// Reads a claim's rows, and pairs its columns with the result's.
#include "core/check/claim/claim.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"
#include "core/sql/terms/conversions.h"
#include "core/tables/file_source.h"

namespace tablecheck::query {
namespace {

using Positions = std::vector<std::optional<size_t>>;  // For each of the result's columns.

// A name that the result has twice pairs with the claim's in turn.
Positions ByName(const std::vector<std::string>& wanted, const std::vector<std::string>& names) {
  Positions positions(wanted.size());
  std::vector<bool> is_taken(names.size());
  for (const bool exactly : {true, false}) {
    for (size_t i = 0; i < wanted.size(); ++i) {
      for (size_t position = 0; position < names.size() && !positions[i]; ++position) {
        if (is_taken[position] ||
            (exactly ? names[position] != wanted[i] : !NamesAreAlike(names[position], wanted[i]))) {
          continue;
        }
        positions[i] = position;
        is_taken[position] = true;
      }
    }
  }
  return positions;
}

absl::StatusOr<Positions> ByPosition(const std::vector<std::string>& wanted,
                                     const std::vector<std::string>& names, bool has_order) {
  const size_t first = names.size() == wanted.size() + 1 && IsPlaceholder(names[0]) ? 1 : 0;
  bool fits = names.size() == first + wanted.size() && (has_order || names.size() == 1);
  Positions positions;
  for (size_t i = 0; i < wanted.size() && fits; ++i) {
    const std::string& name = names[positions.emplace_back(first + i).value()];
    fits = NamesAreAlike(name, wanted[i]) ||
           std::ranges::none_of(wanted,
                                [&](const std::string& each) { return NamesAreAlike(name, each); });
  }
  if (fits) return positions;
  return Refusal(
      kUnknownColumn, "",
      absl::StrCat("its columns, ", ListNames(names), ", do not pair with the result's, ",
                   ListNames(wanted), "; give them those names"));
}

// As in a source, the exact spelling settles it.
absl::Status CheckNamesAreSingle(const std::vector<std::string>& wanted,
                                 const std::vector<std::string>& names,
                                 const Positions& positions) {
  for (size_t other = 0; other < names.size(); ++other) {
    if (std::ranges::count(positions, std::optional(other)) > 0) continue;
    for (size_t i = 0; i < wanted.size(); ++i) {
      const size_t own = positions[i].value();
      if (!NamesAreAlike(names[other], wanted[i]) ||
          (names[own] == wanted[i] && names[other] != wanted[i])) {
        continue;
      }
      return Refusal(kAmbiguousInput, "",
                     absl::StrCat("its columns ", std::min(own, other) + 1, " and ",
                                  std::max(own, other) + 1, " could each be ", Quote(wanted[i]),
                                  "; to choose one, rename or remove the other"));
    }
  }
  return absl::OkStatus();
}

Vector IsBlank(const Vector& column) {
  if (!HasCells(column.type)) return IsNull(column);
  return Or({{IsNull(column), TestText(column, &std::string_view::empty)}});
}

Vector AreAllBlank(std::span<const Vector> columns) {
  std::vector<Vector> blanks;
  for (const Vector& column : columns) blanks.push_back(IsBlank(column));
  return And(blanks);
}

class ClaimReader {
 public:
  ClaimReader(const Question& question, const Answer& answer, Job& job, Notes& notes)
      : question_(question), answer_(answer), job_(job), notes_(notes) {
    for (const Column& column : answer.columns) wanted_.push_back(column.name);
  }

  absl::StatusOr<Claim> FromValues() && {
    const std::vector<std::string>& values = question_.values;
    const std::string& path = claim_.path = kQuestion.Member(question_.values_field).ToPointer();
    if (values.size() != wanted_.size()) {
      return Refusal(kWrongLength, path,
                     absl::StrCat("give one for each of the result's columns, which are ",
                                  ListNames(wanted_)));
    }
    claim_.row_count = 1;
    for (size_t i = 0; i < values.size(); ++i) {
      const Cell cell = absl::EqualsIgnoreCase(values[i], "null") ||
                                std::ranges::count(question_.reading.null_tokens, values[i]) > 0
                            ? Cell()
                            : Cell::Text(values[i]);
      Column& column =
          claim_.columns.emplace_back(wanted_[i], Vector::OfCells(Type::kUntyped, {1, cell}));
      column.empty_text = values[i].empty() ? EmptyText::kNull : EmptyText::kTyped;
      column.spelling = SpellingOfValue(values[i], i);
      if (!values[i].empty()) column.survey.Add({&cell, 1});
      claim_.positions.push_back(i);
    }
    return std::move(*this).Finish();
  }

  absl::StatusOr<Claim> FromFiles(std::span<const TableFile> given) && {
    claim_.files = given;
    std::vector<TableFile> files(given.begin(), given.end());
    const bool has_totals = std::ranges::any_of(
        answer_.columns, [](const Column& column) { return !column.is_total.empty(); });
    for (TableFile& each : files) {
      if (question_.same_columns) continue;
      TextOptions& text = each.options.text;
      text.keeps_empty_rows = text.is_claim = true;
      if (has_totals || (!text.skip_total_rows && HasLabelLikeTotal())) {
        text.skip_total_rows = false;
      }
    }
    const TableFile& file = files[0];
    TC_ASSIGN_OR_RETURN(const auto source,
                        FileSource::Open(files, {wanted_, Role::kClaimed}, job_, notes_));
    // A list of no rows has no names either.
    const bool has_no_rows = source->column_names().empty() && source->estimated_rows() == 0;
    const absl::StatusOr<Positions> positions =
        Pair(has_no_rows ? wanted_ : source->column_names(), file);
    TC_RETURN_IF_ERROR(file.Placed(positions.status()));
    std::vector<size_t> read;
    std::vector<Type> types;
    for (size_t i = 0; i < wanted_.size(); ++i) {
      if (!(*positions)[i]) continue;
      TC_ASSIGN_OR_RETURN(
          const Traits traits,
          has_no_rows ? Traits() : source->TraitsOf(read.emplace_back((*positions)[i].value())));
      types.push_back(traits.type);
      if (!traits.origins.empty()) source->Watch(read.back());
      claim_.positions.push_back(i);
      claim_.columns.push_back({.name = wanted_[i],
                                .places = traits.places,
                                .spelling = traits.SpellingOr(file.options.reading.spelling)});
    }
    Table rows;
    for (bool is_verified = false; !is_verified;) {
      TableBuilder builder(types, job_);
      TC_RETURN_IF_ERROR(source->Scan(read, builder.sink()));
      TC_ASSIGN_OR_RETURN(rows, std::move(builder).Finish());
      TC_ASSIGN_OR_RETURN(is_verified, source->VerifyBlanks());
    }
    if (file.has_lines() && file.options.text.keeps_empty_rows)
      TC_RETURN_IF_ERROR(DropPadding(rows));
    claim_.row_count = rows.row_count;
    claim_.null_words = source->null_words();
    // People write 1,234 for over a thousand, unless they write decimal commas.
    const bool may_have_commas = question_.same_columns || answer_.has_decimal_commas ||
                                 source->has_decimal_commas() || source->has_semicolons();
    for (size_t i = 0; i < claim_.columns.size(); ++i) {
      Column& column = claim_.columns[i];
      column.written = rows.columns[i];
      column.spelling.numbers.is_open &= may_have_commas;
      if (has_no_rows) continue;
      column.survey = source->SurveyOf(read[i]);
      column.empty_text = source->EmptyTextIn(read[i]);
    }
    return std::move(*this).Finish();
  }

 private:
  Claim Finish() && {
    for (size_t i = 0; i < claim_.columns.size(); ++i) {
      const Column& computed = answer_.columns[claim_.positions[i]];
      const Spelling& spelling = claim_.columns[i].spelling;
      if (computed.type() == Type::kNumber) {
        spelling.NoteNumbers(computed.name, notes_);
        if (computed.written.type != Type::kNumber)
          computed.spelling.NoteNumbers(computed.name, notes_);
      }
      if (IsMoment(computed.type())) spelling.NoteDates(computed.name, notes_);
    }
    return std::move(claim_);
  }

  // Then such a claimed row is no total of the others.
  bool HasLabelLikeTotal() const {
    return std::ranges::any_of(answer_.columns, [](const Column& column) {
      return HasCells(column.written.type) && AnyTrue(TestText(column.written, StartsAsTotal));
    });
  }

  // A value may be spelt as the tables' cells are.
  Spelling SpellingOfValue(std::string_view text, size_t column) const {
    Spelling spelling = question_.reading.spelling;
    if (spelling.numbers == NumberFormat() && answer_.has_decimal_commas) {
      spelling.numbers.is_open = spelling.numbers.has_signs = true;
      spelling.numbers.decimal_comma = !SignedText::Split(text).HasTwoReadings() &&
                                       !Respell(SignedText::Split(text).digits, {false, true});
    }
    const std::optional<SpeltDate> date = ScanMoment(text) ? std::nullopt : SpeltDate::Scan(text);
    spelling.has_dates = date || ScanMoment(text);
    if (!date || spelling.dates != DateOrder::kIso) return spelling;
    const bool takes_tables = date->has_two_readings() && answer_.date_orders.size() == 1 &&
                              answer_.columns[column].written.type != Type::kUntyped;
    spelling.dates = takes_tables ? *answer_.date_orders.begin() : DateOrder::kEvident;
    spelling.has_open_dates = date->has_two_readings() && !takes_tables;
    spelling.unusual_date = text;
    return spelling;
  }

  absl::StatusOr<Positions> Pair(const std::vector<std::string>& names, const TableFile& file) {
    Positions positions = ByName(wanted_, names);
    const auto missing_count =
        static_cast<size_t>(std::ranges::count(positions, std::optional<size_t>()));
    if (!question_.same_columns) {
      if (missing_count == wanted_.size() && file.has_lines()) claim_.doubtful_header = names;
      TC_ASSIGN_OR_RETURN(positions, PairNames(wanted_, names, file.has_column_order));
    }
    std::vector<std::string> others;
    for (size_t i = 0; i < names.size(); ++i) {
      if (std::ranges::count(positions, std::optional(i)) == 0 && !IsPlaceholder(names[i])) {
        others.push_back(names[i]);
      }
    }
    if (!question_.same_columns) {
      if (!others.empty()) {
        notes_.Add(absl::StrCat("The claimed table has columns that were not checked: ",
                                ListNames(others), "."),
                   kColumnsUnchecked);
      }
      return positions;
    }
    claim_.unexpected_columns = others;
    for (size_t i = 0; i < wanted_.size(); ++i) {
      if (!positions[i] && !IsPlaceholder(wanted_[i])) claim_.missing_columns.push_back(wanted_[i]);
    }
    return positions;
  }

  // An empty CSV row is a row of nulls as far as the result has those, and otherwise padding.
  absl::Status DropPadding(Table& rows) {
    const Vector is_blank = AreAllBlank(rows.columns);
    if (!AnyTrue(is_blank)) return absl::OkStatus();
    std::vector<Vector> computed;
    computed.reserve(answer_.columns.size());
    for (const Column& column : answer_.columns) computed.push_back(column.written);
    const bool has_nulls = AnyTrue(AreAllBlank(computed));
    size_t end = rows.row_count;
    while (end > (has_nulls ? answer_.result.count : 0) && is_blank.Get<uint8_t>()[end - 1] != 0) {
      --end;
    }
    const Buffer<uint32_t> kept = has_nulls ? RowRange(0, end) : TrueRows(Not(is_blank));
    if (kept.size() < end) {
      notes_.Add("Claimed rows with every field empty were skipped; they could be nulls.",
                 kEmptyRows);
    }
    TC_ASSIGN_OR_RETURN(rows, SelectRows(rows, kept, job_.budget()));
    return absl::OkStatus();
  }

  const Question& question_;
  const Answer& answer_;
  Job& job_;
  Notes& notes_;
  std::vector<std::string> wanted_;
  Claim claim_;
};

}  // namespace

absl::StatusOr<Positions> PairNames(const std::vector<std::string>& wanted,
                                    const std::vector<std::string>& names, bool has_order) {
  Positions positions = ByName(wanted, names);
  const auto missing_count = std::ranges::count(positions, std::optional<size_t>());
  // The one that is left has its partner's place.
  if (const size_t own = std::ranges::find(positions, std::optional<size_t>()) - positions.begin();
      missing_count == 1 && has_order && names.size() == wanted.size() &&
      std::ranges::count(positions, std::optional(own)) == 0 &&
      std::ranges::none_of(wanted,
                           [&](const auto& each) { return NamesAreAlike(each, names[own]); })) {
    positions[own] = own;
  } else if (missing_count > 0) {
    return ByPosition(wanted, names, has_order);
  }
  TC_RETURN_IF_ERROR(CheckNamesAreSingle(wanted, names, positions));
  return positions;
}

absl::StatusOr<Claim> Claim::Read(const Question& question, std::span<const TableFile> files,
                                  const Answer& answer, Job& job, Notes& notes) {
  ClaimReader reader(question, answer, job, notes);
  return files.empty() ? std::move(reader).FromValues() : std::move(reader).FromFiles(files);
}

absl::Status Claim::Placed(size_t column, const absl::Status& status) const {
  if (status.ok() || IsForLackOfMemory(status)) return status;
  const absl::Status named = Within("column " + Quote(columns[column].name), status);
  if (files.empty()) return Within("", named, absl::StrCat(path, "/", column));
  const std::optional<size_t> row = RowOf(status);
  if (row && files.size() == 1 && files[0].is_json() && !files[0].pointer.empty()) {
    return Within("", named, absl::StrCat(files[0].pointer, "/", *row));
  }
  const absl::Status in_row = row ? Within(absl::StrCat("row ", *row + 1), named) : named;
  return files.size() == 1 ? files[0].Placed(in_row) : Within("the claimed table", in_row);
}

}  // namespace tablecheck::query
