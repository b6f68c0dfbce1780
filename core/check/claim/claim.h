// What is claimed of a query's result, with each column read as the type of the one that it claims.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/check/ask/answer.h"

namespace tablecheck::query {

struct ClaimedColumn {
  enum Oddity : uint8_t { kNone, kTotal, kUnreadable };

  // As it was written. It may borrow from `store`.
  Cell cell(size_t row, TextStore& store) const;
  // None if the cell is no number.
  std::optional<Claimed> number(size_t row) const;
  Oddity oddity(size_t row) const {
    return oddities.empty() ? kNone : static_cast<Oddity>(oddities[row]);
  }

  size_t column = 0;  // The answer's.
  Vector written;
  std::optional<int> places;  // Of typed numbers.
  const Zone* zone = nullptr;
  Spelling spelling;  // Against untyped cells, its order of dates is theirs too if they have none.
  bool is_empty_null = false;  // CSV cannot tell empty text from null.
  Vector values;               // Null for an oddity.
  Flags oddities;
};

struct Claim {
  // All must outlive the claim but `answer`.
  static absl::StatusOr<Claim> Read(const Question& question, const InputFiles& inputs,
                                    const Answer& answer, Job& job, Notes& notes);

  size_t row_count = 0;
  NullWords null_words = 0;
  std::vector<ClaimedColumn> columns;  // In the answer's order.
  // Only with `same_columns`.
  std::vector<std::string> missing_columns;
  std::vector<std::string> unexpected_columns;
  // The first line of a CSV file that shares no name with the result, and so may be a row.
  std::vector<std::string> doubtful_header;
};

}  // namespace tablecheck::query
