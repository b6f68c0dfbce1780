#include "core/readers/csv/csv_layout.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/csv/footer.h"
#include "core/readers/csv/header_search.h"
#include "core/readers/csv/other_formats.h"
#include "core/values/spellings.h"
#include "core/values/totals.h"
#include "re2/re2.h"

namespace tablecheck {
namespace {

// The whole lines that the header may be among.
absl::StatusOr<std::string_view> PeekAtStart(TextInput& input, const TextOptions& options) {
  TC_ASSIGN_OR_RETURN(std::string_view start, input.Peek(kHeaderSearchBytes));
  TC_RETURN_IF_ERROR(CheckIsNotAnotherFormat(start));
  const bool is_whole_file = start.size() < kHeaderSearchBytes;
  if (!is_whole_file) start = start.substr(0, std::max<size_t>(WholeLinesSize(start), 1));
  if (const TextPiece piece{start}; piece.FindBadLine() != std::string_view::npos) {
    return piece.NotText(piece.FindBadLine());
  }
  if (!is_whole_file) return start;
  const int footer_lines = options.footer_lines.value_or(0);
  const std::string_view table = start.substr(0, Footer::Find(start, footer_lines).start);
  if (IsFilled(table) || footer_lines == 0) return table;
  return Refusal(kMalformedTable, "", "nothing is left without the footer; lower",
                 {{"footer_lines"}});
}

// As sqlcmd, psql and Markdown draw under the header.
bool IsRule(const CsvLine& line) {
  return std::ranges::all_of(line.fields,
                             [](const std::string& field) {
                               return field.find_first_not_of("-+: ") == std::string::npos;
                             }) &&
         std::ranges::any_of(
             line.fields, [](const std::string& field) { return absl::StrContains(field, "---"); });
}

bool IsYear(std::string_view field) {
  int year = 0;
  return absl::SimpleAtoi(field, &year) && year >= 1800 && year <= 2200;
}

bool IsUnit(std::string_view field) {
  static const RE2 unit(R"((?i)[\[(].*[\])]|.*[%°$€£¥²³].*|\pL{1,3}/\pL{1,3}\d?|in \pL+|)"
                        R"([kmc]?[mglws]|t|h|min|kwh|lbs?|ft|usd|eur|gbp|chf|pcs|units?|count)");
  return RE2::FullMatch(field, unit);
}

class LayoutReader {
 public:
  LayoutReader(std::string_view start, const ReadContext& context, const SheetFacts* sheet)
      : start_(start), context_(context), options_(context.text), layout_{.sheet = sheet} {}

  // Says where the rows start.
  absl::StatusOr<size_t> Run() {
    TC_ASSIGN_OR_RETURN(header_, FindCsvHeader(start_, context_, is_sheet()));
    LookBelowHeader();
    WeighSharedHeaderLine();
    has_header_ = !LacksHeader();
    if (has_header_) {
      SkipUnits();
      WeighLinesAbove();
    } else {
      rows_start_ = header_.begin;
    }
    TC_RETURN_IF_ERROR(NameColumns());
    layout_.keeps_empty_rows =
        options_.keeps_empty_rows.value_or(context_.readings.Takes(Doubt::kEmptyRows));
    return rows_start_;
  }
  CsvLayout& layout() { return layout_; }

 private:
  bool is_sheet() const { return layout_.sheet != nullptr; }
  CsvLines Split(std::string_view text) const {
    return SplitFirstLines(text, header_.delimiter, options_, is_sheet());
  }
  int64_t LineAt(size_t offset) const { return 1 + CountLineEnds(start_.substr(0, offset)); }
  bool IsNamed() const { return header_.CountNamed(context_.columns.hints()) > 0; }

  // Says whether to take its second reading.
  bool Raise(Doubt kind, size_t offset, std::string_view text, bool can_stand_alone = false) const {
    context_.notes.Raise({kind, absl::StrCat(layout_.PlaceOf(LineAt(offset)), ": ", text),
                          absl::StrCat(LineAt(header_.begin)), can_stand_alone});
    return context_.readings.Takes(kind);
  }

