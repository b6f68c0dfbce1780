#include "core/readers/xlsx/sheet_parser.h"

#include "absl/strings/numbers.h"
#include "core/base/error.h"
#include "core/readers/printed_sheet.h"
#include "core/readers/xlsx/sheet_cells.h"

namespace tablecheck {

absl::Status SheetParser::Start(std::string_view name, XmlAttributes attributes) {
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

absl::Status SheetParser::StartCell(XmlAttributes attributes) {
  const std::string_view reference = attributes["r"];
  const int64_t column = reference.empty() ? column_ + 1 : ColumnOf(reference);
  if (row_ == 0 || column <= column_ || column > kMaxSheetColumns) {
    return BrokenWorkbook("its cells are out of order or range");
  }
  column_ = column;
  size_t style = 0;
  if (!absl::SimpleAtoi(attributes["s"], &style)) style = 0;
  if (style >= book_.styles.size()) return BrokenWorkbook("a cell has a format that is not there");
  cell_ = {std::string(attributes["t"]), &book_.styles[style]};
  value_.clear();
  formula_.clear();
  return absl::OkStatus();
}

absl::Status SheetParser::End(std::string_view name) {
  text_ = rich_text_.End(name);
  is_in_data_ &= name != "sheetData";
  if (name == "row") return EndRow();
  if (!cell_ || name != "c") return absl::OkStatus();
  const OpenCell cell = *std::exchange(cell_, std::nullopt);
  return cell.has_value || cell.has_formula ? EndCell(cell) : absl::OkStatus();
}

absl::Status SheetParser::AtCell(const absl::Status& status) const {
  if (row_ == 0 || status.ok()) return status;
  return Within(CellName(book_.sheet_name, row_, std::max<int64_t>(column_, 1)), status);
}

absl::Status SheetParser::Print(const OpenCell& cell, std::string& out) {
  const bool is_text = cell.type == "str" || cell.type == "inlineStr";
  if (cell.has_formula &&
      (!cell.has_value || (value_.empty() && !is_text) ||
       (book_.awaits_calculation && value_ == "0" && !is_text && cell.type != "b"))) {
    out += kUncalculated;
  } else if (is_text || value_.empty()) {
    PrintSheetText(value_, out);
  } else if (cell.type == "s") {
    return PrintShared(out);
  } else if (cell.type == "b") {
    out += value_ == "0" || value_ == "false" ? "false" : "true";
  } else if (cell.type == "d") {
    PrintSheetMoment(value_, cell.style->shown, out);
  } else if (cell.type == "e") {
    const bool is_usual = value_.starts_with('#') && value_.find_first_of(",\r\n") == value_.npos;
    out += is_usual ? value_ : "#ERROR!";
  } else {
    return PrintSheetNumber(value_, cell.style->shown, book_.counts_from_1904, out);
  }
  return absl::OkStatus();
}

absl::Status SheetParser::PrintShared(std::string& out) {
  if (!strings_) {
    TC_ASSIGN_OR_RETURN(ByteSource bytes, archive_.OpenPart(book_.strings_part));
    strings_.emplace(std::move(bytes));
  }
  size_t index = 0;
  if (!absl::SimpleAtoi(value_, &index)) index = SIZE_MAX;
  TC_ASSIGN_OR_RETURN(const std::string_view text, strings_->Get(index));
  PrintSheetText(text, out);
  return absl::OkStatus();
}

}  // namespace tablecheck
