// What may still hold for all of one column's differences.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "core/engine/vector.h"
#include "tablecheck/v1/query.pb.h"

namespace tablecheck::query {

// The differences may be added in any order and in any batches, with the same outcome.
class Patterns {
 public:
  // The result's values and the claim's, of one type and with no bounds. Each row differs.
  absl::Status Add(const Vector& computed, const Vector& claimed);
  // For differences that are not between two values.
  void RuleOutAll() { is_ruled_out_ = true; }

  // Sets the pattern and its details, if one holds.
  void Name(v1::ColumnSummary& out) const;

 private:
  // A value that every difference must give alike.
  template <typename T>
  struct Shared {
    void Meet(const T& next) {
      if (!value) value = next;
      holds = holds && *value == next;
    }
    const T* get() const { return holds && value ? &*value : nullptr; }

    bool holds = true;
    std::optional<T> value;
  };

  // The ways in which one side may have been made from the other.
  struct Loss {
    void AddNumbers(const Fraction& from, const Fraction& to, bool is_time);
    void AddTexts(std::string_view from, std::string_view to);
    void AddEmptyText(const Vector& from, const Vector& to, size_t row);

    // The greatest step that all of its numbers are multiples of.
    std::optional<int> grain;
    bool is_coarser = true;
    bool is_cut = true;
    bool is_float32 = true;
    bool is_widened_float32 = true;  // To 64 bits, before it was printed.
    Shared<size_t> length;           // Of a text that is the start of the other.
    bool lost_zeros = true;
    bool is_null_for_empty = true;
    Shared<std::optional<std::string>> constant;
  };

  void AddNumbers(const Fraction& computed, const Fraction& claimed);
  absl::Status AddFoldedTexts(const Vector& computed, const Vector& claimed);
  bool NamePrecision(const Loss& loss, v1::ColumnSummary& out) const;
  bool NameLossOfText(const Loss& loss, v1::ColumnSummary& out) const;

  Type type_ = Type::kText;
  int64_t count_ = 0;
  bool is_ruled_out_ = false;
  bool has_nulls_ = false;
  std::array<Loss, 2> losses_;  // The claim's, and the result's.
  Fraction widest_gap_;
  bool is_past_doubles_ = false;  // Whether a gap is wider than 64-bit floats would explain.
  Shared<Fraction> offset_;
  Shared<Fraction> factor_;
  bool is_letter_case_ = true;
  bool is_spaces_ = true;
  bool is_case_and_spaces_ = true;
};

}  // namespace tablecheck::query
