#include <algorithm>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/readers/csv/footer.h"
#include "core/readers/csv/header_search.h"
#include "core/readers/csv/line_survey.h"
#include "core/readers/csv/row_chooser.h"
#include "core/readers/decoding.h"
#include "core/readers/printed_sheet.h"
#include "core/readers/readers.h"
#include "core/values/spellings.h"
#include "core/values/tidy_text.h"

namespace tablecheck {
namespace {

// What a file's scanners share.
struct CsvFile {
  const TextOptions options;
  const ReadContext context;
  const CsvLayout layout;
  TextInput input;
  std::vector<LineRun> dropped;
  bool has_started = false;
  bool ends_in_gap = false;  // The pieces so far.
  std::mutex mutex;          // For the rest.
  RowCounts counts;
  bool has_dropped_footer = false;
};

// Drops one from the start of each cell. Says how many cells come before any that is then quoted.
size_t DropSpaces(std::span<Cell> cells) {
  for (size_t row = 0; row < cells.size(); ++row) {
    if (cells[row].is_null() || !cells[row].text().starts_with(' ')) continue;
    const std::string_view text = cells[row].text().substr(1);
    if (text.starts_with('"')) return row;
    cells[row] = text.empty() ? Cell() : Cell::Text(text);
  }
  return cells.size();
}

// For what a printed sheet has without quotes.
absl::StatusOr<Cell> TypedCell(std::string_view text, const ReadContext& context) {
  if (text == "true" || text == "false") return Cell::Boolean(text == "true");
  if (text != kUncalculated && !text.starts_with('#')) return Cell::Numeral(text);
  if (context.is_preview || std::ranges::count(context.null_tokens, text) > 0) return Cell();
  if (text == "#N/A") return Cell::Text(text);
  if (text == kUncalculated) return UncalculatedFormula();
  if (text == kMergedAbove) {
    return Refusal(kAmbiguousInput, "",
                   "the cell is merged with one above, whose value may belong to each row or be "
                   "shared by them; to read it in each row, or else to count it once, use",
                   {{"no_null_tokens", Quote(text)}, {"null_tokens", Quote(text)}});
  }
  return Refusal(kMalformedTable, "",
                 absl::StrCat("the cell has the error ", Quote(text),
                              "; mend its formula, or if it stands for a missing value, use"),
                 {{"null_tokens", Quote(text)}});
}

// Leaves rows for the next piece, so that the last has enough of them to be judged by.
size_t SizeWithoutEnd(std::string_view lines) {
  constexpr size_t kMaxLeftBytes = 8 << 10;
  return WholeLinesSize(lines.substr(0, lines.size() - std::min(lines.size() / 4, kMaxLeftBytes)));
}

// Whether the last line may be an empty row.
bool EndsInGap(std::string_view lines) {
  lines = absl::StripSuffix(absl::StripSuffix(lines, "\n"), "\r");
  const size_t last = lines.find_last_not_of(" \t,;|");
  return last == std::string_view::npos || IsLineEnd(lines[last]);
}

class CsvScanner final : public Scanner {
 public:
  explicit CsvScanner(CsvFile& file)
      : file_(file),
        layout_(file.layout),
        tokens_(layout_.delimiter, file.options.quotes != Quotes::kNone) {
    for (size_t i = 0; i < layout_.positions.size(); ++i) cells_.emplace_back(kBatchRows);
  }

  absl::StatusOr<bool> Take() override {
    const auto whole_size = [&](std::string_view text, bool is_end) -> size_t {
      if (is_end) return 0;
      text = text.substr(0, WholeLinesSize(text));
      text = text.substr(0, Footer::Find(text, footer_lines()).start);
      const auto rows_size = [&](std::string_view lines) {
        return file_.options.quotes == Quotes::kNone ? lines.size()
                                                     : WholeCsvRowsSize(lines, layout_.delimiter);
      };
      const size_t size = rows_size(text.substr(0, SizeWithoutEnd(text)));
      return size > 0 ? size : rows_size(text);
    };
    TC_ASSIGN_OR_RETURN(piece_, file_.input.TakeRows(whole_size, buffer_));
    is_first_ = !std::exchange(file_.has_started, true);
    is_after_gap_ = std::exchange(file_.ends_in_gap, EndsInGap(piece_.text));
    return !piece_.text.empty();
  }

  // In place of Scan.
  absl::Status Survey(LineSurvey& survey) {
    Split();
    return survey.Add(piece_, tokens_);
  }

