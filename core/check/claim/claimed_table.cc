#include "core/check/claim/claimed_table.h"

#include <algorithm>
#include <atomic>

#include "absl/strings/str_cat.h"
#include "core/check/claim/column_pairing.h"
#include "core/check/claim/cross_tab.h"
#include "core/check/claim/padding.h"
#include "core/check/claim/wanted_columns.h"
#include "core/check/parts/refusals.h"
#include "core/check/parts/stored_rows.h"
#include "core/engine/functions/logic.h"
#include "core/sql/terms/conversions.h"
#include "core/tables/file_source.h"
#include "core/values/spellings.h"
#include "core/values/totals.h"

namespace tablecheck::query {
namespace {

constexpr size_t kMaxCrossTabCells = 1'000'000;
constexpr size_t kCrossTabCellBytes = 512;

// Among a table's values a mark such as N/A is null, so one that is there is the query's own label.
bool HasLabels(const Vector& values) {
  const auto is_label = [](const Cell& cell) {
    return cell.kind() == Cell::Kind::kText && !cell.text().empty() &&
           !absl::ascii_isdigit(cell.text()[0]) && LooksLikeNull(cell.text());
  };
  return std::ranges::any_of(values.Get<Cell>(), is_label);
}

absl::StatusOr<bool> HasText(const Answer& answer, size_t position) {
  const Column& column = answer.columns[position];
  if (column.type() == Type::kText) return true;
  if (!HasCells(column.written.type)) return false;
  bool has_labels = HasLabels(column.written);
  if (answer.stored) {
    TC_RETURN_IF_ERROR(answer.stored->ForEachBatchOf(
        position, [&](const Vector& some) { has_labels = has_labels || HasLabels(some); }));
  }
  return has_labels;
}

// As the index is that pandas writes.
bool HasOnlyWholeNumbers(const Column& column) {
  return column.written.type > Type::kMixed ? column.type() == Type::kNumber && column.places == 0
                                            : column.survey.has_only_whole_numbers();
}

bool HasNumbers(const Column& column) {
  if (column.written.type > Type::kMixed) return column.type() == Type::kNumber;
  const Survey& survey = column.survey;
  return !survey.Has(CellClass::kCode) &&
         (survey.Has(CellClass::kNumber) ||
          (IsMeantAsNumber(survey.first(CellClass::kWord)) &&
           ClaimedNumber::Read(Cell::Text(survey.first(CellClass::kWord)), {}).ok()));
}

class ClaimReader {
 public:
  ClaimReader(const Question& question, const Answer& answer, Job& job, Notes& notes)
      : question_(question), answer_(answer), job_(job), notes_(notes), wanted_(question, answer) {}

  absl::StatusOr<Claim> FromFiles(std::span<const TableFile> given) && {
    claim_.files = given;
    std::vector<TableFile> files(given.begin(), given.end());
    const bool has_totals = std::ranges::any_of(
        answer_.columns, [](const Column& column) { return !column.is_total.empty(); });
    for (TableFile& each : files) {
      if (question_.same_columns) continue;
      TextOptions& text = each.options.text;
      text.keeps_empty_rows = text.is_claim = true;
      if (has_totals) text.skip_total_rows = false;
    }
    const TableFile& file = files[0];
    // The two sides of a diff are read alike.
    TC_ASSIGN_OR_RETURN(
        source_,
        FileSource::Open(
            files,
            {question_.same_columns ? std::vector<std::string>() : wanted_.names, Role::kClaimed,
             /*lists_all=*/true, /*keeps_floats=*/false, /*seeks_total_rows=*/true},
            job_, notes_));
    absl::StatusOr<Claim> claim = std::move(*this).FromSource(file);
    source_->ReportCells(notes_);
    return claim;
  }

