#include "core/audit/auditor.h"

#include <utility>

#include "core/base/error.h"

namespace tablecheck::audit {

OpenedReader OpenStream(v1::TableFormat format, ByteSource bytes, const ReadContext& context) {
  switch (format) {
    case v1::TABLE_FORMAT_CSV:
      return OpenCsv(std::move(bytes), context);
    case v1::TABLE_FORMAT_JSON_LINES:
      return OpenJsonLines(std::move(bytes), context);
    case v1::TABLE_FORMAT_JSON:
      return OpenJsonArray(std::move(bytes), context);
    default:
      return OpenArrowStream(std::move(bytes), context);
  }
}

absl::Status InFile(std::string_view name, const absl::Status& status) {
  // The end of a long path says the most, and the reason must still fit in the message.
  constexpr size_t kMaxNameBytes = 200;
  if (name.size() <= kMaxNameBytes) return Within(name, status);
  return Within("..." + std::string(name.substr(name.size() - kMaxNameBytes)), status);
}

Auditor::Auditor(Question question, const Resources& resources)
    : question_(std::move(question)),
      // A row of three bytes still gets a cell for each column, so many columns need smaller
      // blocks.
      pace_{resources.threads, 1 + resources.block_bytes / (1 + question_.plan.columns.size() / 8),
            resources.is_cancelled},
      columns_(question_.plan.columns),
      claimed_columns_(question_.claimed_columns),
      tally_(question_, resources.max_memory_bytes, notes_),
      findings_(question_, tally_, reply_) {}

absl::Status Auditor::Begin(Role role, bool is_csv) {
  if (claimed_) {
    return Refusal(kMalformedRequest, "", "there can be one claimed table, and it comes last");
  }
  if (role == Role::kTable) {
    has_table_ = true;
    has_csv_ |= is_csv;
    return absl::OkStatus();
  }
  if (!question_.is_grouped()) {
    return Refusal(kInvalidValue, "", "a claimed table needs columns to group by");
  }
  TC_RETURN_IF_ERROR(EndTable());
  ClaimedTable& claimed = claimed_.emplace(question_, tally_, findings_, notes_);
  return is_csv || has_csv_ ? claimed.MatchByText() : absl::OkStatus();
}

absl::Status Auditor::EndTable() const {
  if (!has_table_) return Refusal(kMissingField, "", "there is no table to check");
  if (has_csv_ && tally_.has_typed_keys()) {
    return Refusal(
        kAmbiguousInput, "",
        "the table mixes CSV, where 310 is text, with typed numbers or booleans as keys or "
        "distinct values; convert its files to one format");
  }
  return Within("the table", columns_.CheckAllFound());
}

absl::Status Auditor::AddRow(Role role, std::span<Cell> row) {
  if (role == Role::kClaimed) {
    ++claimed_row_count_;
    return claimed_.value().AddRow(row);
  }
  const PreparedRows prepared(question_, row, 1, notes_);
  return prepared.status().ok() ? tally_.Add(prepared) : prepared.status();
}

absl::AnyInvocable<absl::Status()> Auditor::TakeBlock(Role role, Block& block) {
  if (role == Role::kTable) {
    return [this, &block,
            prepared =
                std::make_unique<PreparedRows>(question_, block.cells, block.row_count, notes_)] {
      if (prepared->status().ok()) return tally_.Add(*prepared);
      return Within(block.Place(prepared->row_count()), prepared->status());
    };
  }
  return [this, &block] {
    const size_t width = question_.claimed_columns.size();
    for (size_t row = 0; row < block.row_count; ++row) {
      const absl::Status status =
          AddRow(Role::kClaimed, std::span(block.cells).subspan(row * width, width));
      if (!status.ok()) return Within(block.Place(row), status);
    }
    return absl::OkStatus();
  };
}

absl::Status Auditor::ReadFile(Role role, bool is_csv,
                               absl::FunctionRef<OpenedReader(const ReadContext&)> open) {
  TC_RETURN_IF_ERROR(Begin(role, is_csv));
  TC_ASSIGN_OR_RETURN(const auto reader, open({ColumnsOf(role), notes_, question_.text, pace_}));
  TC_RETURN_IF_ERROR(
      ReadBlocks(*reader, pace_, [&](Block& block) { return TakeBlock(role, block); }));
  if (claimed_ && reader->SkippedRowOfNulls()) claimed_->AddRowOfNullsIfRight();
  return absl::OkStatus();
}

absl::Status Auditor::ReadInlineRows(Role role, Tables& tables, std::string_view field) {
  TC_RETURN_IF_ERROR(Begin(role, /*is_csv=*/false));
  const RequestPath path = kRequest.Member(field);
  std::vector<std::optional<size_t>> positions;
  std::vector<Cell> row;
  size_t index = 0;
  return tables.Scan(field, [&](const Record& record) {
    row.clear();
    absl::Status status = ColumnsOf(role).Pick(record, positions, row);
    if (status.ok()) status = AddRow(role, row);
    ++index;
    return status.ok() ? status : Within("", status, path.Element(index - 1).ToPointer());
  });
}

absl::StatusOr<v1::AuditTableResponse> Auditor::Finish() {
  if (claimed_) {
    // An empty claimed table says that there are no groups, and needs no columns for that.
    if (claimed_row_count_ > 0) {
      TC_RETURN_IF_ERROR(Within("the claimed table", claimed_columns_.CheckAllFound()));
    }
    if (claimed_row_count_ == 0 && question_.partial) {
      notes_.Add("The claimed table has no rows, so nothing was checked.");
    }
    TC_RETURN_IF_ERROR(claimed_->Finish());
  } else if (question_.is_grouped()) {
    return Refusal(kMissingField, "", "a grouped question needs a claimed table");
  } else {
    TC_RETURN_IF_ERROR(EndTable());
    for (size_t i = 0; i < question_.aggregates.size(); ++i) {
      findings_.CompareValue(0, i, question_.aggregates[i].claimed);
    }
  }
  reply_.set_valid(reply_.discrepancy_count() == 0);
  reply_.set_rows_read(tally_.rows_read());
  reply_.set_rows_matched(tally_.rows_matched());
  reply_.mutable_notes()->Add(notes_.all().begin(), notes_.all().end());
  return std::move(reply_);
}

}  // namespace tablecheck::audit