  absl::Status Scan(BatchSink sink) override {
    const size_t bad_line = Split();
    is_normalized_ = !MayBeUnnormalized(piece_.text);
    const std::optional<size_t> stray_quote = tokens_.stray_quote();
    size_t row_count = tokens_.row_count();
    while (stray_quote && tokens_.RowStart(row_count) > *stray_quote) --row_count;

    RowChooser chooser(layout_, file_.options, file_.dropped, piece_, tokens_, is_after_gap_);
    while (chooser.is_before(row_count)) {
      const absl::Status fault = chooser.Choose(row_count);
      const absl::Status status = HandOver(chooser, sink);
      const std::optional<size_t> row = status.ok() ? std::nullopt : RowOf(status);
      TC_RETURN_IF_ERROR(
          row ? Within(chooser.PlaceOf(chooser.rows()[*row], FieldOf(status)), status) : status);
      TC_RETURN_IF_ERROR(fault);
    }
    if (stray_quote) {
      return BadQuotes(*stray_quote,
                       "a field opens with a quote, and text follows its closing quote");
    }
    if (bad_line != std::string_view::npos) return piece_.NotText(bad_line);
    if (tokens_.RowStart(row_count) < piece_.text.size()) {
      return BadQuotes(tokens_.RowStart(row_count), "a quote is never closed");
    }
    RowCounts counts = chooser.counts();
    counts.has_odd_line = counts.has_odd_line || HasRemarkableEnd();
    const std::scoped_lock lock(file_.mutex);
    file_.counts.Merge(counts);
    return absl::OkStatus();
  }

 private:
  int footer_lines() const { return file_.options.footer_lines.value_or(0); }

  // Says where the first line that is not text starts.
  size_t Split() {
    const size_t bad_line = piece_.FindBadLine();
    if (piece_.is_last && bad_line == std::string_view::npos) DropFooter();
    tokens_.Split(piece_.text.substr(0, bad_line));
    if (is_sheet()) RestoreLineEnds(std::span(buffer_).first(piece_.text.size()));
    return bad_line;
  }

  bool is_sheet() const { return layout_.sheet != nullptr; }

  // A table with totals or notes shows it near its start or its end.
  bool HasRemarkableEnd() {
    constexpr size_t kLookedAtBytes = 64 << 10;
    constexpr size_t kLookedAtRows = 64;
    if (file_.context.is_preview || file_.context.odd_lines != nullptr) return false;
    const auto is_remarkable = [&](size_t from, size_t to, bool has_start, bool has_end) {
      LineSurvey survey(layout_, file_.options);
      return !survey.Add(piece_, tokens_, from, to).ok() || survey.IsRemarkable(has_start, has_end);
    };
    if (is_first_ && piece_.is_last) return is_remarkable(0, SIZE_MAX, true, true);
    const size_t size = piece_.text.size();
    const size_t row_count = std::min(tokens_.row_count(), kLookedAtRows);
    const size_t end_of_first = std::max(kLookedAtBytes, tokens_.RowStart(row_count));
    const size_t start_of_last = std::min(size - std::min(size, kLookedAtBytes),
                                          tokens_.RowStart(tokens_.row_count() - row_count));
    return (is_first_ && is_remarkable(0, end_of_first, true, false)) ||
           (piece_.is_last && is_remarkable(start_of_last, size, false, true));
  }

  std::optional<size_t> FieldOf(const absl::Status& fault) const {
    const std::vector<std::string>& names = file_.context.columns.wanted();
    const size_t column = std::ranges::find(names, ColumnNameOf(fault)) - names.begin();
    return column < names.size() ? std::optional(layout_.positions[column]) : std::nullopt;
  }
  absl::Status BadQuotes(size_t offset, std::string_view fault) const {
    const std::string_view line =
        piece_.text.substr(offset, piece_.text.find('\n', offset) - offset);
    const bool is_escaped = line.find("\\\"") != std::string_view::npos;
    return Within(piece_.Place(offset),
                  Refusal(kMalformedTable, "",
                          absl::StrCat(fault,
                                       is_escaped ? "; if quotes are escaped by a backslash"
                                                  : "; mend it, or if quotes are plain text",
                                       ", use"),
                          {{"quotes", is_escaped ? "backslash" : "none"}}));
  }

  bool LooksLikeRow(std::string_view line) const {
    const CsvLines lines =
        SplitFirstLines(absl::StrCat(line, "\n"), layout_.delimiter, file_.options, is_sheet());
    if (lines.empty()) return false;
    std::vector<std::string_view> fields = FieldsOf(lines[0]);
    // The line has lost the delimiters at its end.
    fields.resize(std::max(fields.size(), layout_.width));
    return layout_.shape.Fits(fields) && std::ranges::none_of(fields, [](std::string_view field) {
             return TotalLabelOf(field) >= TotalLabel::kStarts;
           });
  }

