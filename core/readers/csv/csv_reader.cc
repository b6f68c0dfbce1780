#include <algorithm>
#include <array>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/readers/csv/csv_header.h"
#include "core/readers/csv/csv_tokenizer.h"
#include "core/readers/csv/other_formats.h"
#include "core/readers/csv/row_labels.h"
#include "core/readers/readers.h"
#include "core/readers/text_input.h"

namespace tablecheck {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// What the header settled.
struct Layout {
  char delimiter = ',';
  size_t width = 0;
  std::vector<size_t> positions;  // Of the wanted columns.
  std::string header_line;        // Without its end.
  bool has_space_after_delimiter = false;
};

// What a file's scanners share.
struct CsvFile {
  const ReadContext context;
  const Layout layout;
  TextInput input;
  std::mutex mutex;  // For `labels`.
  RowLabels labels;
};

absl::Status Ragged(std::string_view row, size_t width, const Layout& layout) {
  const std::string detail =
      absl::StrCat("the row ", Quote(row), " has ", width, width == 1 ? " field" : " fields",
                   " but the header has ", layout.width);
  if (layout.width > 1 || layout.delimiter != ',') return Refusal(kMalformedTable, "", detail);
  return Refusal(kMalformedTable, "", detail + "; if the comma belongs to the cell, use",
                 {{"decimal_comma"}, {"thousands"}, {"delimiter"}});
}

class CsvScanner final : public Scanner {
 public:
  explicit CsvScanner(CsvFile& file)
      : file_(file), layout_(file.layout), tokens_(layout_.delimiter) {
    for (size_t i = 0; i < layout_.positions.size(); ++i) cells_.emplace_back(kBatchRows);
  }

  absl::StatusOr<bool> Take() override {
    const auto whole_size = [&](std::string_view text) {
      return WholeCsvRowsSize(text, layout_.delimiter);
    };
    TC_ASSIGN_OR_RETURN(piece_, file_.input.TakeRows(whole_size, buffer_));
    return !piece_.text.empty();
  }

  absl::Status Scan(BatchSink sink) override {
    const size_t bad_line = piece_.FindBadLine();
    tokens_.Split(piece_.text.substr(0, bad_line));
    const std::optional<size_t> stray_quote = tokens_.stray_quote();
    size_t row_count = tokens_.row_count();
    while (stray_quote && tokens_.RowStart(row_count) > *stray_quote) --row_count;

    next_row_ = next_field_ = 0;
    labels_ = {};
    last_total_row_.reset();
    while (next_row_ < row_count) {
      const absl::Status fault = ChooseRows(row_count);
      TC_RETURN_IF_ERROR(HandOver(sink));
      TC_RETURN_IF_ERROR(fault);
    }
    if (stray_quote) {
      return Within(piece_.Place(*stray_quote),
                    Refusal(kMalformedTable, "",
                            "a field opens with a quote, and text follows its closing quote; "
                            "is a quote left open, or not doubled?"));
    }
    if (bad_line != std::string_view::npos) return piece_.NotText(bad_line);
    if (tokens_.RowStart(row_count) < piece_.text.size()) {
      return InRow(row_count, Refusal(kMalformedTable, "", "a quote is never closed"));
    }
    ShareLabels();
    return absl::OkStatus();
  }

 private:
  absl::Status InRow(size_t row, const absl::Status& status) const {
    return Within(piece_.Place(tokens_.RowStart(row)), status);
  }

