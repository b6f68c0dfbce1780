#include <arrow/buffer.h>
#include <arrow/csv/chunker.h>
#include <arrow/csv/parser.h>
#include <arrow/memory_pool.h>

#include <algorithm>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/readers/csv/csv_faults.h"
#include "core/readers/csv/csv_header.h"
#include "core/readers/readers.h"
#include "core/readers/text_input.h"

namespace tablecheck {
namespace {

using Parser = arrow::csv::BlockParser;

// What a row is, going by its first field that is not blank.
enum class Label : uint8_t { kEmpty, kData, kTotal };

Label LabelOf(std::string_view field, bool quoted) {
  if (!field.empty() && field[0] > ' ' && field[0] < 'A') return Label::kData;
  field = absl::StripAsciiWhitespace(field);
  if (field.empty()) return quoted ? Label::kData : Label::kEmpty;
  for (const std::string_view word : {"total", "totals", "subtotal", "grand total"}) {
    if (absl::EqualsIgnoreCase(absl::StripSuffix(field, ":"), word)) return Label::kTotal;
  }
  return Label::kData;
}

// What the header settled, and what blocks have committed since.
struct CsvFile {
  ReadContext context;
  arrow::csv::ParseOptions dialect;
  int32_t width = 0;
  std::vector<size_t> positions;
  std::string header_line;
  bool has_space_after_delimiter = false;

  bool has_empty_row = false;
  bool last_row_is_empty = false;
  std::optional<std::string> last_row_total_place;
};

class CsvBlock final : public Block {
 public:
  CsvBlock(CsvFile& file, TextPiece piece) : file_(file), piece_(std::move(piece)) {}

  absl::Status Decode() override {
    const absl::Status status = ParseUpToFault();
    LabelRows();
    FillCells();
    DropRows();
    return file_.has_space_after_delimiter ? TrimSpaces(status) : status;
  }

  void Commit() override {
    if (labels_.empty()) return;
    const auto last = std::ranges::find_if(labels_.rbegin(), labels_.rend(),
                                           [](Label label) { return label != Label::kEmpty; });
    const bool is_inner_empty = last != labels_.rend() &&
                                (file_.last_row_is_empty ||
                                 std::find(last, labels_.rend(), Label::kEmpty) != labels_.rend());
    file_.last_row_is_empty = labels_.back() == Label::kEmpty;
    file_.has_empty_row |= is_inner_empty || file_.last_row_is_empty;
    if (file_.width == 1 && (is_inner_empty || file_.last_row_is_empty)) {
      file_.context.notes.Add(
          "Empty lines in a one-column file were skipped; they could be nulls.");
    } else if (is_inner_empty) {
      file_.context.notes.Add("Rows with every field empty were skipped; they could be nulls.");
    }
    if (const std::optional<bool> skip = file_.context.text.skip_total_rows;
        skip != false && std::ranges::count(labels_, Label::kTotal) > 0) {
      file_.context.notes.Add(skip ? "Rows labelled as totals were left out."
                                   : "Rows labelled as totals were read like any other; "
                                     "--total-row skip leaves them out.");
    }
    if (last == labels_.rend()) return;
    file_.last_row_total_place.reset();
    if (*last == Label::kTotal) {
      file_.last_row_total_place = PlaceOfParsed(labels_.rend() - last - 1);
    }
  }

  std::string Place(size_t row) const override {
    size_t parsed_row = 0;
    for (size_t kept = 0; !IsKept(labels_[parsed_row]) || kept++ < row;) ++parsed_row;
    return PlaceOfParsed(parsed_row);
  }

 private:
  struct RaggedRow {
    std::string_view text;
    int32_t actual_columns;
  };

  struct Parsed {
    std::unique_ptr<Parser> parser;
    uint32_t size = 0;
    std::optional<RaggedRow> ragged;
    arrow::Status status;
  };

  Parsed Parse(size_t size, int32_t max_rows = std::numeric_limits<int32_t>::max()) const {
    Parsed parsed;
    arrow::csv::ParseOptions dialect = file_.dialect;
    dialect.quoting = piece_.text.find('"') != std::string::npos;  // It is quicker without.
    dialect.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
      const std::string blanks = {' ', '\t', '\r', '\n', file_.dialect.delimiter};
      if (row.text.find_first_not_of(blanks) == std::string_view::npos) {
        return arrow::csv::InvalidRowResult::Skip;
      }
      parsed.ragged = {row.text, row.actual_columns};
      return arrow::csv::InvalidRowResult::Error;
    };
    parsed.parser =
        std::make_unique<Parser>(arrow::system_memory_pool(), dialect, file_.width, -1, max_rows);
    parsed.status =
        parsed.parser->Parse(std::string_view(piece_.text).substr(0, size), &parsed.size);
    return parsed;
  }

