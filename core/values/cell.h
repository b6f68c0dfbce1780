#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "core/base/short_text.h"

namespace tablecheck {

// One value of a table, whatever it was read from. It borrows its text.
class Cell {
 public:
  // The first four are in the order of the strict tools' key_ascending.
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kNumber,  // units() / 10^scale().
    kText,
    kNumeral,  // A number as its source spelt it, in text(). It may be of any size.
    kFloat,    // A finite binary float.
    kNested,   // A list or an object.
  };

  Cell() = default;
  static Cell Boolean(bool value) { return {Kind::kBoolean, 0, value ? 1 : 0}; }
  static Cell Number(int64_t units, uint32_t scale = 0) { return {Kind::kNumber, scale, units}; }
  static Cell Float(double value) { return {Kind::kFloat, 0, std::bit_cast<int64_t>(value)}; }
  static Cell Nested() { return {Kind::kNested, 0, 0}; }
  static Cell Text(std::string_view text) { return {Kind::kText, text}; }
  static Cell Numeral(std::string_view text) { return {Kind::kNumeral, text}; }

  Kind kind() const { return static_cast<Kind>(kind_); }
  bool is_null() const { return kind() == Kind::kNull; }
  bool has_text() const { return kind() == Kind::kText || kind() == Kind::kNumeral; }
  bool boolean() const { return word_ != 0; }
  int64_t units() const { return word_; }
  int32_t scale() const { return static_cast<int32_t>(extent_); }
  double binary_float() const { return std::bit_cast<double>(word_); }
  std::string_view text() const { return {std::bit_cast<const char*>(word_), extent_}; }

 private:
  Cell(Kind kind, uint32_t extent, int64_t word)
      : kind_(static_cast<uint32_t>(kind)), extent_(extent), word_(word) {}
  Cell(Kind kind, std::string_view text)
      : Cell(kind, static_cast<uint32_t>(text.size()), std::bit_cast<int64_t>(text.data())) {}

  uint32_t kind_ = 0;    // This wide, it leaves no padding, so a cell takes fewer stores.
  uint32_t extent_ = 0;  // The text's size, or the number's scale.
  int64_t word_ = 0;
};

}  // namespace tablecheck
