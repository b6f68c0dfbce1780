#include <algorithm>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/csv/footer.h"
#include "core/readers/csv/header_search.h"
#include "core/readers/csv/row_chooser.h"
#include "core/readers/decoding.h"
#include "core/readers/printed_sheet.h"
#include "core/readers/readers.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

// What a file's scanners share.
struct CsvFile {
  const TextOptions options;
  const ReadContext context;
  const CsvLayout layout;
  TextInput input;
  std::mutex mutex;  // For the rest.
  RowLabels labels;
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
  if (text == kUncalculated) {
    return Refusal(kMalformedTable, "",
                   "a formula has no stored value; open the workbook in a spreadsheet program, "
                   "recalculate it and save it");
  }
  if (text == kMergedAbove) {
    return Refusal(kAmbiguousInput, "",
                   "the cell is merged with one above, whose value may belong to each row or be "
                   "shared by them; write it in each row, or to count it once, use",
                   {{"null_tokens", Quote(text)}});
  }
  return Refusal(kMalformedTable, "",
                 absl::StrCat("the cell has the error ", Quote(text),
                              "; mend its formula, or if it stands for a missing value, use"),
                 {{"null_tokens", Quote(text)}});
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
      text = text.substr(0, Footer::Find(text, file_.options.footer_lines).start);
      return file_.options.quotes == Quotes::kNone ? text.size()
                                                   : WholeCsvRowsSize(text, layout_.delimiter);
    };
    TC_ASSIGN_OR_RETURN(piece_, file_.input.TakeRows(whole_size, buffer_));
    return !piece_.text.empty();
  }

  absl::Status Scan(BatchSink sink) override {
    const size_t bad_line = piece_.FindBadLine();
    if (piece_.is_last && bad_line == std::string_view::npos) DropFooter();
    tokens_.Split(piece_.text.substr(0, bad_line));
    if (layout_.is_sheet) RestoreLineEnds(std::span(buffer_).first(piece_.text.size()));
    const std::optional<size_t> stray_quote = tokens_.stray_quote();
    size_t row_count = tokens_.row_count();
    while (stray_quote && tokens_.RowStart(row_count) > *stray_quote) --row_count;

    RowChooser chooser(layout_, file_.options, piece_, tokens_);
    while (chooser.is_before(row_count)) {
      const absl::Status fault = chooser.Choose(row_count);
      const absl::Status status = HandOver(chooser, sink);
      const std::optional<size_t> row = status.ok() ? std::nullopt : RowOf(status);
      TC_RETURN_IF_ERROR(row ? Within(chooser.PlaceOf(chooser.rows()[*row]), status) : status);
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
    const RowLabels labels = chooser.Labels();
    const std::scoped_lock lock(file_.mutex);
    file_.labels.Merge(labels);
    return absl::OkStatus();
  }

 private:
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
    const CsvLines lines = SplitFirstLines(absl::StrCat(line, "\n"), layout_.delimiter,
                                           file_.options, layout_.is_sheet);
    return !lines.empty() && lines[0].filled() >= layout_.column_count &&
           std::ranges::any_of(lines[0].fields, CouldBeNumber) &&
           std::ranges::none_of(lines[0].fields, StartsAsTotal);
  }

  void DropFooter() {
    Footer footer = Footer::Find(piece_.text, file_.options.footer_lines);
    const std::scoped_lock lock(file_.mutex);
    Notes& notes = file_.context.notes;
    // The option is for all of a check's files, and a report seldom has its source's footer.
    if (file_.options.is_claim && LooksLikeRow(footer.last_dropped)) {
      notes.Add(
          "The claimed table ends in a row like any other, so no footer was dropped from it.");
      footer = Footer::Find(piece_.text, 0);
    }
    file_.has_dropped_footer = footer.is_whole;
    if (footer.row_count) file_.labels.stated = {*footer.row_count, piece_.Place(footer.start)};
    if (!footer.first_dropped.empty()) {
      const bool is_doubtful = LooksLikeRow(footer.first_dropped);
      notes.Add(absl::StrCat("A footer was dropped, from ", Quote(footer.first_dropped), " on",
                             is_doubtful ? ", though that line looks like a row." : "."),
                is_doubtful ? kDoubtfulFooter : "");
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
          text.empty() && (!is_there || layout_.is_sheet || !tokens_.IsQuoted(first + position));
      cells[row] = is_null ? Cell() : Cell::Text(text);
      if (text.empty() || !layout_.is_sheet || tokens_.IsQuoted(first + position)) continue;
      const absl::StatusOr<Cell> typed = TypedCell(text, file_.context);
      if (!typed.ok()) {
        fault = Within("column " + Quote(file_.context.columns.wanted()[column]), typed.status());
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
    const Type type = layout_.is_sheet ? Type::kMixed : Type::kUntyped;
    Batch batch{count};
    batch.columns.reserve(cells_.size());
    size_t good_count = count;
    absl::Status fault;
    for (size_t i = 0; i < cells_.size(); ++i) {
      const std::span<Cell> cells(cells_[i].data(), count);
      bool may_have_nulls = true;
      if (layout_.is_sheet || chooser.has_odd_widths()) {
        std::ranges::fill(cells, Cell());
        good_count = ReadEachCell(chooser, i, cells.first(good_count), fault);
      } else {
        may_have_nulls =
            tokens_.ReadColumn(chooser.first_fields(), layout_.positions[i], cells.data());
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
  bool has_noted_floats_ = false;
};

class CsvReader final : public TableReader {
 public:
  CsvReader(const TextOptions& options, const ReadContext& context, CsvLayout layout,
            TextInput input)
      : file_{options, context, std::move(layout), std::move(input)} {}

  std::vector<Type> types() const override {
    return std::vector(file_.layout.positions.size(),
                       file_.layout.is_sheet ? Type::kMixed : Type::kUntyped);
  }
  bool has_semicolons() const override {
    return file_.layout.delimiter == ';' && file_.layout.column_count > 1;
  }
  std::unique_ptr<Scanner> NewScanner() override { return std::make_unique<CsvScanner>(file_); }
  absl::Status Finish() override {
    if (file_.options.footer_lines > 0 && !file_.has_dropped_footer) {
      return Refusal(kMalformedTable, "", "there are not that many lines under the header; lower",
                     {{"footer_lines"}});
    }
    return file_.labels.Settle(file_.layout.column_count, file_.context);
  }

 private:
  CsvFile file_;
};

// `options` replace the context's for the text's own dialect.
OpenedReader OpenDelimited(ByteSource bytes, const TextOptions& options, const ReadContext& context,
                           bool is_sheet) {
  const ReadContext own{context.columns, context.notes, options, context.resources};
  TC_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(std::move(bytes), own, [&](ByteSource text) {
                        return options.quotes == Quotes::kBackslash
                                   ? WithDoubledQuotes(std::move(text), PossibleDelimiters(options))
                                   : text;
                      }));
  TC_ASSIGN_OR_RETURN(CsvLayout layout, CsvLayout::Read(input, own, is_sheet));
  return std::make_unique<CsvReader>(options, context, std::move(layout), std::move(input));
}

}  // namespace

OpenedReader OpenCsv(ByteSource bytes, const ReadContext& context) {
  return OpenDelimited(std::move(bytes), context.text, context, /*is_sheet=*/false);
}

OpenedReader OpenPrintedSheet(ByteSource bytes, const ReadContext& context) {
  TextOptions options = context.text;
  options.encoding.clear();
  options.delimiter = ',';
  options.quotes = Quotes::kDouble;
  return OpenDelimited(std::move(bytes), options, context, /*is_sheet=*/true);
}

}  // namespace tablecheck
