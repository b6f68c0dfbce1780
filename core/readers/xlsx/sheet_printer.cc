// Streams a sheet's XML as the text that OpenPrintedSheet takes.
#include <algorithm>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/printed_sheet.h"
#include "core/readers/readers.h"
#include "core/readers/xlsx/formulas.h"
#include "core/readers/xlsx/merged_cells.h"
#include "core/readers/xlsx/shared_strings.h"
#include "core/readers/xlsx/sheet_cells.h"
#include "core/values/number_format.h"
#include "core/values/numeral.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

constexpr int64_t kMaxSheetRows = 1 << 24;  // LibreOffice's largest sheets.
constexpr int64_t kMaxSheetColumns = 1 << 14;
// A row gets a copy of each merged cell that reaches it.
constexpr size_t kMaxMergedCellBytes = 1 << 10;

class SheetPrinter final : XmlPart {
 public:
  SheetPrinter(ByteSource bytes, const Archive& archive, Workbook book, MergedCells merged,
               SheetFacts& facts, const ReadContext& context)
      : XmlPart(std::move(bytes)),
        archive_(archive),
        book_(std::move(book)),
        merged_(std::move(merged)),
        facts_(facts),
        notes_(context.notes),
        repeats_numbers_(context.text.is_claim || context.text.repeats_merged_numbers),
        bytes_left_(2 * archive.max_part_bytes()) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) {
    while (taken_ == out_.size() && !is_over()) {
      out_.clear();
      taken_ = 0;
      const absl::Status status = ParseSome();
      TC_RETURN_IF_ERROR(
          row_ > 0 ? Within(CellName(facts_.name, row_, std::max<int64_t>(column_, 1)), status)
                   : status);
      // Shared strings and gaps can make far more text than the XML has.
      bytes_left_ -= std::ssize(out_);
      if (bytes_left_ < 0) {
        return Refusal(kLimitExceeded, "",
                       absl::StrCat("this sheet's cells may inflate to at most ",
                                    2 * archive_.max_part_bytes(), " bytes; save it as CSV"));
      }
    }
    const size_t size = out_.copy(buffer.data(), buffer.size(), taken_);
    taken_ += size;
    return size;
  }

 private:
  // What the tags of one cell have said.
  struct OpenCell {
    std::string type;
    Shown shown = Shown::kNumber;
    bool has_formula = false;
    bool has_value = false;
  };

  absl::Status Start(std::string_view name, XmlAttributes attributes) override {
    if (cell_) {
      cell_->has_formula |= name == "f";
      cell_->has_value |= name == "v" || name == "is";
      text_ = name == "v" && cell_->type != "inlineStr" ? &value_ : rich_text_.Start(name, value_);
      if (name == "f") text_ = &formula_;
      return absl::OkStatus();
    }
    is_in_data_ |= name == "sheetData";
    if (is_in_data_ && name == "c") return StartCell(attributes);
    if (is_in_data_ && name == "row") {
      const std::string_view number = attributes["r"];
      int64_t row = row_ + 1;
      if ((!number.empty() && !absl::SimpleAtoi(number, &row)) || row <= row_ ||
          row > kMaxSheetRows) {
        return BrokenWorkbook("its rows are out of order or range");
      }
      row_ = row;
      column_ = 0;
    }
    return absl::OkStatus();
  }

  absl::Status StartCell(XmlAttributes attributes) {
    const std::string_view reference = attributes["r"];
    const int64_t column = reference.empty() ? column_ + 1 : ColumnOf(reference);
    if (row_ == 0 || column <= column_ || column > kMaxSheetColumns) {
      return BrokenWorkbook("its cells are out of order or range");
    }
    column_ = column;
    size_t style = 0;
    if (!absl::SimpleAtoi(attributes["s"], &style)) style = 0;
    if (style > 0 && style >= book_.styles.size()) {
      return BrokenWorkbook("a cell has a format that is not there");
    }
    cell_ = {std::string(attributes["t"]),
             book_.styles.empty() ? Shown::kNumber : book_.styles[style]};
    value_.clear();
    formula_.clear();
    return absl::OkStatus();
  }

  absl::Status End(std::string_view name) override {
    text_ = rich_text_.End(name);
    is_in_data_ &= name != "sheetData";
    if (name == "row" && printed_row_ == row_) {
      TC_RETURN_IF_ERROR(PrintMergedBefore(kMaxSheetColumns + 1));
    }
    if (!cell_ || name != "c") return absl::OkStatus();
    const OpenCell cell = *std::exchange(cell_, std::nullopt);
    // A cell that has only a format is no cell, so that rows of them do not lengthen the table.
    if ((!cell.has_value && !cell.has_formula) || !IsWanted(column_)) return absl::OkStatus();
    // Few rows are totals, and a formula that is filled down has its text in the first alone.
    if (!formula_.empty() && facts_.totals.size() <= OddLines::kMaxTotals &&
        AddsUpItsColumn(formula_, facts_.name, row_, column_)) {
      facts_.totals.emplace(row_, column_);
    }
    if (printed_row_ < row_) {
      out_.append(row_ - printed_row_, '\n');
      printed_row_ = row_;
      printed_column_ = 0;
    }
    TC_RETURN_IF_ERROR(PrintMergedBefore(column_));
    MoveTo(column_);
    const size_t start = out_.size();
    TC_RETURN_IF_ERROR(Print(cell));
    MergedCells::Open* const merged = merged_.At(row_, column_);
    if (merged == nullptr) return absl::OkStatus();
    const std::string text = out_.substr(start);
    // In a table, a number may be a label of all its rows, or an amount that they share.
    const std::string_view inner =
        text.starts_with('"') ? std::string_view(text).substr(1, text.size() - 2) : "0";
    const bool is_label = text.empty() || !CouldBeNumber(inner) || HasLeadingZero(inner);
    const bool is_first_column = column_ == merged->range.first_column;
    if (is_first_column && row_ == merged->range.first_row) {
      merged->text = (is_label || repeats_numbers_) && text.size() <= kMaxMergedCellBytes
                         ? text
                         : std::string(kMergedAbove);
    } else {
      // A covered cell may keep a value that nobody sees, and that formulas still add.
      out_.resize(start);
      if (!is_label && !repeats_numbers_) {
        out_ += kMergedAbove;
      } else if (is_first_column) {
        out_ += merged->text;
      }
    }
    return absl::OkStatus();
  }

  bool IsWanted(int64_t column) const { return !facts_.range || facts_.range->Has(row_, column); }

  void MoveTo(int64_t column) {
    out_.append(column - std::max<int64_t>(printed_column_, 1), ',');
    printed_column_ = column;
  }

  absl::Status PrintMergedBefore(int64_t end) {
    const auto& ranges = merged_.In(row_);
    for (auto each = ranges.upper_bound(printed_column_); each != ranges.end() && each->first < end;
         ++each) {
      if (each->second.text.empty() || !IsWanted(each->first)) continue;
      MoveTo(each->first);
      out_ += each->second.text;
      if (each->second.text != kMergedAbove && !std::exchange(has_merged_, true)) {
        notes_.Add("A label that is merged over several rows was read in each of them.");
      }
    }
    // One step of the XML may hold hundreds of rows.
    constexpr size_t kMaxStepBytes = 64 << 20;
    return out_.size() <= kMaxStepBytes
               ? absl::OkStatus()
               : Refusal(kLimitExceeded, "", "these rows inflate to too much text; save it as CSV");
  }

  absl::Status Print(const OpenCell& cell) {
    const bool is_text = cell.type == "str" || cell.type == "inlineStr";
    if (cell.has_formula &&
        (!cell.has_value || (value_.empty() && !is_text) ||
         (book_.awaits_calculation && value_ == "0" && !is_text && cell.type != "b"))) {
      out_ += kUncalculated;
    } else if (is_text || value_.empty()) {
      PrintSheetText(value_, out_);
    } else if (cell.type == "s") {
      return PrintShared();
    } else if (cell.type == "b") {
      out_ += value_ == "0" || value_ == "false" ? "false" : "true";
    } else if (cell.type == "d") {
      PrintSheetMoment(value_, cell.shown, out_);
    } else if (cell.type == "e") {
      const bool is_usual = value_.starts_with('#') && value_.find_first_of(",\r\n") == value_.npos;
      out_ += is_usual ? value_ : "#ERROR!";
    } else {
      return PrintSheetNumber(value_, cell.shown, book_.counts_from_1904, out_);
    }
    return absl::OkStatus();
  }

  absl::Status PrintShared() {
    if (!strings_) {
      TC_ASSIGN_OR_RETURN(ByteSource bytes, archive_.OpenPart(book_.strings_part));
      strings_.emplace(std::move(bytes));
    }
    size_t index = 0;
    if (!absl::SimpleAtoi(value_, &index)) index = SIZE_MAX;
    TC_ASSIGN_OR_RETURN(const std::string_view text, strings_->Get(index));
    PrintSheetText(text, out_);
    return absl::OkStatus();
  }

  const Archive& archive_;
  Workbook book_;
  MergedCells merged_;
  SheetFacts& facts_;
  Notes& notes_;
  bool repeats_numbers_;
  int64_t bytes_left_;
  std::optional<SharedStrings> strings_;

  bool is_in_data_ = false;
  int64_t row_ = 0;
  int64_t column_ = 0;
  std::optional<OpenCell> cell_;
  std::string value_;
  std::string formula_;
  RichText rich_text_;

  std::string out_;
  size_t taken_ = 0;
  int64_t printed_row_ = 1;
  int64_t printed_column_ = 0;
  bool has_merged_ = false;
};

