#include "core/audit/preparation.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck::audit {
namespace {

using KindSet = unsigned;  // One bit for each Cell::Kind.

constexpr KindSet Only(Cell::Kind kind) { return 1U << static_cast<unsigned>(kind); }
constexpr KindSet kReadyToAdd = Only(Cell::Kind::kNull) | Only(Cell::Kind::kNumber);

Cell::Kind LastOf(KindSet kinds) { return static_cast<Cell::Kind>(std::bit_width(kinds >> 1)); }

KindSet KindsIn(std::span<const Cell> cells, size_t column, size_t width) {
  KindSet kinds = 0;
  for (size_t at = column; at < cells.size(); at += width) kinds |= Only(cells[at].kind());
  return kinds;
}

}  // namespace

PreparedRows::PreparedRows(const Question& question, std::span<Cell> cells, size_t row_count,
                           Notes& notes)
    : question_(question),
      cells_(cells),
      row_count_(row_count),
      notes_(notes),
      cleaner_(question.plan.columns, question.null_tokens, notes),
      all_(row_count),
      has_numbers_(question.plan.inputs.size(), true) {
  const Plan& plan = question.plan;
  std::iota(all_.begin(), all_.end(), 0);
  std::vector<KindSet> kinds(plan.columns.size());
  for (size_t column = 0; column < kinds.size(); ++column) {
    kinds[column] = KindsIn(cells, column, kinds.size());
    if (!cleaner_.IsClean(LastOf(kinds[column]))) Clean(column);
  }
  if (question.filter) ApplyFilter(*question.filter);
  for (size_t input = 0; input < plan.inputs.size(); ++input) {
    if ((kinds[plan.inputs[input].column] & ~kReadyToAdd) != 0) ReadNumbers(input);
  }
  for (size_t column = 0; column < plan.columns.size(); ++column) {
    if (plan.IsComparedForEquality(column)) ReadKeys(column);
  }
}

void PreparedRows::Fail(size_t row, absl::Status status) {
  row_count_ = row;
  status_ = std::move(status);
}

template <typename Step>
void PreparedRows::Each(size_t column, std::span<const uint32_t> rows, Step step) {
  const size_t width = question_.plan.columns.size();
  const size_t end = row_count_;
  Cell* const cells = cells_.data();
  for (const uint32_t row : rows) {
    if (row >= end) return;
    Cell& cell = cells[row * width + column];
    if (!cell.is_null() && !step(row, cell)) return;
  }
}

void PreparedRows::Clean(size_t column) {
  Each(column, all_, [&](size_t row, Cell& cell) {
    const absl::Status status = cleaner_.Clean(cell, column);
    if (!status.ok()) Fail(row, status);
    return status.ok();
  });
}

void PreparedRows::ApplyFilter(const Filter& filter) {
  const size_t width = question_.plan.columns.size();
  for (uint32_t row = 0; row < row_count_; ++row) {
    const absl::StatusOr<bool> is_kept = filter.Keeps(cells_.subspan(row * width, width));
    if (!is_kept.ok()) return Fail(row, is_kept.status());
    (*is_kept ? matched_ : dropped_).push_back(row);
  }
  filter.NoteSurprises(cells_, notes_);
}

// A column that is only counted is read too, since it may have been summed by mistake.
void PreparedRows::ReadNumbers(size_t input) {
  const Plan::Input& wanted = question_.plan.inputs[input];
  const bool may_replace = !question_.plan.IsComparedForEquality(wanted.column) &&
                           !question_.number_format.decimal_comma;
  // The usual number takes its text's place, unless that is still needed.
  const auto is_settled = [may_replace](Cell& cell) __attribute__((always_inline)) {
    return cell.kind() == Cell::Kind::kNumber || (may_replace && ReplaceShortDecimal(cell));
  };
  Each(wanted.column, matched(), [&](size_t row, Cell& cell) {
    if (is_settled(cell)) [[likely]] {
      return true;
    }
    const absl::Status status = ReadNumberAside(row, input, cell);
    if (status.ok()) return true;
    has_numbers_[input] = false;
    if (wanted.numeric) Fail(row, cleaner_.InColumn(wanted.column, status));
    return false;
  });
  if (!wanted.numeric) return;
  Each(wanted.column, dropped_, [&](size_t row, Cell& cell) {
    return can_ignore_filter_ =
               can_ignore_filter_ && (is_settled(cell) || ReadNumberAside(row, input, cell).ok());
  });
}

absl::Status PreparedRows::ReadNumberAside(size_t row, size_t input, const Cell& cell) {
  const size_t input_count = question_.plan.inputs.size();
  numbers_.resize(all_.size() * input_count);
  return ReadNumber(cell, question_.number_format, numbers_[row * input_count + input]);
}

void PreparedRows::ReadKeys(size_t column) {
  bool has_outer_space = false;
  Each(column, matched(), [&](size_t row, Cell& cell) {
    if (cell.kind() == Cell::Kind::kText) {
      has_outer_space |= cell.text().starts_with(' ') || cell.text().ends_with(' ');
      return true;
    }
    has_typed_keys_ = true;
    const absl::Status status = cleaner_.Canonicalize(cell, column);
    if (!status.ok()) Fail(row, status);
    return status.ok();
  });
  Each(column, dropped_, [&](size_t /*row*/, Cell& cell) {
    return can_ignore_filter_ = can_ignore_filter_ && cleaner_.Canonicalize(cell, column).ok();
  });
  if (has_outer_space) {
    notes_.Add(absl::StrCat("Some cells of column ", Quote(question_.plan.columns[column]),
                            " start or end with a space, which counts as part of the value."));
  }
}

}  // namespace tablecheck::audit
