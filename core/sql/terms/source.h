// A table that a query can name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <functional>
#include "absl/status/statusor.h"
#include "core/engine/survey.h"
#include "core/engine/table.h"
#include "core/sql/terms/term.h"

namespace tablecheck {

// How a column has empty text.
enum class EmptyText : uint8_t {
  kTyped,
  kNull,    // It cannot be told from null, and is read as that.
  kQuoted,  // CSV that tells it from null.
};

// Use from one thread.
class Source {
 public:
  virtual ~Source() = default;

  virtual const std::vector<std::string>& column_names() const = 0;
  // This may have to read the table.
  virtual absl::StatusOr<Traits> TraitsOf(size_t column) = 0;
  virtual double estimated_rows() const = 0;
  // Then a column that the query does not name would take another read of a database.
  virtual bool gives_only_named_columns() const = 0;
  // The rest are for columns that TraitsOf has been called for.

  // Of an untyped column's first rows, until a scan has watched all of them.
  virtual const Survey& SurveyOf(size_t column) const = 0;
  virtual void Watch(size_t column) = 0;
  // It scans the table unless that has been done.
  virtual absl::Status CompleteSurvey(size_t column) = 0;
  virtual EmptyText EmptyTextIn(size_t column) const = 0;
  // Whoever compares a column with 'NA' knows that it is text there.
  virtual void KeepAsText(size_t column, std::string_view cell) = 0;

  // Pieces are numbered on from `piece_count`, which is left counting them too. Thread 0 works
  // alone for as long as `needs_order` gives true. A fault has its place in the table.
  virtual absl::Status Scan(std::span<const size_t> columns, const Sink& sink,
                            uint32_t& piece_count, const std::function<bool()>& needs_order) = 0;
  absl::Status Scan(std::span<const size_t> columns, const Sink& sink) {
    uint32_t piece_count = 0;
    return Scan(columns, sink, piece_count, [] { return false; });
  }
};

}  // namespace tablecheck
