// Reads a claim's rows, and pairs its columns with the result's.
#include "core/query/claim.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"
#include "core/query/claimed_values.h"

namespace tablecheck::query {
namespace {

using Positions = std::vector<std::optional<size_t>>;  // For each of the result's columns.

std::string Listed(const std::vector<std::string>& names) {
  constexpr size_t kMaxListed = 12;
  const auto quote = [](std::string* out, const std::string& name) { *out += Quote(name); };
  return absl::StrJoin(std::span(names).first(std::min(names.size(), kMaxListed)), ", ", quote) +
         (names.size() > kMaxListed ? " and more" : "");
}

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
  return Refusal(kUnknownColumn, "",
                 absl::StrCat("its columns, ", Listed(names), ", do not pair with the result's, ",
                              Listed(wanted), "; give them those names"));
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
      return Refusal(
          kWrongLength, path,
          absl::StrCat("give one for each of the result's columns, which are ", Listed(wanted_)));
    }
    claim_.row_count = 1;
    for (size_t i = 0; i < values.size(); ++i) {
      const Cell cell = absl::EqualsIgnoreCase(values[i], "null") ||
                                std::ranges::count(question_.reading.null_tokens, values[i]) > 0
                            ? Cell()
                            : Cell::Text(values[i]);
      claim_.columns.push_back(
          {i, Vector::OfCells(Type::kUntyped, {1, cell}), std::nullopt, &question_.reading});
      claim_.columns[i].is_empty_null = values[i].empty();
      TC_RETURN_IF_ERROR(Within("", ReadValues(claim_.columns[i]), absl::StrCat(path, "/", i)));
    }
    return std::move(claim_);
  }

  absl::StatusOr<Claim> FromFile(const TableFile& original) && {
    TableFile file = original;
    const bool has_totals = std::ranges::any_of(
        answer_.columns, [](const Answer::Column& column) { return !column.is_total.empty(); });
    if (!question_.same_columns) {
      file.options.text.keeps_empty_rows = true;
      if (has_totals || !file.options.text.skip_total_rows) {
        file.options.text.skip_total_rows = false;
      }
    }
    TC_ASSIGN_OR_RETURN(
        const auto source,
        FileSource::Open({&file, 1}, wanted_, FileSource::Json::kAsWritten, job_, notes_));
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
      claim_.columns.push_back(
          {i, {}, traits.places, &original.options.reading, source->has_csv()});
    }
    TableBuilder builder(types, job_);
    uint32_t piece_count = 0;
    TC_RETURN_IF_ERROR(source->Scan(read, builder.sink(), piece_count));
    TC_ASSIGN_OR_RETURN(Table rows, std::move(builder).Finish());
    if (source->has_csv() && file.options.text.keeps_empty_rows) {
      TC_RETURN_IF_ERROR(DropPadding(rows));
    }
    claim_.row_count = rows.row_count;
    for (size_t i = 0; ClaimedColumn& column : claim_.columns) {
      column.written = rows.columns[i++];
      const absl::Status status = ReadValues(column);
      const std::optional<size_t> row = RowOf(status);
      TC_RETURN_IF_ERROR(
          file.Placed(row ? Within(absl::StrCat("row ", *row + 1), status) : status));
    }
    return std::move(claim_);
  }

 private:
  absl::StatusOr<Positions> Pair(const std::vector<std::string>& names, const TableFile& file) {
    Positions positions = ByName(wanted_, names);
    const auto missing_count =
        static_cast<size_t>(std::ranges::count(positions, std::optional<size_t>()));
    if (missing_count > 0 && !question_.same_columns) {
      if (missing_count == wanted_.size() && file.format == v1::TABLE_FORMAT_CSV) {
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
                                Listed(others), "."),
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

absl::StatusOr<Claim> Claim::Read(const Question& question, const Inputs& inputs,
                                  const Answer& answer, Job& job, Notes& notes) {
  ClaimReader reader(question, answer, job, notes);
  return inputs.claim() ? std::move(reader).FromFile(inputs.claim().value())
                        : std::move(reader).FromValues();
}

}  // namespace tablecheck::query
