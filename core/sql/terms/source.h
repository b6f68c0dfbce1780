// A table that a query can name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/engine/table.h"
#include "core/sql/terms/term.h"

namespace tablecheck {

// It can be read any number of times. Use from one thread.
class Source {
 public:
  virtual ~Source() = default;

  virtual const std::vector<std::string>& column_names() const = 0;
  // No column has floats. This may have to read the table.
  virtual absl::StatusOr<Traits> TraitsOf(size_t column) = 0;
  virtual double estimated_rows() const = 0;
  // Then its nulls may be empty text.
  virtual bool has_csv() const = 0;
  // Call TraitsOf for each column first. Pieces are numbered on from `piece_count`, which is left
  // counting them too. A fault has its place in the table.
  virtual absl::Status Scan(std::span<const size_t> columns, const Sink& sink,
                            uint32_t& piece_count) = 0;
};

}  // namespace tablecheck
