// The columns that one file has, and those of them that a reader is to give.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/names.h"
#include "core/engine/vector.h"
#include "core/values/cell.h"

namespace tablecheck {

using Names = std::span<const std::string_view>;

// Beside the bit of its Cell::Kind, a whole number that needs more than 32 bits has this.
inline constexpr unsigned kBigIntegerBit = 1U << 8;

inline unsigned KindBitsOf(const Cell& cell) {
  const bool is_big = cell.kind() == Cell::Kind::kNumber && IsBigInteger(cell.units());
  return 1U << static_cast<int>(cell.kind()) | (is_big ? kBigIntegerBit : 0);
}

struct Listing {
  static constexpr size_t kMaxColumns = 1 << 14;

  std::span<const std::string> hints;  // Names that the header may have.
  bool has_sure_hints = false;         // Whether the line that has most of them is the header.
  std::vector<std::string> names;

  std::string sheet;  // Of a workbook.
  size_t margin = 0;  // How many of its columns come before the table's first.
  // The rest are for rows that carry their own names.
  std::vector<unsigned> kinds;  // For each column, the KindBitsOf its cells.
  // For a column that some row spells otherwise: that spelling.
  std::map<size_t, std::string> respelt;
};

// Use from any thread.
class Columns {
 public:
  // It wants none, and fills in `listing` as the file is read by one thread.
  explicit Columns(Listing& listing) : listing_(listing), unfilled_(&listing) {}
  // It wants those of the file that was listed.
  Columns(const Listing& listing, std::vector<size_t> positions);

  const std::vector<std::string>& wanted() const { return wanted_; }
  std::span<const std::string> hints() const { return listing_.hints; }

  bool has_sure_hints() const { return listing_.has_sure_hints; }
  // For a table with a header or a schema: the position in `names` of each wanted column.
  absl::StatusOr<std::vector<size_t>> Require(Names names);
  void PlaceIn(std::string_view sheet, size_t margin);
  // The same for a row that carries its own names, where a column may be absent.
  absl::StatusOr<std::vector<std::optional<size_t>>> Pick(Names names);
  // Give it every such row, after Pick.
  void List(std::span<const Cell> cells) {
    for (size_t i = 0; i < positions_.size() && unfilled_ != nullptr; ++i) {
      unfilled_->kinds[positions_[i]] |= KindBitsOf(cells[i]);
    }
  }

  // At the file's end: a name that a row had and the listing lacks, if it is like one of the hints.
  const std::optional<std::string>& late_name() const { return late_name_; }

 private:
  absl::Status AddToListing(Names names);

  const Listing& listing_;
  Listing* unfilled_ = nullptr;
  std::vector<std::string> wanted_;
  std::vector<size_t> positions_;  // In the listing: of the wanted columns, or of the last row's.
  std::map<std::string, size_t, std::less<>> listed_;
  std::multimap<std::string, size_t> by_plain_name_;
  std::mutex mutex_;
  std::optional<std::string> late_name_;
};

}  // namespace tablecheck
