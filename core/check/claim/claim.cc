// Reads a claim's rows, and pairs its columns with the result's.
#include "core/check/claim/claim.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/check/claim/claimed_values.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"
#include "core/sql/terms/conversions.h"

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
    for (const Answer::Column& column : answer.columns) wanted_.push_back(column.name);
  }

  absl::StatusOr<Claim> FromValues() && {
    const std::vector<std::string>& values = question_.values;
    const std::string path = kQuestion.Member(question_.is_audit ? "claims" : "values").ToPointer();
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
      claim_.columns.push_back({i, Vector::OfCells(Type::kUntyped, {1, cell}), std::nullopt,
                                &question_.reading.zone, SpellingOfValue(values[i], i)});
      claim_.columns[i].is_empty_null = values[i].empty();
      TC_RETURN_IF_ERROR(Within("", ReadValues(claim_.columns[i]), absl::StrCat(path, "/", i)));
    }
    return std::move(claim_);
  }

  absl::StatusOr<Claim> FromFiles(std::vector<TableFile> files) && {
    const bool has_totals = std::ranges::any_of(
        answer_.columns, [](const Answer::Column& column) { return !column.is_total.empty(); });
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
                        FileSource::Open(files, wanted_, Role::kClaimed, job_, notes_));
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
      claim_.columns.push_back({i,
                                {},
                                traits.places,
                                &question_.reading.zone,
                                traits.SpellingOr(file.options.reading.spelling),
                                source->has_csv()});
    }
    // People write 1,234 for over a thousand, unless they write decimal commas.
    const bool may_have_commas =
        answer_.has_decimal_commas || source->has_decimal_commas() || source->has_semicolons();
    for (ClaimedColumn& column : claim_.columns) column.spelling.numbers.is_open &= may_have_commas;
    TableBuilder builder(types, job_);
    uint32_t piece_count = 0;
    TC_RETURN_IF_ERROR(source->Scan(read, builder.sink(), piece_count));
    TC_ASSIGN_OR_RETURN(Table rows, std::move(builder).Finish());
    if (source->has_csv() && file.options.text.keeps_empty_rows) {
      TC_RETURN_IF_ERROR(DropPadding(rows));
    }
    claim_.row_count = rows.row_count;
    claim_.null_words = source->null_words();
    for (size_t i = 0; ClaimedColumn& column : claim_.columns) {
      column.written = rows.columns[i++];
      const absl::Status status = ReadValues(column);
      const std::optional<size_t> row = RowOf(status);
      const absl::Status in_row = row ? Within(absl::StrCat("row ", *row + 1), status) : status;
      TC_RETURN_IF_ERROR(files.size() == 1 ? file.Placed(in_row)
                                           : Within("the claimed table", in_row));
    }
    return std::move(claim_);
  }

 private:
  // Then such a claimed row is no total of the others.
  bool HasLabelLikeTotal() const {
    return std::ranges::any_of(answer_.columns, [](const Answer::Column& column) {
      return HasCells(column.values.type) && AnyTrue(TestText(column.values, StartsAsTotal));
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
                              answer_.columns[column].values.type != Type::kUntyped;
    spelling.dates = takes_tables ? *answer_.date_orders.begin() : DateOrder::kEvident;
    spelling.has_open_dates = date->has_two_readings() && !takes_tables;
    spelling.unusual_date = text;
    return spelling;
  }

  absl::StatusOr<Positions> Pair(const std::vector<std::string>& names, const TableFile& file) {
    Positions positions = ByName(wanted_, names);
    const auto missing_count =
        static_cast<size_t>(std::ranges::count(positions, std::optional<size_t>()));
    if (missing_count > 0 && !question_.same_columns) {
      if (missing_count == wanted_.size() && file.has_lines()) {
        claim_.doubtful_header = names;
      }
      return ByPosition(wanted_, names, file.has_column_order);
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
    for (const Answer::Column& column : answer_.columns) computed.push_back(column.values);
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

  absl::Status ReadValues(ClaimedColumn& claimed) {
    const Answer::Column& computed = answer_.columns[claimed.column];
    claimed.is_empty_null |= computed.is_from_csv;
    const Type type = computed.values.type;
    Spelling& spelling = claimed.spelling;
    if (type == Type::kUntyped) {
      spelling.has_dates |= IsMoment(claimed.written.type);
      const absl::StatusOr<DateOrder> order =
          IsSettled(spelling.dates) ? spelling.dates : SharedOrder(computed.spelling, spelling);
      TC_RETURN_IF_ERROR(Within("column " + Quote(computed.name), order.status()));
      spelling.dates = *order;
      if (!question_.same_columns) computed.spelling.NoteNumbers(computed.name, notes_);
    }
    if (type == Type::kNumber) spelling.NoteNumbers(computed.name, notes_);
    if (IsMoment(type)) spelling.NoteDates(computed.name, notes_);
    return Within("column " + Quote(computed.name),
                  ReadAs(computed.values.type, {!computed.is_total.empty(), question_.same_columns},
                         claimed, job_));
  }

  const Question& question_;
  const Answer& answer_;
  Job& job_;
  Notes& notes_;
  std::vector<std::string> wanted_;
  Claim claim_;
};

}  // namespace

absl::StatusOr<Claim> Claim::Read(const Question& question, const InputFiles& inputs,
                                  const Answer& answer, Job& job, Notes& notes) {
  ClaimReader reader(question, answer, job, notes);
  return inputs.claim.empty() ? std::move(reader).FromValues()
                              : std::move(reader).FromFiles(inputs.claim);
}

}  // namespace tablecheck::query