  // Chooses the next batch's rows from those before `end_row`. It stops short of a faulty one.
  absl::Status ChooseRows(size_t end_row) {
    const char* const text = piece_.text.data();
    const char delimiter = layout_.delimiter;
    const size_t usual_width = layout_.width;
    const std::string_view header = layout_.header_line;
    absl::Status fault;
    size_t row = next_row_;
    size_t field = next_field_;
    size_t count = 0;
    for (; row < end_row && count < kBatchRows; ++row) {
      const size_t width = tokens_.Width(row, field, usual_width);
      const char* const start = text + tokens_.RowStart(row);
      const bool may_be_header =
          *start == kByteOrderMark[0] || (*start == header[0] && RepeatsHeader(row));
      bool is_kept = true;
      if (width != usual_width || may_be_header || !StartsLikeData(start, delimiter)) [[unlikely]] {
        fault = CheckShape(row, width);
        if (!fault.ok()) break;
        is_kept = width == usual_width && IsKept(row, field);
      }
      rows_[count] = static_cast<uint32_t>(row);
      first_fields_[count] = static_cast<uint32_t>(field);
      count += is_kept ? 1 : 0;
      field += width;
    }
    next_row_ = row;
    next_field_ = field;
    chosen_count_ = count;
    return fault;
  }

  // In a file of one column, a cell may well equal its name.
  bool RepeatsHeader(size_t row) const {
    const std::string_view rest =
        absl::StripPrefix(piece_.text.substr(tokens_.RowStart(row)), kByteOrderMark);
    const std::string_view header = layout_.header_line;
    return layout_.width > 1 && rest.size() > header.size() && IsLineEnd(rest[header.size()]) &&
           rest.starts_with(header);
  }

  // A row of another width passes if there is nothing in it.
  absl::Status CheckShape(size_t row, size_t width) const {
    if (RepeatsHeader(row)) {
      return InRow(row, Refusal(kAmbiguousInput, "",
                                "this line repeats the header; name each file on its own instead "
                                "of joining them, or if it is data, quote one of its fields"));
    }
    const std::string_view text = tokens_.RowText(row);
    const auto is_blank = [&](char byte) {
      return byte == ' ' || byte == '\t' || byte == layout_.delimiter;
    };
    if (width == layout_.width || std::ranges::all_of(text, is_blank)) return absl::OkStatus();
    return InRow(row, Ragged(text, width, layout_));
  }

  // Also notes the row's label.
  bool IsKept(size_t row, size_t first_field) {
    const RowLabel label = LabelOf(tokens_, first_field, layout_.width);
    if (label == RowLabel::kEmpty && file_.context.text.keeps_empty_rows) return true;
    if (label == RowLabel::kEmpty && !labels_.first_empty) labels_.first_empty = PositionOf(row);
    if (label != RowLabel::kTotal) return label == RowLabel::kData;
    last_total_row_ = row;
    return file_.context.text.skip_total_rows != true;
  }

  RowLabels::Position PositionOf(size_t row) const { return {piece_.first_line, row}; }

  void ShareLabels() {
    if (last_total_row_) {
      labels_.has_total = true;
      if (PositionOf(*last_total_row_) >= labels_.last_filled) {
        labels_.last_filled = PositionOf(*last_total_row_);
        labels_.last_total_place = piece_.Place(tokens_.RowStart(*last_total_row_));
      }
    }
    const std::scoped_lock lock(file_.mutex);
    file_.labels.Merge(labels_);
  }

  // Hands over the chosen rows.
  absl::Status HandOver(BatchSink sink) {
    if (chosen_count_ == 0) return absl::OkStatus();
    labels_.last_filled = PositionOf(rows_[chosen_count_ - 1]);
    Batch batch{chosen_count_};
    batch.columns.reserve(cells_.size());
    size_t good_count = chosen_count_;
    for (size_t i = 0; i < cells_.size(); ++i) {
      const std::span<Cell> cells(cells_[i].data(), chosen_count_);
      const bool has_nulls = tokens_.ReadColumn(std::span(first_fields_).first(chosen_count_),
                                                layout_.positions[i], cells.data());
      const bool is_spaced = layout_.has_space_after_delimiter && layout_.positions[i] > 0;
      if (is_spaced) good_count = std::min(good_count, DropSpaces(cells));
      const auto values = Buffer<Cell>::Borrowing(cells);
      batch.columns.push_back(has_nulls || is_spaced ? Vector::OfCells(Type::kUntyped, values)
                                                     : Vector{Type::kUntyped, values});
    }
    if (good_count < chosen_count_) batch = batch.Slice(0, good_count);
    if (const absl::Status status = good_count > 0 ? sink(batch) : absl::OkStatus(); !status.ok()) {
      const std::optional<size_t> row = RowOf(status);
      return row ? InRow(rows_[*row], status) : status;
    }
    if (good_count == chosen_count_) return absl::OkStatus();
    return InRow(rows_[good_count],
                 Refusal(kAmbiguousInput, "",
                         "a space stands between the delimiter and an opening quote; remove it"));
  }