 private:
  absl::StatusOr<Claim> FromSource(const TableFile& file) && {
    FileSource* const source = source_.get();
    // A list of no rows has no names either.
    const bool has_no_rows = source->column_names().empty() && source->estimated_rows() == 0;
    const std::vector<std::string>& names = has_no_rows ? wanted_.names : source->column_names();
    TC_RETURN_IF_ERROR(wanted_.CheckIgnored(question_, answer_, names));
    std::vector<std::string> headings;
    std::ranges::remove_copy_if(names, std::back_inserter(headings),
                                std::bind_front(&ClaimReader::IsIgnored, this));
    if (!question_.same_columns && file.has_column_order) {
      if (answer_.stored && CrossTab::MayBe(headings, answer_, wanted_.positions)) {
        return CannotSplit("the claim's headings may be those of a cross-tab");
      }
      if (const std::optional<CrossTab> shape =
              CrossTab::Of(headings, answer_, wanted_.positions)) {
        return std::move(*this).FromCrossTab(*shape, headings, file);
      }
    }
    const absl::StatusOr<Positions> positions = Pair(names, file);
    TC_RETURN_IF_ERROR(file.Placed(positions.status()));
    std::vector<size_t> read;
    std::vector<Type> types;
    for (size_t i = 0; i < wanted_.names.size(); ++i) {
      const std::optional<size_t> position = (*positions)[i];
      if (!position) continue;
      if (!has_no_rows && !question_.same_columns) {
        TC_ASSIGN_OR_RETURN(const bool is_text, HasText(answer_, wanted_.positions[i]));
        if (is_text) source->ExpectText(*position);
      }
      TC_ASSIGN_OR_RETURN(const Traits traits,
                          has_no_rows ? Traits() : source->TraitsOf(read.emplace_back(*position)));
      types.push_back(traits.type);
      if (!traits.origins.empty()) source->Watch(read.back());
      claim_.positions.push_back(wanted_.positions[i]);
      claim_.columns.push_back({.name = wanted_.names[i],
                                .places = traits.places,
                                .spelling = traits.SpellingOr(file.options.reading.spelling),
                                .position = *position,
                                .are_truths = traits.are_truths,
                                .text_kind = traits.text_kind});
    }
    const bool is_sheet =
        !read.empty() && claim_.files.size() == 1 && file.format == v1::TABLE_FORMAT_XLSX;
    const bool may_have_padding = file.has_lines() && file.options.text.is_claim && !types.empty();
    if (answer_.stored && is_sheet) return CannotSplit("the claim is a sheet");
    TC_ASSIGN_OR_RETURN(Table rows, answer_.stored ? StoreRows(read, types, may_have_padding)
                                                   : ReadRows(read, types, is_sheet));
    if (may_have_padding && !claim_.stored) {
      TC_RETURN_IF_ERROR(DropPadding(rows, types.size(), answer_, job_, notes_));
    }
    claim_.row_count = claim_.stored ? claim_.stored->row_count() : rows.row_count;
    if (is_sheet) PlaceOnSheet(rows.columns.back(), read);
    for (size_t i = 0; i < claim_.columns.size(); ++i) {
      Column& column = claim_.columns[i];
      column.written = rows.columns[i];
      column.spelling.numbers.is_open &= MayHaveDecimalCommas();
      if (has_no_rows) continue;
      column.survey = source->SurveyOf(read[i]);
      column.empty_text = source->EmptyTextIn(read[i]);
    }
    claim_.NoteSpellings(question_, answer_, notes_);
    return std::move(claim_);
  }

  // People write 1,234 for over a thousand, unless they write decimal commas.
  bool MayHaveDecimalCommas() const {
    return question_.same_columns || answer_.has_decimal_commas || source_->has_decimal_commas() ||
           source_->has_semicolons();
  }

