// The rows and cells of a sheet's XML.
#pragma once

#include <optional>
#include <string>

#include "core/readers/xlsx/shared_strings.h"
#include "core/readers/xlsx/workbook.h"

namespace tablecheck {

inline constexpr int64_t kMaxSheetRows = 1 << 24;  // LibreOffice's largest sheets.
inline constexpr int64_t kMaxSheetColumns = 1 << 14;

class SheetParser : protected XmlPart {
 protected:
  // What the tags of one cell have said.
  struct OpenCell {
    std::string type;
    const CellStyle* style = nullptr;
    bool has_formula = false;
    bool has_value = false;
  };

  // The archive must outlive it.
  SheetParser(ByteSource bytes, const Archive& archive, Workbook book)
      : XmlPart(std::move(bytes)), archive_(archive), book_(std::move(book)) {}

  // A cell that has only a format is no cell, so that rows of them do not lengthen a table.
  virtual absl::Status EndCell(const OpenCell& cell) = 0;
  virtual absl::Status EndRow() { return absl::OkStatus(); }

  absl::Status Start(std::string_view name, XmlAttributes attributes) override;
  // During EndCell. It is as printed_sheet.h has it.
  absl::Status Print(const OpenCell& cell, std::string& out);
  absl::Status AtCell(const absl::Status& status) const;

  const Archive& archive_;
  const Workbook book_;
  int64_t row_ = 0;
  int64_t column_ = 0;
  std::string formula_;

 private:
  absl::Status End(std::string_view name) final;
  absl::Status StartCell(XmlAttributes attributes);
  absl::Status PrintShared(std::string& out);

  std::optional<SharedStrings> strings_;
  bool is_in_data_ = false;
  std::optional<OpenCell> cell_;
  std::string value_;
  RichText rich_text_;
};

}  // namespace tablecheck