struct OpenSheet {
  std::unique_ptr<Archive> archive;
  SheetFacts facts;
  std::optional<SheetPrinter> printer;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> SheetNames(int descriptor, Extent extent) {
  TC_ASSIGN_OR_RETURN(const auto archive, Archive::Open(descriptor, extent));
  TC_ASSIGN_OR_RETURN(const Workbook book, Workbook::Read(*archive, std::nullopt));
  return book.sheet_names;
}

OpenedReader OpenWorkbook(int descriptor, Extent extent, const ReadContext& context) {
  const auto sheet = std::make_shared<OpenSheet>();
  TC_ASSIGN_OR_RETURN(sheet->archive, Archive::Open(descriptor, extent));
  std::string name(context.sheet);
  const std::optional<CellRange> range = CellRange::TakeFrom(name);
  TC_ASSIGN_OR_RETURN(Workbook book, Workbook::Read(*sheet->archive, name));
  sheet->facts = {book.sheet_name, range, book.totals_rows};
  TC_ASSIGN_OR_RETURN(ByteSource bytes, sheet->archive->OpenPart(book.sheet_part));
  TC_ASSIGN_OR_RETURN(MergedCells merged, MergedCells::Read(*sheet->archive, book.sheet_part));
  SheetPrinter& printer = sheet->printer.emplace(std::move(bytes), *sheet->archive, std::move(book),
                                                 std::move(merged), sheet->facts, context);
  return OpenPrintedSheet(
      [sheet, &printer](std::span<char> buffer) { return printer.Read(buffer); }, sheet->facts,
      context);
}

}  // namespace tablecheck
