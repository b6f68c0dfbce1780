// What has been seen of one untyped column.
#pragma once

#include <span>

#include "core/engine/survey.h"

namespace tablecheck {

// The empty fields of one CSV file's column.
struct Blanks {
  // For the cells as a reader gives them.
  void Add(std::span<const Cell> cells) {
    bool has_any = false;
    for (const Cell& cell : cells) has_any |= cell.text().empty();
    if (!has_any) return;
    for (const Cell& cell : cells) {
      are_bare |= cell.is_null();
      are_quoted |= !cell.is_null() && cell.text().empty();
    }
  }
  void Merge(const Blanks& other) {
    are_bare |= other.are_bare;
    are_quoted |= other.are_quoted;
  }

  bool are_bare = false;
  bool are_quoted = false;
};

struct ColumnFacts {
  void Add(const Blanks& blanks) { has_both_blanks |= blanks.are_bare && blanks.are_quoted; }
  // PostgreSQL writes "" for empty text and nothing for null. Others quote every field, or none.
  bool tells_empty_text() const {
    return has_both_blanks && (survey.type() == Type::kText || survey.type() == Type::kUntyped);
  }

  Survey survey;
  bool is_whole = false;         // Whether the survey is of all rows.
  bool has_both_blanks = false;  // In one CSV file.
};

}  // namespace tablecheck
