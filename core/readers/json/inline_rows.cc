#include <string>
#include <utility>

#include "core/base/error.h"
#include "core/readers/json/record_batcher.h"
#include "core/readers/readers.h"

namespace tablecheck {
namespace {

struct InlineRows {
  Tables& tables;
  std::string field;
  ReadContext context;
  bool is_taken = false;
};

class InlineScanner final : public Scanner {
 public:
  explicit InlineScanner(InlineRows& rows) : rows_(rows) {}

  absl::StatusOr<bool> Take() override { return !std::exchange(rows_.is_taken, true); }

  absl::Status Scan(BatchSink sink) override {
    RecordBatcher batcher(rows_.context, sink);
    const absl::Status status = batcher.Finish(
        rows_.tables.Scan(rows_.field, [&](const Record& record) { return batcher.Add(record); }));
    const std::optional<size_t> row = RowOf(status);
    return row ? Within("", status, "/" + rows_.field + "/" + std::to_string(*row)) : status;
  }

 private:
  InlineRows& rows_;
};

class InlineReader final : public TableReader {
 public:
  explicit InlineReader(InlineRows rows) : rows_(std::move(rows)) {}

  std::vector<Type> types() const override { return RecordBatcher::TypesOf(rows_.context.columns); }
  std::unique_ptr<Scanner> NewScanner() override { return std::make_unique<InlineScanner>(rows_); }

 private:
  InlineRows rows_;
};

}  // namespace

OpenedReader OpenInlineRows(Tables& tables, std::string_view field, const ReadContext& context) {
  return std::make_unique<InlineReader>(InlineRows{tables, std::string(field), context});
}

}  // namespace tablecheck
