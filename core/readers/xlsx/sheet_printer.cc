// Streams a sheet's XML as the text that OpenPrintedSheet takes.
#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/printed_sheet.h"
#include "core/readers/readers.h"
#include "core/readers/xlsx/formulas.h"
#include "core/readers/xlsx/merged_cells.h"
#include "core/readers/xlsx/sheet_parser.h"
#include "core/values/number_format.h"
#include "core/values/numeral.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

// A row gets a copy of each merged cell that reaches it.
constexpr size_t kMaxMergedCellBytes = 1 << 10;

class SheetPrinter final : SheetParser {
 public:
  SheetPrinter(ByteSource bytes, const Archive& archive, Workbook book, MergedCells merged,
               SheetFacts& facts, const ReadContext& context)
      : SheetParser(std::move(bytes), archive, std::move(book)),
        merged_(std::move(merged)),
        facts_(facts),
        notes_(context.notes),
        repeats_numbers_(context.text.is_claim || context.text.repeats_merged_numbers),
        bytes_left_(2 * archive.max_part_bytes()) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) {
    while (taken_ == out_.size() && !is_over()) {
      out_.clear();
      taken_ = 0;
      TC_RETURN_IF_ERROR(AtCell(ParseSome()));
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
  absl::Status EndRow() override {
    return printed_row_ == row_ ? PrintMergedBefore(kMaxSheetColumns + 1) : absl::OkStatus();
  }

  absl::Status EndCell(const OpenCell& cell) override {
    if (!IsWanted(column_)) return absl::OkStatus();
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
    TC_RETURN_IF_ERROR(Print(cell, out_));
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

  MergedCells merged_;
  SheetFacts& facts_;
  Notes& notes_;
  bool repeats_numbers_;
  int64_t bytes_left_;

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