  // Leaves parser_ with the rows before the first fault, so that errors come in the file's order.
  absl::Status ParseUpToFault() {
    const size_t bad_line = piece_.FindBadLine();
    const std::optional<CsvFault> fault =
        FindCsvFault(std::string_view(piece_.text).substr(0, bad_line), file_.dialect.delimiter,
                     file_.header_line);
    Parsed parsed = Parse(fault ? fault->offset : bad_line);
    absl::Status status;
    if (parsed.ragged) {
      const size_t offset = parsed.ragged->text.data() - piece_.text.data();
      status = Within(piece_.Place(offset), Ragged(*parsed.ragged));
      parsed = Parse(offset);
    } else if (fault) {
      status = Within(piece_.Place(fault->offset), fault->status);
    } else if (bad_line != std::string::npos) {
      status = piece_.NotText(bad_line);
    } else if (parsed.size < piece_.text.size()) {
      status = Within(piece_.Place(parsed.size),
                      Refusal(kMalformedTable, "", "a quote is never closed"));
    }
    if (!parsed.status.ok()) {
      status = Refusal(kMalformedTable, "", parsed.status.message());
      parsed = Parse(0);
    }
    parser_ = std::move(parsed.parser);
    return status;
  }

  absl::Status Ragged(const RaggedRow& row) const {
    const bool may_be_number = file_.width == 1 && file_.dialect.delimiter == ',';
    return Refusal(
        kMalformedTable, "",
        absl::StrCat("the row ", Quote(row.text), " has ", row.actual_columns,
                     row.actual_columns == 1 ? " field" : " fields", " but the header has ",
                     file_.width,
                     may_be_number ? "; if the comma belongs to the cell, use --decimal-comma, "
                                     "--thousands or --delimiter"
                                   : ""));
  }

  template <typename Visit>
  void VisitColumn(size_t column, Visit visit) const {
    size_t row = 0;
    std::ignore = parser_->VisitColumn(
        static_cast<int32_t>(column), [&](const uint8_t* data, uint32_t size, bool quoted) {
          visit(row++, std::string_view(reinterpret_cast<const char*>(data), size), quoted);
          return arrow::Status::OK();
        });
  }

  void LabelRows() {
    labels_.assign(parser_->num_rows(), Label::kEmpty);
    const bool is_alone = file_.width == 1;
    for (int32_t column = 0; column < file_.width && std::ranges::count(labels_, Label::kEmpty) > 0;
         ++column) {
      VisitColumn(column, [&](size_t row, std::string_view field, bool quoted) {
        if (labels_[row] == Label::kEmpty) labels_[row] = LabelOf(field, quoted);
      });
    }
    // A total needs a second column to stand in.
    if (is_alone) std::ranges::replace(labels_, Label::kTotal, Label::kData);
  }

  void FillCells() {
    const size_t width = file_.positions.size();
    cells.resize(labels_.size() * width);
    for (size_t i = 0; i < width; ++i) {
      VisitColumn(file_.positions[i], [&](size_t row, std::string_view field, bool /*quoted*/) {
        if (!field.empty()) cells[row * width + i] = Cell::Text(field);
      });
    }
  }

  bool IsKept(Label label) const {
    return label == Label::kData ||
           (label == Label::kTotal && file_.context.text.skip_total_rows != true);
  }

  void DropRows() {
    const size_t width = file_.positions.size();
    for (size_t row = 0; row < labels_.size(); ++row) {
      if (!IsKept(labels_[row])) continue;
      if (row != row_count) {
        std::copy_n(cells.data() + row * width, width, cells.data() + row_count * width);
      }
      ++row_count;
    }
    cells.resize(row_count * width);
  }

  absl::Status TrimSpaces(const absl::Status& later_fault) {
    const size_t width = file_.positions.size();
    for (size_t i = 0; i < cells.size(); ++i) {
      if (file_.positions[i % width] == 0 || cells[i].is_null()) continue;
      std::string_view text = cells[i].text();
      if (!absl::ConsumePrefix(&text, " ")) continue;
      cells[i] = text.empty() ? Cell() : Cell::Text(text);
      if (text.starts_with('"')) {
        row_count = i / width;
        cells.resize(row_count * width);
        return Within(
            Place(row_count),
            Refusal(kAmbiguousInput, "",
                    "a space stands between the delimiter and an opening quote; remove it"));
      }
    }
    return later_fault;
  }