  absl::StatusOr<Claim> FromCrossTab(const CrossTab& shape, std::span<const std::string> headings,
                                     const TableFile& file) && {
    const auto total = std::ranges::find_if(headings.subspan(1), MeansTotal);
    const Column& across = answer_.columns[shape.column_key];
    if (total != headings.end() && across.is_total.empty() &&
        CountAmongValues({&*total, 1}, across) == 0) {
      return file.Placed(Uncovered("its column " + Quote(*total) + " has totals", *total));
    }
    std::vector<size_t> read;
    std::vector<Type> types;
    std::vector<Column> columns;
    std::optional<Spelling> spelling;
    TC_ASSIGN_OR_RETURN(const bool has_labels, HasText(answer_, shape.row_key));
    for (size_t i = 0; i < source_->column_names().size(); ++i) {
      if (IsIgnored(source_->column_names()[i])) continue;
      if (read.empty() && has_labels) source_->ExpectText(i);
      TC_ASSIGN_OR_RETURN(const Traits traits, source_->TraitsOf(read.emplace_back(i)));
      types.push_back(traits.type);
      if (!traits.origins.empty()) source_->Watch(i);
      columns.push_back({.places = traits.places});
      const Spelling own = traits.SpellingOr(file.options.reading.spelling);
      if (read.size() > 1) spelling = spelling ? Spelling::Common(*spelling, own) : own;
    }
    const bool is_sheet = claim_.files.size() == 1 && file.format == v1::TABLE_FORMAT_XLSX;
    TC_ASSIGN_OR_RETURN(const Table rows, ReadRows(read, types, is_sheet));
    const size_t width = read.size() - 1;
    if (rows.row_count * width > kMaxCrossTabCells) {
      return file.Placed(
          Refusal(kLimitExceeded, "",
                  absl::StrCat("a cross-tab may have at most ", kMaxCrossTabCells, " cells")));
    }
    TC_RETURN_IF_ERROR(job_.budget().Take(rows.row_count * width * kCrossTabCellBytes));
    job_.budget().GiveBack(rows.row_count * width * kCrossTabCellBytes);
    for (size_t i = 0; i < columns.size(); ++i) columns[i].written = rows.columns[i];
    spelling->numbers.is_open &= MayHaveDecimalCommas();
    spelling->dates = file.options.reading.spelling.dates;
    const std::span<const TableFile> files = claim_.files;
    claim_ = Claim::Of(shape.Unpivot(headings, columns, answer_, question_.reading.zone), answer_,
                       *spelling);
    claim_.files = files;
    if (is_sheet) {
      std::vector<uint32_t> own_rows(claim_.row_count);
      for (size_t i = 0; i < own_rows.size(); ++i) own_rows[i] = i / width;
      PlaceOnSheet(rows.columns.back().Gather(own_rows), read);
    }
    notes_.Add("The claimed table was read as a cross-tab, whose headings are values of " +
               Quote(across.name) + ".");
    claim_.NoteSpellings(question_, answer_, notes_);
    return std::move(claim_);
  }

  void PlaceOnSheet(Vector rows, std::span<const size_t> columns) {
    claim_.sheet = source_->listing().sheet;
    claim_.sheet_rows = std::move(rows);
    for (const size_t column : columns) {
      claim_.sheet_columns.push_back(source_->listing().margin + column + 1);
    }
  }

  static absl::Status Uncovered(std::string_view fault, const std::string& name) {
    return Refusal(kAmbiguousInput, "",
                   absl::StrCat(fault, "; add it to the question, or leave it unchecked with"),
                   {{"ignore", Quote(name)}});
  }

  // A sheet's have their numbers in a last column.
  absl::StatusOr<Table> ReadRows(std::span<const size_t> columns, std::vector<Type> types,
                                 bool is_sheet) {
    if (is_sheet) types.push_back(Type::kNumber);
    while (true) {
      TableBuilder builder(types, job_);
      TC_RETURN_IF_ERROR(source_->Scan(columns, [&](int thread, uint32_t piece, Batch batch) {
        if (is_sheet) batch.columns.push_back({Type::kNumber, batch.sheet_rows});
        return builder.Add(thread, piece, batch);
      }));
      TC_ASSIGN_OR_RETURN(const bool is_verified, source_->VerifyCells());
      if (is_verified) return std::move(builder).Finish();
    }
  }