  void SetShape(std::span<const CsvLine> rows) {
    RowShape& shape = layout_.shape = RowShape::Of(rows, margin_, end_);
    if (is_sheet()) return;
    shape.least_width = options_.takes_short_rows ? 1 : layout_.width;
    shape.most_width = layout_.width;
  }

  void LookBelowHeader() {
    layout_.delimiter = header_.delimiter;
    rows_start_ = header_.end;
    rows_ = Split(start_.substr(header_.end));
    if (!rows_.empty() && IsRule(rows_[0])) {
      context_.notes.Add("A line of dashes under a header was skipped.");
      SkipRows(1);
    }
    const std::vector<std::string>& names = header_.fields;
    const auto first = std::ranges::find_if(rows_, [](const CsvLine& row) {
      return row.filled() > 0 && std::ranges::none_of(row.fields, MeansTotal);
    });
    margin_ = 0;
    end_ = names.size();
    if (is_sheet()) {
      const auto is_unused = [&](size_t column) {
        return !IsFilled(names[column]) && std::ranges::none_of(rows_, [&](const CsvLine& row) {
          return column < row.fields.size() && IsFilled(row.fields[column]) &&
                 std::ranges::none_of(row.fields, MeansTotal);
        });
      };
      while (is_unused(margin_)) ++margin_;
      while (is_unused(end_ - 1)) --end_;
    } else if (first != rows_.end() && end_ > 1) {
      layout_.rows_end_in_delimiter =
          first->fields.size() == end_ + 1 && first->fields.back().empty();
      if (first->fields.size() + 1 == end_ && !IsFilled(names.back())) --end_;
    }
    layout_.width = end_ + (layout_.rows_end_in_delimiter ? 1 : 0);
    layout_.column_count = end_ - margin_;
    SetShape(rows_);
  }

  void SkipRows(size_t count) {
    count = std::min(count, rows_.size());
    if (count > 0) rows_start_ = header_.end + rows_[count - 1].end;
    rows_.erase(rows_.begin(), rows_.begin() + static_cast<ptrdiff_t>(count));
  }

  void WeighSharedHeaderLine() {
    if (!options_.shares_header_line || options_.header_line <= 1 || IsNamed() ||
        !layout_.shape.Fits(FieldsOf(header_))) {
      return;
    }
    TextOptions unset = options_;
    unset.header_line.reset();
    const absl::StatusOr<CsvLine> own = FindCsvHeader(
        start_, {context_.columns, context_.notes, unset, context_.resources}, is_sheet());
    if (own.ok() && own->begin < header_.begin &&
        Raise(Doubt::kSharedHeaderLine, header_.begin,
              "the header that was named for all files reads as a row of this one")) {
      header_ = *own;
      LookBelowHeader();
    }
  }

  bool HeaderReadsAsRow() const {
    const RowShape& shape = layout_.shape;
    const std::vector<std::string_view> names = FieldsOf(header_);
    if (!shape.HasItsKinds(names)) return false;
    bool is_like_rows = false;
    for (size_t column = 0; column < layout_.column_count && !rows_.empty(); ++column) {
      const std::string_view name = shape.At(names, column);
      const auto has_it = [&](const CsvLine& row) {
        return shape.At(FieldsOf(row), column) == name;
      };
      if (RowShape::KindOf(name) == RowShape::Kind::kEmpty) {
        is_like_rows |= shape.has_values(column) && IsNullWord(name);
        continue;
      }
      is_like_rows |= shape.has_values(column)
                          ? !IsYear(name) || IsYear(shape.At(FieldsOf(rows_[0]), column))
                          : RowShape::KindOf(name) != RowShape::Kind::kText ||
                                (layout_.column_count <= 16 && std::ranges::any_of(rows_, has_it));
    }
    return is_like_rows;
  }

  bool LacksHeader() const {
    if (options_.header_line) {
      return options_.header_line == 0 && !(options_.shares_header_line && IsNamed());
    }
    return !IsNamed() && HeaderReadsAsRow() &&
           Raise(Doubt::kNoHeader, header_.begin, "the first line reads as a row",
                 /*can_stand_alone=*/true);
  }

