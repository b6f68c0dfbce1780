#include "core/readers/xlsx/shown_sheets.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/readers/printed_sheet.h"
#include "core/readers/xlsx/merged_cells.h"
#include "core/readers/xlsx/sheet_parser.h"
#include "core/readers/xlsx/shown_numbers.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

// Each is read with the workbook's formats anew.
constexpr size_t kMaxShownSheets = 256;

struct Allowance {
  size_t cells = 0;
  size_t bytes = 0;
  absl::Status refusal;
};

class ShownSheetReader final : SheetParser {
 public:
  ShownSheetReader(ByteSource bytes, const Archive& archive, Workbook book, MergedCells merged,
                   Allowance& left, ShownSheet& sheet)
      : SheetParser(std::move(bytes), archive, std::move(book)),
        merged_(std::move(merged)),
        left_(left),
        sheet_(sheet) {}

  absl::Status Read() { return AtCell(ParseAll()); }

 private:
  absl::Status Start(std::string_view name, XmlAttributes attributes) override {
    const bool is_hidden = attributes["hidden"] == "1" || attributes["hidden"] == "true";
    if (name == "row") is_row_hidden_ = is_hidden;
    if (name == "c") shared_formula_.clear();
    if (name == "f" && attributes["t"] == "shared") shared_formula_ = attributes["si"];
    size_t first = 0;
    size_t last = 0;
    if (name == "col" && is_hidden && absl::SimpleAtoi(attributes["min"], &first) &&
        absl::SimpleAtoi(attributes["max"], &last)) {
      for (; first <= last && first < is_column_hidden_.size(); ++first) {
        is_column_hidden_[first] = true;
      }
    }
    return SheetParser::Start(name, attributes);
  }

  absl::Status EndCell(const OpenCell& open) override {
    const MergedCells::Open* const merged = merged_.At(row_, column_);
    if (merged != nullptr &&
        (merged->range.first_row != row_ || merged->range.first_column != column_)) {
      return absl::OkStatus();
    }
    ShownCell cell{.row = static_cast<int>(row_),
                   .column = static_cast<int>(column_),
                   .is_hidden = is_row_hidden_ || is_column_hidden_[column_],
                   .indent = open.style->indent};
    cell.formula = FormulaOf(cell);
    TC_RETURN_IF_ERROR(Print(open, cell.text));
    if (cell.text == kUncalculated) return UncalculatedFormula();
    cell.is_error = cell.text.starts_with('#');
    if (cell.text.starts_with('"')) {
      cell.text = absl::StrReplaceAll(cell.text.substr(1, cell.text.size() - 2), {{"\"\"", "\""}});
      RestoreLineEnds(cell.text);
    } else if (const auto number = ReadNumber(Cell::Numeral(cell.text)); number.ok()) {
      const ShownNumber shown = ShowNumber(number->value.ToRational(), *open.style, book_);
      cell.text = shown.text;
      cell.shift = shown.shift;
    }
    if (cell.text.empty()) return absl::OkStatus();
    const size_t size = cell.text.size() + cell.formula.text.size();
    if (left_.cells == 0 || left_.bytes < size) return left_.refusal;
    --left_.cells;
    left_.bytes -= size;
    sheet_.cells.push_back(std::move(cell));
    return absl::OkStatus();
  }

  CellFormula FormulaOf(const ShownCell& cell) {
    if (shared_formula_.empty()) return {formula_};
    if (!formula_.empty() && first_formulas_.size() < left_.cells) {
      first_formulas_[shared_formula_] = {formula_, cell.row, cell.column};
    }
    const auto first = first_formulas_.find(shared_formula_);
    if (first == first_formulas_.end()) return {formula_};
    return {first->second.text, cell.row - first->second.rows, cell.column - first->second.columns};
  }

  MergedCells merged_;
  Allowance& left_;
  ShownSheet& sheet_;
  bool is_row_hidden_ = false;
  std::vector<bool> is_column_hidden_ = std::vector<bool>(kMaxSheetColumns + 1);
  std::string shared_formula_;
  std::map<std::string, CellFormula> first_formulas_;  // Each with its own place.
};

}  // namespace

absl::StatusOr<std::vector<ShownSheet>> ReadShownSheets(
    int descriptor, Extent extent, absl::FunctionRef<bool(std::string_view name)> is_wanted,
    size_t max_cells, size_t max_bytes) {
  TC_ASSIGN_OR_RETURN(const auto archive, Archive::Open(descriptor, extent));
  TC_ASSIGN_OR_RETURN(const Workbook all, Workbook::Read(*archive, std::nullopt));
  Allowance left{max_cells, max_bytes,
                 Refusal(kLimitExceeded, "",
                         absl::StrCat("a report may have ", kMaxShownSheets, " sheets, ", max_cells,
                                      " cells and ", max_bytes,
                                      " bytes in them; name a sheet of data as a table"))};
  if (all.sheet_names.size() > kMaxShownSheets) return left.refusal;
  std::vector<ShownSheet> sheets;
  for (size_t i = 0; i < all.sheet_names.size(); ++i) {
    if (!is_wanted(all.sheet_names[i])) continue;
    ShownSheet& sheet = sheets.emplace_back(all.sheet_names[i], all.is_sheet_hidden[i]);
    if (sheet.is_hidden) continue;
    TC_ASSIGN_OR_RETURN(Workbook book, Workbook::Read(*archive, sheet.name));
    TC_ASSIGN_OR_RETURN(MergedCells merged, MergedCells::Read(*archive, book.sheet_part));
    sheet.merged = merged.ranges();
    TC_ASSIGN_OR_RETURN(ByteSource bytes, archive->OpenPart(book.sheet_part));
    TC_RETURN_IF_ERROR(ShownSheetReader(std::move(bytes), *archive, std::move(book),
                                        std::move(merged), left, sheet)
                           .Read());
  }
  return sheets;
}

}  // namespace tablecheck
