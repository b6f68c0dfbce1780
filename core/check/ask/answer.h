// The two sides of a check: a query's result, and what is claimed of it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/check/claim/claimed_number.h"
#include "core/sql/run/runner.h"
#include "core/sql/syntax/tree.h"
#include "core/sql/terms/source.h"

namespace tablecheck::query {

class StoredRows;

// The places that a part's rows have on their side, or numbers in the same order.
struct RowNumbers {
  size_t Of(size_t row) const { return all.empty() ? row : static_cast<size_t>(all[row]); }

  Buffer<int64_t> all;  // Empty for a whole side.
};

struct Column {
  // That of its cells, if it is untyped. It stays kUntyped only if there are none.
  Type type() const { return written.type <= Type::kMixed ? survey.type() : written.type; }

  std::string name;
  Vector written;             // As its table or its query has it.
  std::optional<int> places;  // Of typed numbers.
  EmptyText empty_text = EmptyText::kTyped;
  // These two are of untyped cells, and of all the table's and not just these.
  Spelling spelling;
  Survey survey;
  size_t position = 0;  // In its table or its query, where ignored columns count too.

  std::optional<Closeness> closeness;  // Of a claim, in place of the question's.

  // These two are as in Traits.
  bool are_truths = false;
  TextKind text_kind = TextKind::kPlain;
  // The rest are the result's.
  bool is_constant = false;
  Flags is_total;  // Empty unless it is a key of ROLLUP.
  bool is_key = false;
  std::string_view currency;
  const Expression* expression = nullptr;  // If the outermost SELECT has one for it.
};

struct Answer {
  Result result;
  std::vector<Column> columns;
  std::vector<size_t> key_columns;          // Those that it is grouped by, if it shows them all.
  std::vector<std::string> unread_columns;  // Of a table that is taken whole, but for these.
  int64_t rows_matched = 0;                 // If the question counts them.
  // How its tables were read, for a claim that may be spelt like them.
  std::set<DateOrder> date_orders;
  bool has_decimal_commas = false;
  std::shared_ptr<const StoredRows> stored;  // If the rows are on disk. Then the columns have none.
  RowNumbers row_numbers;
};

}  // namespace tablecheck::query