  void SkipUnits() {
    if (options_.unit_lines || options_.header_line == 1) {
      SkipRows(options_.unit_lines.value_or(0));
      return SetShape(rows_);
    }
    if (rows_.size() < 2 || rows_[0].filled() == 0 || layout_.column_count < 2) return;
    const RowShape shape = RowShape::Of(std::span(rows_).subspan(1), margin_, end_);
    const std::vector<std::string_view> fields = FieldsOf(rows_[0]);
    if (shape.HasFigures(fields)) return;
    int word_count = 0;
    bool has_label = false;
    bool has_unit = false;
    for (size_t column = 0; column < layout_.column_count; ++column) {
      const std::string_view field = shape.At(fields, column);
      const bool is_word = RowShape::KindOf(field) == RowShape::Kind::kText;
      if (shape.kinds[column] == RowShape::Kind::kNumber && is_word) {
        ++word_count;
        has_unit |= IsUnit(field);
      }
      has_label |= !shape.has_values(column) && is_word;
    }
    const bool is_sure = has_unit || !has_label;
    if (word_count >= (is_sure ? 1 : 2) &&
        Raise(Doubt::kUnitsLine, rows_start_, "the line under the header may give units",
              has_unit || (is_sure && shape.At(fields, 0).empty()))) {
      context_.notes.Add("A line of units under a header was skipped.");
      SkipRows(1);
      SetShape(rows_);
    }
  }

  void WeighLinesAbove() {
    if (options_.header_line || header_.begin == 0) return;
    const CsvLines above = Split(start_.substr(0, header_.begin));
    auto first = above.end();
    while (first != above.begin() && layout_.shape.Fits(FieldsOf(first[-1]))) --first;
    if (first != above.end() &&
        Raise(Doubt::kLinesAbove, first->begin, "the lines above the header read as rows")) {
      layout_.header_among_rows = {static_cast<int64_t>(header_.begin),
                                   static_cast<int64_t>(rows_start_)};
      rows_start_ = first->begin;
    }
  }

  absl::Status NameColumns() {
    std::vector<std::string> own(header_.fields.begin() + static_cast<ptrdiff_t>(margin_),
                                 header_.fields.begin() + static_cast<ptrdiff_t>(end_));
    layout_.has_space_after_delimiter =
        !is_sheet() && own.size() > 1 && !own[0].starts_with(' ') &&
        std::all_of(own.begin() + 1, own.end(), [](auto& name) { return name.starts_with(' '); });
    for (size_t i = 0; i < own.size() && !has_header_; ++i) own[i] = absl::StrCat("column", i + 1);
    const std::string_view line = start_.substr(header_.begin, header_.end - header_.begin);
    if (has_header_) layout_.header_line = line.substr(0, line.find_last_not_of("\r\n") + 1);
    TC_ASSIGN_OR_RETURN(layout_.positions, context_.columns.Require(std::vector<std::string_view>(
                                               own.begin(), own.end())));
    for (size_t& position : layout_.positions) position += margin_;
    if (is_sheet()) context_.columns.PlaceIn(layout_.sheet->name, margin_);
    return absl::OkStatus();
  }

  std::string_view start_;
  const ReadContext& context_;
  const TextOptions& options_;
  CsvLayout layout_;
  CsvLine header_;
  bool has_header_ = true;
  CsvLines rows_;  // Their offsets count from the header's end.
  size_t rows_start_ = 0;
  size_t margin_ = 0;  // The table's columns are the fields from here to `end_`.
  size_t end_ = 0;
};

}  // namespace

std::string CsvLayout::PlaceOf(int64_t line, std::optional<size_t> field) const {
  return sheet != nullptr ? CellName(sheet->name, line, field.value_or(shape.margin) + 1)
                          : absl::StrCat("line ", line);
}

absl::StatusOr<CsvLayout> CsvLayout::Read(TextInput& input, const ReadContext& context,
                                          const SheetFacts* sheet) {
  TC_ASSIGN_OR_RETURN(const std::string_view start, PeekAtStart(input, context.text));
  LayoutReader reader(start, context, sheet);
  TC_ASSIGN_OR_RETURN(const size_t rows_start, reader.Run());
  input.Skip(rows_start);
  return std::move(reader.layout());
}

}  // namespace tablecheck
