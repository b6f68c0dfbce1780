// Reads cells and rows from simdjson. Numbers are taken from their tokens, never through a double.
#pragma once

#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/base/error.h"
#include "core/values/cell.h"
#include "core/wire/tables.h"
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
  // Most documents have no backslash, and knowing that saves looking for one in each string.
  explicit JsonCellReader(bool has_escapes = true) : has_escapes_(has_escapes) {}
  bool has_escapes() const { return has_escapes_; }

  void Reserve(size_t cell_count) { cells_.reserve(cell_count); }

  // A list or an object is checked and becomes Cell::Nested().
  simdjson::error_code ReadCell(ondemand::value value, Cell& cell, int depth = 0);
  simdjson::error_code ReadName(ondemand::field& field, std::string_view& name);

  // Adds a record. After an error, read no more of them.
  absl::Status ReadRecord(ondemand::object& object, const RequestPath& path);
  // It lasts until the next ReadRecord.
  Record last_record() const {
    return {names_, std::span(cells_).last(names_.size()), same_names_};
  }

  // Adds an array's records. A row that is JSON but no record is not an error until Replay gets to
  // it, so that rows are faulted in their order.
  absl::Status ReadRecords(ondemand::value array, const RequestPath& path);
  // Hands `sink` every record, and stops at the first error.
  absl::Status Replay(RecordSink sink) const;
  int64_t record_count() const { return record_count_; }

 private:
  // How a short name was written, with its closing quote. Rows repeat their names, and matching
  // these bytes is quicker than finding where a name ends.
  class Spelling {
   public:
    Spelling() = default;
    explicit Spelling(std::string_view escaped_name);
    bool Starts(const char* padded_text) const;

   private:
    using Bytes = unsigned __int128;
    Bytes mask_ = 0;
    Bytes bytes_ = 1;  // With no mask, nothing matches.
  };

  absl::Status LearnName(ondemand::field& field, size_t position, const RequestPath& path);
  absl::Status AddRecord(ondemand::object& object, const RequestPath& path);
  absl::Status StartRun(size_t width, const RequestPath& path);
  simdjson::error_code ReadUsualCell(ondemand::value& value, Cell& cell);
  bool IsEscaped(std::string_view text) const {
    return has_escapes_ && text.find('\\') != std::string_view::npos;
  }
  std::string_view Keep(std::string_view unescaped);
  simdjson::error_code ReadNested(ondemand::value value, int depth);

  bool has_escapes_;
  std::forward_list<std::string> unescaped_;  // Blocks that never move, the newest first.
  std::vector<std::string_view> names_;
  std::vector<Spelling> spellings_;  // Of `names_`.
  std::vector<Cell> cells_;          // Of every record.
  bool same_names_ = false;

  // Consecutive records with the same names.
  struct Run {
    size_t width;
    size_t record_count;
  };
  int64_t record_count_ = 0;
  absl::Status next_row_fault_;
  std::vector<Run> runs_;
  std::vector<std::string_view> names_of_runs_;
};

}  // namespace tablecheck