  // Drops one from the start of each cell. Says how many cells come before any that is then quoted.
  static size_t DropSpaces(std::span<Cell> cells) {
    for (size_t row = 0; row < cells.size(); ++row) {
      if (cells[row].is_null() || !cells[row].text().starts_with(' ')) continue;
      const std::string_view text = cells[row].text().substr(1);
      if (text.starts_with('"')) return row;
      cells[row] = text.empty() ? Cell() : Cell::Text(text);
    }
    return cells.size();
  }

  CsvFile& file_;
  const Layout& layout_;

  // The piece.
  std::string buffer_;
  TextPiece piece_;
  CsvTokenizer tokens_;
  size_t next_row_ = 0;
  size_t next_field_ = 0;
  RowLabels labels_;
  std::optional<size_t> last_total_row_;

  // The batch.
  size_t chosen_count_ = 0;
  std::array<uint32_t, kBatchRows> rows_;
  std::array<uint32_t, kBatchRows> first_fields_;
  std::vector<Buffer<Cell>> cells_;  // For each wanted column.
};

class CsvReader final : public TableReader {
 public:
  CsvReader(const ReadContext& context, Layout layout, TextInput input)
      : file_{context, std::move(layout), std::move(input)} {}

  std::vector<Type> types() const override {
    return std::vector(file_.layout.positions.size(), Type::kUntyped);
  }
  std::unique_ptr<Scanner> NewScanner() override { return std::make_unique<CsvScanner>(file_); }
  absl::Status Finish() override { return file_.labels.Settle(file_.layout.width, file_.context); }
  bool SkippedRowOfNulls() const override {
    return file_.layout.width > 1 && file_.labels.first_empty;
  }

 private:
  CsvFile file_;
};

}  // namespace

OpenedReader OpenCsv(ByteSource bytes, const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(TextInput input, TextInput::Open(std::move(bytes), context));
  TC_ASSIGN_OR_RETURN(std::string_view start, input.Peek(kHeaderSearchBytes));
  TC_RETURN_IF_ERROR(CheckIsNotAnotherFormat(start));
  if (start.size() == kHeaderSearchBytes) {
    start = start.substr(0, std::max<size_t>(WholeLinesSize(start), 1));
  }
  if (const TextPiece piece{start}; piece.FindBadLine() != std::string_view::npos) {
    return piece.NotText(piece.FindBadLine());
  }
  TC_ASSIGN_OR_RETURN(const CsvHeader header, FindCsvHeader(start, context));

  const std::vector<std::string_view> names(header.names.begin(), header.names.end());
  Layout layout{header.delimiter, names.size()};
  TC_ASSIGN_OR_RETURN(layout.positions, context.columns.Require(names));
  const std::string_view line = start.substr(header.begin, header.end - header.begin);
  layout.header_line = line.substr(0, line.find_last_not_of("\r\n") + 1);
  layout.has_space_after_delimiter =
      names.size() > 1 && !names[0].starts_with(' ') &&
      std::all_of(names.begin() + 1, names.end(), [](auto name) { return name.starts_with(' '); });
  input.Skip(header.end);
  return std::make_unique<CsvReader>(context, std::move(layout), std::move(input));
}

}  // namespace tablecheck
