// What is claimed of a query's result, as it was written.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/check/ask/answer.h"
#include "core/check/ask/question.h"
#include "core/check/claim/laid_out_claim.h"
#include "core/tables/table_file.h"

namespace tablecheck::query {

struct Claim {
  // From the question's values if there are no files.
  static absl::StatusOr<Claim> Read(const Question& question, std::span<const TableFile> files,
                                    const Answer& answer, Job& job, Notes& notes);

  // `spelling` is that of its numbers.
  static Claim Of(const LaidOutClaim& laid_out, const Answer& answer,
                  const Spelling& spelling = {});

  // Tells how its numbers and dates were read, and raises the doubts about that.
  void NoteSpellings(const Question& question, const Answer& answer, Notes& notes) const;

  // Those rows are in rising order.
  void DropRows(Selection rows);

  // A refusal of one of a column's cells, which has its row, with that cell's place.
  absl::Status Placed(size_t column, const absl::Status& status) const;

  // If it is one sheet. With no column, the row's first cell.
  std::string CellAt(size_t row, std::optional<size_t> column) const;

  size_t row_count = 0;
  std::vector<Column> columns;    // In the answer's order.
  std::vector<size_t> positions;  // In the answer, of each.
  // These are as a LaidOutClaim has them, if it was one.
  bool has_order = true;
  std::vector<size_t> keys;
  std::vector<LaidOutClaim::Row> laid_out_rows;
  // Only with `same_columns`.
  std::vector<std::string> missing_columns;
  std::vector<std::string> unexpected_columns;
  // The first line of a CSV file that shares no name with the result, and so may be a row.
  std::vector<std::string> doubtful_header;
  // Where it came from: its files, or else a list in the request.
  std::span<const TableFile> files;
  std::string path;
  std::string sheet;
  Vector sheet_rows;
  std::vector<size_t> sheet_columns;
  // These two are as in an Answer.
  std::shared_ptr<const StoredRows> stored;
  RowNumbers row_numbers;
};

}  // namespace tablecheck::query