  // Arrow counts rows and not lines, so this parses up to the row's end and counts back from there.
  std::string PlaceOfParsed(size_t row) const {
    const Parsed parsed = Parse(std::string::npos, static_cast<int32_t>(row) + 1);
    int64_t line =
        piece_.first_line + CountLineEnds(std::string_view(piece_.text).substr(0, parsed.size)) - 1;
    std::ignore =
        parsed.parser->VisitLastRow([&](const uint8_t* data, uint32_t size, bool /*quoted*/) {
          line -= CountLineEnds({reinterpret_cast<const char*>(data), size});
          return arrow::Status::OK();
        });
    return absl::StrCat("line ", line);
  }

  CsvFile& file_;
  TextPiece piece_;
  std::unique_ptr<Parser> parser_;  // Owns the cells' text.
  std::vector<Label> labels_;       // One for each parsed row, kept or not.
};

class CsvReader final : public TableReader {
 public:
  CsvReader(TextInput input, CsvFile file)
      : input_(std::move(input)),
        file_(std::move(file)),
        chunker_(arrow::csv::MakeChunker(file_.dialect)) {}

  absl::StatusOr<std::unique_ptr<Block>> Next() override {
    TC_ASSIGN_OR_RETURN(TextPiece piece, input_.TakeRows([&](std::string_view text) {
      return WholeRowsSize(text);
    }));
    if (piece.text.empty()) return nullptr;
    return std::make_unique<CsvBlock>(file_, std::move(piece));
  }

  absl::Status Finish() override {
    if (!file_.last_row_total_place || file_.context.text.skip_total_rows) return absl::OkStatus();
    return Within(*file_.last_row_total_place,
                  Refusal(kAmbiguousInput, "",
                          "the last row is labelled as a total, which would count everything "
                          "twice; say --total-row skip or --total-row keep"));
  }

  bool SkippedRowOfNulls() const override { return file_.width > 1 && file_.has_empty_row; }

 private:
  size_t WholeRowsSize(std::string_view text) const {
    text = text.substr(0, WholeLinesSize(text));
    if (text.find('"') == std::string_view::npos) return text.size();
    std::shared_ptr<arrow::Buffer> whole;
    std::shared_ptr<arrow::Buffer> partial;
    return chunker_->Process(std::make_shared<arrow::Buffer>(text), &whole, &partial).ok()
               ? whole->size()
               : 0;
  }

  TextInput input_;
  CsvFile file_;
  std::unique_ptr<arrow::Chunker> chunker_;
};

}  // namespace

OpenedReader OpenCsv(ByteSource bytes, const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(std::move(bytes), context));
  TC_ASSIGN_OR_RETURN(std::string_view start, input.Peek(kHeaderSearchBytes));
  TC_RETURN_IF_ERROR(CheckIsNotAnotherFormat(start));
  if (start.size() == kHeaderSearchBytes) {
    start = start.substr(0, std::max<size_t>(WholeLinesSize(start), 1));
  }
  if (const TextPiece piece{std::string(start)}; piece.FindBadLine() != std::string::npos) {
    return piece.NotText(piece.FindBadLine());
  }
  TC_ASSIGN_OR_RETURN(const CsvHeader header, FindCsvHeader(start, context));
  const TextPiece head = input.Take(header.end);

  CsvFile file{context, CsvDialect(header.delimiter), static_cast<int32_t>(header.names.size())};
  const std::vector<std::string_view> names(header.names.begin(), header.names.end());
  TC_ASSIGN_OR_RETURN(file.positions, context.columns.Require(names));
  file.dialect.ignore_empty_lines = file.width > 1;
  if (file.width > 1) {
    file.header_line =
        head.text.substr(header.begin, head.text.find_last_not_of("\r\n") + 1 - header.begin);
  }
  file.has_space_after_delimiter =
      file.width > 1 && !names[0].starts_with(' ') &&
      std::all_of(names.begin() + 1, names.end(), [](auto name) { return name.starts_with(' '); });
  return std::make_unique<CsvReader>(std::move(input), std::move(file));
}

}  // namespace tablecheck