  void DropFooter() {
    Footer footer = Footer::Find(piece_.text, footer_lines());
    const std::scoped_lock lock(file_.mutex);
    Notes& notes = file_.context.notes;
    const bool is_shared = file_.options.shares_footer_lines;
    // A report seldom has its source's footer.
    bool has_none = is_shared && file_.options.is_claim && LooksLikeRow(footer.last_dropped);
    if (has_none) {
      notes.Add(
          "The claimed table ends in a row like any other, so no footer was dropped from it.");
    } else if (is_shared && !file_.options.is_claim && LooksLikeRow(footer.first_dropped)) {
      notes.Raise({Doubt::kSharedFooter,
                   absl::StrCat("the footer that was named for all files drops ",
                                Quote(footer.first_dropped), ", which reads as a row of this one"),
                   absl::StrCat(footer_lines())});
      has_none = file_.context.readings.Takes(Doubt::kSharedFooter);
    }
    if (has_none) footer = Footer::Find(piece_.text, 0);
    file_.has_dropped_footer = footer.is_whole;
    if (footer.row_count) file_.counts.stated = {*footer.row_count, piece_.Place(footer.start)};
    if (!footer.first_dropped.empty()) {
      notes.Add(absl::StrCat("A footer was dropped, from ", Quote(footer.first_dropped), " on."));
    }
    piece_.text = piece_.text.substr(0, footer.start);
  }

  // For rows of any width. Says how many cells come before one that is refused, and sets `fault`.
  size_t ReadEachCell(const RowChooser& chooser, size_t column, std::span<Cell> cells,
                      absl::Status& fault) {
    const size_t position = layout_.positions[column];
    for (size_t row = 0; row < cells.size(); ++row) {
      const size_t first = chooser.first_fields()[row];
      const bool is_there = position < tokens_.Width(chooser.rows()[row], first, layout_.width);
      const std::string_view text = is_there ? tokens_.Value(first + position) : "";
      const bool is_null =
          text.empty() && (!is_there || is_sheet() || !tokens_.IsQuoted(first + position));
      cells[row] = is_null ? Cell() : Cell::Text(text);
      if (text.empty() || !is_sheet() || tokens_.IsQuoted(first + position)) continue;
      const absl::StatusOr<Cell> typed = TypedCell(text, file_.context);
      if (!typed.ok()) {
        fault = InColumn(file_.context.columns.wanted()[column], typed.status());
        return row;
      }
      cells[row] = *typed;
      if (typed->has_text() && !has_noted_floats_ &&
          LeadingDigits(text.substr(1)) + 1 < text.size()) {
        file_.context.notes.Add(std::string(kFloatsNote));
        has_noted_floats_ = true;
      }
    }
    return cells.size();
  }

  // A fault has its row among the chosen ones.
  absl::Status HandOver(const RowChooser& chooser, BatchSink sink) {
    const size_t count = chooser.rows().size();
    if (count == 0) return absl::OkStatus();
    const Type type = is_sheet() ? Type::kMixed : Type::kUntyped;
    Batch batch{count};
    batch.columns.reserve(cells_.size());
    size_t good_count = count;
    absl::Status fault;
    for (size_t i = 0; i < cells_.size(); ++i) {
      const std::span<Cell> cells(cells_[i].data(), count);
      bool may_have_nulls = true;
      if (is_sheet() || chooser.has_odd_widths()) {
        std::ranges::fill(cells, Cell());
        good_count = ReadEachCell(chooser, i, cells.first(good_count), fault);
      } else {
        const CsvTokenizer::Seen seen =
            tokens_.ReadColumn(chooser.first_fields(), layout_.positions[i], cells.data());
        may_have_nulls = seen.has_nulls;
        if (is_normalized_ && !seen.has_odd_cells && i < 64) {
          batch.plain_columns |= uint64_t{1} << i;
        }
      }
      if (layout_.has_space_after_delimiter && layout_.positions[i] > 0) {
        may_have_nulls = true;
        if (const size_t unquoted = DropSpaces(cells.first(good_count)); unquoted < good_count) {
          good_count = unquoted;
          fault = Refusal(kAmbiguousInput, "",
                          "a space stands between the delimiter and an opening quote; remove it");
        }
      }
      const auto values = Buffer<Cell>::Borrowing(cells);
      batch.columns.push_back(may_have_nulls ? Vector::OfCells(type, values)
                                             : Vector{type, values});
    }
    if (is_sheet()) {
      batch.sheet_rows = Buffer<int64_t>(count);
      for (size_t i = 0; i < count; ++i) {
        batch.sheet_rows[i] = piece_.first_line + chooser.rows()[i];
      }
    }
    if (good_count == count) return sink(batch);
    if (good_count > 0) TC_RETURN_IF_ERROR(sink(batch.Slice(0, good_count)));
    return AtRow(good_count, fault);
  }

