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

  void Reserve(size_t cell_count) { cells_.reserve(cell_count); }

  // A list or an object is checked and becomes Cell::Nested().
  simdjson::error_code ReadCell(ondemand::value value, Cell& cell, int depth = 0);
  simdjson::error_code ReadName(ondemand::field& field, std::string_view& name);

  // Adds a record. After an error, read no more of them.
  absl::Status ReadRecord(ondemand::object object, const RequestPath& path);
  // It lasts until the next ReadRecord.
  Record last_record() const {
    return {names_, std::span(cells_).last(names_.size()), same_names_};
  }
  // Hands `sink` every record that was read whole, and stops at its first error.
  absl::Status Replay(RecordSink sink) const;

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
  std::vector<Cell> cells_;  // Of every record.
  bool same_names_ = false;

  // Consecutive records with the same names.
  struct Run {
    size_t width;
    size_t record_count;
  };
  std::vector<Run> runs_;
  std::vector<std::string_view> names_of_runs_;
};

}  // namespace tablecheck
