// The classes of an untyped column's cells, which settle its type.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "core/engine/vector.h"
#include "core/values/cell_class.h"

namespace tablecheck {

class Survey {
 public:
  // `piece` orders the cells that different threads saw.
  void Add(std::span<const Cell> cells, uint32_t piece = 0);
  void Merge(const Survey& other);

  // As if its marks for missing values had been nulls.
  Survey WithoutMarks() const;

  // The one that all of its cells have, and otherwise kText. kUntyped if there is no cell.
  Type type() const;
  // Whether it is text whatever cells are still to come.
  bool is_surely_text() const {
    return Has(CellClass::kCode) || Has(CellClass::kMark) || Has(CellClass::kWord);
  }
  // If it is text only because values stand beside other cells: the class of those values, and of
  // one that is not like them.
  std::optional<std::pair<CellClass, CellClass>> mixture() const;

  // Whether one value may be spelt in two ways, as 7 and 7.0 are.
  bool may_have_twins() const;
  // One that may be such a twin.
  const std::string& odd_cell() const { return odd_.text; }
  // Whether it has a value that is written in no plain way, as 1e3 is.
  bool is_irregular() const { return is_irregular_; }
  bool has_only_whole_numbers() const {
    return type() == Type::kNumber && scales_ == 1 && !is_irregular_;
  }
  // Of its numbers. kDecimal stands for any with a fraction.
  NumberKind number_kind() const;
  bool has_text() const { return has_text_; }
  bool has_short_years() const { return has_short_years_; }

  bool Has(CellClass wanted) const { return (classes_ >> static_cast<int>(wanted) & 1) != 0; }
  const std::string& first(CellClass wanted) const {
    return firsts_[static_cast<size_t>(wanted)].text;
  }

 private:
  struct First {
    void Offer(const Cell& cell, uint32_t its_piece);
    void Merge(const First& other) {
      if (other.piece < piece) *this = other;
    }

    uint32_t piece = UINT32_MAX;
    std::string text;
  };

  void AddUnusual(const Cell& cell, uint32_t piece);

  unsigned classes_ = 0;
  std::array<First, kCellClassCount> firsts_;
  First odd_;
  // Plain numbers have a bit for their places, and the other classes one for each way to write
  // them.
  uint32_t scales_ = 0;
  uint32_t padded_scales_ = 0;
  uint64_t forms_ = 0;
  bool is_irregular_ = false;
  bool has_text_ = false;
  bool has_typed_cells_ = false;
  bool has_big_integers_ = false;
  bool has_short_years_ = false;
};

}  // namespace tablecheck
