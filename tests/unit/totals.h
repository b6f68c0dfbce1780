// Every aggregate of one column, by the engine and by plain loops. No other test knows Aggregation.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/aggregation.h"
#include "tests/unit/samples.h"

namespace tablecheck {

inline constexpr size_t kMaxKeys = 3;

struct Piece {
  std::vector<std::array<Cell, kMaxKeys>> keys;
  std::vector<Sample> numbers;
  Batch batch;  // The same rows: the keys and then the numbers, some of them as codes.
};

std::vector<Piece> RandomPieces(Random& random, size_t count);

// For each group, as first seen: its keys, three counts, and its sum, avg, min and max.
using Lines = std::vector<std::string>;

Lines SlowTotals(std::span<const Piece> pieces, size_t key_count);

class Totals {
 public:
  // It groups by that many of a piece's keys.
  explicit Totals(size_t key_count);

  void Add(const Batch& batch, uint32_t piece);
  void Merge(const Totals& other);
  // A copy that is made from the results alone.
  Totals Absorbed() const;
  Lines ToLines() const;

 private:
  explicit Totals(Aggregation aggregation) : aggregation_(std::move(aggregation)) {}

  Aggregation aggregation_;
};

}  // namespace tablecheck