  // It gives the columns, with no rows.
  absl::StatusOr<Table> StoreRows(std::span<const size_t> columns, const std::vector<Type>& types,
                                  bool may_have_padding) {
    while (true) {
      const auto stored = std::make_shared<StoredRows>(types, StoredRows::Numbers::kByPlace, job_);
      std::atomic<bool> has_blank_rows = false;
      TC_RETURN_IF_ERROR(source_->Scan(columns, [&](int thread, uint32_t piece, Batch batch) {
        for (Vector& column : batch.columns) column = column.Flat();
        if (may_have_padding && AnyTrue(AreAllBlank(batch.columns))) has_blank_rows = true;
        return stored->Add(thread, piece, batch);
      }));
      TC_ASSIGN_OR_RETURN(const bool is_verified, source_->VerifyCells());
      if (!is_verified) continue;
      if (has_blank_rows) return CannotSplit("the claim has empty rows, which may be padding");
      stored->Finish();
      claim_.stored = stored;
      return stored->NoRows();
    }
  }

  bool IsIgnored(std::string_view name) const { return question_.Ignores(name); }

  absl::StatusOr<Positions> Pair(const std::vector<std::string>& all, const TableFile& file) {
    std::vector<std::string> names;
    std::vector<size_t> columns;
    for (size_t i = 0; i < all.size(); ++i) {
      if (IsIgnored(all[i])) continue;
      names.push_back(all[i]);
      columns.push_back(i);
    }
    Positions positions = ByName(wanted_.names, names);
    if (!question_.same_columns) {
      if (std::ranges::none_of(positions, &std::optional<size_t>::has_value) && file.has_lines()) {
        claim_.doubtful_header = names;
      }
      TC_ASSIGN_OR_RETURN(positions, PairNames(wanted_.names, names, file.has_column_order));
    }
    for (std::optional<size_t>& position : positions) {
      if (position) position = columns[*position];
    }
    for (const size_t column : columns) {
      if (std::ranges::count(positions, std::optional(column)) > 0) continue;
      TC_RETURN_IF_ERROR(LeaveUnpaired(all[column], column));
    }
    for (size_t i = 0; i < wanted_.names.size(); ++i) {
      if (!positions[i] && !IsNoData(answer_.columns[wanted_.positions[i]])) {
        claim_.missing_columns.push_back(wanted_.names[i]);
      }
    }
    return positions;
  }

  // It has no name, and is empty or else a first column that numbers the rows.
  static bool IsNoData(const Column& column) {
    const bool is_index = column.position == 0 || column.name.starts_with("__index_level_");
    return IsPlaceholder(column.name) &&
           (column.type() == Type::kUntyped || (is_index && HasOnlyWholeNumbers(column)));
  }

  // "Holds" covers every figure that was handed over.
  absl::Status LeaveUnpaired(const std::string& name, size_t position) {
    Column column{.name = name, .position = position};
    if (const absl::StatusOr<Traits> traits = source_->TraitsOf(position); !traits.ok()) {
      column.written.type = Type::kText;
    } else if (column.written.type = traits->type; traits->type > Type::kMixed) {
      column.places = traits->places;
    } else {
      // A column that cannot be read, such as one of lists, is no column of numbers.
      const absl::Status status = source_->CompleteSurvey(position);
      if (!IsOfBadData(status)) TC_RETURN_IF_ERROR(status);
      column.survey = source_->SurveyOf(position);
    }
    source_->Forget(position);
    if (IsNoData(column)) return absl::OkStatus();
    if (question_.same_columns) {
      claim_.unexpected_columns.push_back(name);
    } else if (const bool is_key = position == 0 && IsPlaceholder(name);
               is_key || HasNumbers(column)) {
      return Uncovered(
          is_key ? "its first column has no name, and pairs with none of the result's"
                 : "its column " + Quote(name) + " has numbers that the question does not cover",
          name);
    } else {
      notes_.Add(absl::StrCat("The claimed table's column ", Quote(name), " was not checked."));
    }
    return absl::OkStatus();
  }

  const Question& question_;
  const Answer& answer_;
  Job& job_;
  Notes& notes_;
  const WantedColumns wanted_;
  std::unique_ptr<FileSource> source_;
  Claim claim_;
};

}  // namespace

absl::StatusOr<Claim> ReadClaimedTable(const Question& question, std::span<const TableFile> files,
                                       const Answer& answer, Job& job, Notes& notes) {
  return ClaimReader(question, answer, job, notes).FromFiles(files);
}

}  // namespace tablecheck::query