  CsvFile& file_;
  const CsvLayout& layout_;
  std::string buffer_;
  TextPiece piece_;
  CsvTokenizer tokens_;
  std::vector<Buffer<Cell>> cells_;  // For each wanted column.
  bool is_first_ = false;
  bool is_after_gap_ = false;  // These two are of the piece.
  bool is_normalized_ = false;
  bool has_noted_floats_ = false;
};

class CsvReader final : public TableReader {
 public:
  CsvReader(const TextOptions& options, const ReadContext& context, CsvLayout layout,
            TextInput input)
      : file_{options, context, std::move(layout), std::move(input)} {
    if (context.odd_lines != nullptr) {
      file_.dropped =
          LinesToDrop(*context.odd_lines, context.text, context.readings, context.notes);
    }
    if (const std::optional<LineRun> header = file_.layout.header_among_rows) {
      file_.dropped.insert(std::ranges::lower_bound(file_.dropped, *header), *header);
    }
  }

  std::vector<Type> types() const override {
    return std::vector(file_.layout.positions.size(),
                       file_.layout.sheet != nullptr ? Type::kMixed : Type::kUntyped);
  }
  bool has_semicolons() const override {
    return file_.layout.delimiter == ';' && file_.layout.column_count > 1;
  }
  std::optional<Layout> layout() const override {
    const CsvLayout& own = file_.layout;
    if (own.sheet != nullptr) return std::nullopt;
    std::string rows = absl::StrJoin(
        std::tuple(file_.input.line(), static_cast<int>(own.delimiter), own.column_count, own.width,
                   own.rows_end_in_delimiter, own.has_space_after_delimiter, own.keeps_empty_rows,
                   file_.context.odd_lines != nullptr, file_.dropped.size(), own.header_line),
        " ");
    for (const LineRun& run : file_.dropped) absl::StrAppend(&rows, " ", run.begin, "-", run.end);
    return Layout{rows, own.positions};
  }
  std::unique_ptr<Scanner> NewScanner() override { return std::make_unique<CsvScanner>(file_); }
  absl::Status Finish() override {
    if (file_.options.footer_lines > 0 && !file_.has_dropped_footer) {
      return Refusal(kMalformedTable, "", "there are not that many lines under the header; lower",
                     {{"footer_lines"}});
    }
    return file_.counts.Settle(file_.layout, file_.context);
  }

  bool may_have_odd_lines() const override {
    const SheetFacts* const sheet = file_.layout.sheet;
    return file_.counts.has_odd_line || (sheet != nullptr && !sheet->totals.empty());
  }

  absl::StatusOr<OddLines> FindOddLines() override {
    LineSurvey survey(file_.layout, file_.options, file_.layout.sheet);
    CsvScanner scanner(file_);
    while (true) {
      TC_RETURN_IF_ERROR(Work::Check());
      TC_ASSIGN_OR_RETURN(const bool has_more, scanner.Take());
      if (!has_more) return survey.Finish();
      TC_RETURN_IF_ERROR(scanner.Survey(survey));
    }
  }

 private:
  CsvFile file_;
};

// `options` replace the context's for the text's own dialect.
OpenedReader OpenDelimited(ByteSource bytes, const TextOptions& options, const ReadContext& context,
                           const SheetFacts* sheet) {
  const ReadContext own{context.columns, context.notes,   options, context.resources, {}, {},
                        false,           context.readings};
  TC_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(std::move(bytes), own, [&](ByteSource text) {
                        return options.quotes == Quotes::kBackslash
                                   ? WithDoubledQuotes(std::move(text), PossibleDelimiters(options))
                                   : text;
                      }));
  TC_ASSIGN_OR_RETURN(CsvLayout layout, CsvLayout::Read(input, own, sheet));
  return std::make_unique<CsvReader>(options, context, std::move(layout), std::move(input));
}

}  // namespace

OpenedReader OpenCsv(ByteSource bytes, const ReadContext& context) {
  return OpenDelimited(std::move(bytes), context.text, context, nullptr);
}

OpenedReader OpenCsv(ByteSource bytes, const TextOptions& options, const ReadContext& context) {
  return OpenDelimited(std::move(bytes), options, context, nullptr);
}

OpenedReader OpenPrintedSheet(ByteSource bytes, const SheetFacts& sheet,
                              const ReadContext& context) {
  TextOptions options = context.text;
  options.encoding.clear();
  options.delimiter = ',';
  options.quotes = Quotes::kDouble;
  if (sheet.range) {
    if (options.header_line != 0) options.header_line = sheet.range->first_row;
    if (options.shares_footer_lines || !options.footer_lines) options.footer_lines = 0;
    options.unit_lines = options.unit_lines.value_or(0);
    options.shares_header_line = false;
  }
  return OpenDelimited(std::move(bytes), options, context, &sheet);
}

}  // namespace tablecheck
