// Reads cells and rows from simdjson. Numbers are taken from their tokens, never through a double.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/cell.h"
#include "core/error.h"
#include "core/tables.h"
#include "simdjson.h"

namespace tablecheck {

namespace ondemand = simdjson::ondemand;

inline constexpr int kMaxNesting = 64;

// The refusal for a simdjson error. `expected` completes "expected ..." if the type was wrong.
absl::Status JsonRefusal(simdjson::error_code error, const RequestPath& path,
                         std::string_view expected = "");

// simdjson checks only what is read, so every function here reads the whole of its value. Cells
// and names borrow from the document's text and from this reader.
class JsonCellReader {
 public:
  // `document` is all the text that it will read. Most have no escape, which saves looking for one
  // in each string.
  explicit JsonCellReader(std::string_view document)
      : has_escapes_(document.find('\\') != std::string_view::npos) {}

  // A list or an object is checked and becomes Cell::Nested().
  simdjson::error_code ReadCell(ondemand::value value, Cell& cell, int depth = 0);
  simdjson::error_code ReadName(ondemand::field& field, std::string_view& name);

  // The next record will not be said to have the same names as the last.
  void StartTable() { has_record_ = false; }
  // Sets record(), which lasts until the next call. After an error, discard the reader.
  absl::Status ReadRecord(ondemand::object object, const RequestPath& path);
  Record record() const { return {names_, cells_, same_names_}; }

 private:
  simdjson::error_code ReadUsualCell(ondemand::value& value, Cell& cell);
  bool IsEscaped(std::string_view text) const {
    return has_escapes_ && text.find('\\') != std::string_view::npos;
  }
  simdjson::error_code ReadNested(ondemand::value value, int depth);
  absl::Status CheckNamesDiffer(const RequestPath& path) const;

  bool has_escapes_;
  std::deque<std::string> unescaped_;
  std::vector<std::string_view> names_;
  std::vector<Cell> cells_;
  bool same_names_ = false;
  bool has_record_ = false;
};

}  // namespace tablecheck
