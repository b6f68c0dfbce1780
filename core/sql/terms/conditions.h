// Comparisons: what each side means beside the other.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sql/terms/binding.h"

namespace tablecheck {

// The signs that a comparison with a constant may not say what was meant.
struct Doubts {
  // The first arguments of a kDoubted term. One for each of `notes` follows.
  enum Argument : uint8_t { kWritten, kIgnoringCase, kWholeDays, kValues, kArgumentCount };

  std::string column;
  // Each applies if its argument is true of any row. They follow "Some cells of the column".
  std::vector<std::string_view> notes;
  // The start of the comparison in the SQL, if it has quoted text.
  const char* text_test = nullptr;
  std::string literals;  // As a note shows them.
  bool is_text = false;  // Whether it compares text, where a typo is no refusal.
};

// For <, <=, > and >=.
absl::StatusOr<Term> BindBound(Binding& binding, Term left, Comparison comparison, Term right);
// For IN, and for = as a list of one.
absl::StatusOr<Term> BindAmong(Binding& binding, Term values, std::span<const Term> list);
absl::StatusOr<Term> BindComparison(Binding& binding, Term left, Comparison comparison, Term right);
absl::StatusOr<Term> BindSame(Binding& binding, Term left, Term right);

// Refuses untyped columns whose dates are equal in one order of day and month, and not in the
// other.
absl::Status CheckDatesCanMeet(const Traits& one, const Traits& other);

// The two sides in forms that Terms::Compare takes.
absl::StatusOr<std::pair<Term, Term>> MakeComparable(Binding& binding, Term left, Term right,
                                                     bool is_bound);

}  // namespace tablecheck
