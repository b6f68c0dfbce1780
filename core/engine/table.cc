#include "core/engine/table.h"

#include <malloc.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "core/base/error.h"
#include "core/engine/numbers.h"
#include "core/engine/scheduler.h"
#include "core/values/floats.h"

namespace tablecheck {
namespace {

using Owners = std::vector<std::shared_ptr<const void>>;

size_t ValueBytes(const Vector& vector) {
  const size_t each =
      std::visit([]<typename T>(const Buffer<T>&) { return sizeof(T); }, vector.values);
  return vector.size() * each + vector.valid.size() +
         (vector.As<Fraction>() != nullptr ? HeapBytes(vector) : 0);
}

// Batches are small allocations, whose pages stay with the thread that made them once they are
// freed. The budget has then been given back memory that the process still has.
void ReturnPages(size_t& freed_bytes) {
  constexpr size_t kKeptBytes = 32 << 20;
  if (freed_bytes < kKeptBytes) return;
  malloc_trim(0);
  freed_bytes = 0;
}

// Copies of text, which never move.
class TextArena {
 public:
  explicit TextArena(Budget& budget) : budget_(budget) {}

  absl::StatusOr<Vector> Copy(Vector texts) {
    // Many rows may share a long text, as groups do a key. It is copied once.
    constexpr size_t kLongBytes = 1 << 10;
    absl::flat_hash_map<std::pair<const char*, size_t>, std::string_view> long_copies;
    size_t size = 0;
    for (const Cell& cell : texts.Get<Cell>()) {
      const std::string_view text = cell.has_text() ? cell.text() : "";
      if (text.size() < kLongBytes || long_copies.try_emplace({text.data(), text.size()}).second) {
        size += text.size();
      }
    }
    if (blocks_.empty() || size > free_bytes_) {
      const size_t usual = size_t{1024} << std::min<size_t>(blocks_.size(), 12);
      TC_RETURN_IF_ERROR(blocks_.emplace_back(budget_).GrowTo(std::max(usual, size)));
      free_bytes_ = blocks_.back().size();
    }
    char* next = static_cast<char*>(blocks_.back().data()) + blocks_.back().size() - free_bytes_;
    free_bytes_ -= size;
    Buffer<Cell> copies(texts.size());
    std::ranges::transform(texts.Get<Cell>(), copies.data(), [&](const Cell& cell) {
      if (!cell.has_text()) return cell;
      const std::string_view text = cell.text();
      std::string_view own;
      std::string_view& copy =
          text.size() < kLongBytes ? own : long_copies[{text.data(), text.size()}];
      if (copy.empty()) {
        copy = {next, text.copy(next, text.size())};
        next += copy.size();
      }
      return cell.kind() == Cell::Kind::kText ? Cell::Text(copy) : Cell::Numeral(copy);
    });
    texts.values = std::move(copies);
    return texts;
  }

 private:
  Budget& budget_;
  std::deque<ChargedBytes> blocks_;
  size_t free_bytes_ = 0;  // At the end of the last block.
};

class RangeScanner final : public Scanner {
 public:
  static constexpr size_t kPieceRows = 8 * kBatchRows;

  RangeScanner(size_t row_count, size_t& next_row, const RowsAt& rows)
      : row_count_(row_count), next_row_(next_row), rows_(rows) {}

  absl::StatusOr<bool> Take() override {
    start_ = next_row_;
    end_ = next_row_ = std::min(row_count_, start_ + kPieceRows);
    return start_ < end_;
  }

  absl::Status Scan(BatchSink sink) override {
    for (; start_ < end_; start_ += kBatchRows) {
      TC_ASSIGN_OR_RETURN(const Batch batch, rows_(start_, std::min(kBatchRows, end_ - start_)));
      if (batch.row_count > 0) TC_RETURN_IF_ERROR(sink(batch));
    }
    return absl::OkStatus();
  }

 private:
  size_t row_count_;
  size_t& next_row_;
  const RowsAt& rows_;
  size_t start_ = 0;
  size_t end_ = 0;
};

}  // namespace

Vector AsDoubles(const Vector& floats) {
  const Buffer<float>* const singles = floats.As<float>();
  if (singles == nullptr) return floats;
  Buffer<double> doubles(singles->size());
  for (size_t row = 0; row < doubles.size(); ++row) {
    std::ignore = absl::SimpleAtod(PrintFloat((*singles)[row]), &doubles[row]);
  }
  return {Type::kFloat, std::move(doubles), floats.valid};
}

Vector Concatenate(std::span<const Vector> parts, Type type) {
  Vector all = parts.size() == 1 ? parts[0] : Vector::Nulls(type, 0);
  all.type = type;
  if (parts.size() < 2) return all;
  std::vector<Vector> aligned(parts.begin(), parts.end());
  size_t size = 0;
  size_t form = 0;
  bool has_nulls = false;
  Owners owners;
  for (const Vector& part : parts) all.scale = std::max(all.scale, part.scale);
  for (Vector& part : aligned) {
    part = type == Type::kFloat ? AsDoubles(part) : Rescaled(part, all.scale);
    form = std::max(form, part.values.index());
    size += part.size();
    has_nulls |= !part.valid.empty();
    if (part.owner && HasCells(type)) owners.push_back(part.owner);
  }
  for (Vector& part : aligned) {
    while (part.values.index() < form) part = Widened(part);
  }
  const auto join = [&]<typename T>(const Buffer<T>& /*first*/) {
    Buffer<T> values(size);
    T* next = values.data();
    for (const Vector& part : aligned) next = std::ranges::copy(part.Get<T>(), next).out;
    all.values = std::move(values);
  };
  std::visit(join, aligned[0].values);
  all.valid = has_nulls ? Flags(size, 1) : Flags();
  for (size_t start = 0; const Vector& part : parts) {
    if (!part.valid.empty()) std::ranges::copy(part.valid, all.valid.data() + start);
    start += part.size();
  }
  if (!owners.empty()) all.owner = std::make_shared<Owners>(std::move(owners));
  return all;
}

size_t HeapBytes(const Vector& vector) {
  size_t bytes = 0;
  if (const auto* cells = vector.As<Cell>()) {
    for (const Cell& cell : *cells) bytes += cell.has_text() ? cell.text().size() : 0;
  } else if (const auto* fractions = vector.As<Fraction>()) {
    for (const Fraction& fraction : *fractions) bytes += fraction.heap_bytes();
  }
  return bytes;
}

absl::StatusOr<Vector> Charged(Vector vector, Budget& budget) {
  const auto owner = std::make_shared<std::pair<Charge, std::shared_ptr<const void>>>(
      Charge(budget), HasCells(vector.type) ? vector.owner : nullptr);
  TC_RETURN_IF_ERROR(owner->first.Add(ValueBytes(vector)));
  vector.owner = owner;
  return vector;
}

absl::StatusOr<Table> SelectRows(const Table& table, Selection rows, Budget& budget) {
  Table chosen{rows.size()};
  for (const Vector& column : table.columns) {
    TC_ASSIGN_OR_RETURN(chosen.columns.emplace_back(), Charged(column.Gather(rows), budget));
  }
  return chosen;
}

// What one thread has added.
struct TableBuilder::Share {
  struct Dictionary {
    std::shared_ptr<const Vector> original;
    Vector copy;
  };

  absl::StatusOr<Vector> Copy(const Vector& column, Dictionary& known) {
    if (!HasCells(column.type)) {
      return column.dictionary ? column.Flat() : column.Gather(RowRange(0, column.size()));
    }
    Vector copy;
    // Then the rows share its text. A longer one may be mostly of rows that were dropped.
    constexpr size_t kMaxCopiedEntries = 256;
    if (column.dictionary && column.dictionary->size() <= kMaxCopiedEntries) {
      if (std::exchange(known.original, column.dictionary) != column.dictionary) {
        TC_ASSIGN_OR_RETURN(known.copy, texts->Copy(*column.dictionary));
      }
      copy = known.copy.Gather(column.Get<uint32_t>());
    } else {
      TC_ASSIGN_OR_RETURN(copy, texts->Copy(column.Flat()));
      copy = Vector::OfCells(column.type, copy.Get<Cell>());
    }
    copy.owner = nullptr;
    return copy;
  }

  std::shared_ptr<TextArena> texts;
  std::vector<Dictionary> dictionaries;  // The last one of each column.
  std::vector<Charge> charges;           // For each column.
  std::vector<std::pair<uint32_t, Batch>> batches;
  size_t batch_bytes = 0;  // Of those that have not been given to ReturnPages.
};

TableBuilder::TableBuilder(std::vector<Type> types, Job& job)
    : types_(std::move(types)), job_(&job), shares_(job.threads()) {
  for (Share& share : shares_) {
    share.texts = std::make_shared<TextArena>(job.budget());
    share.dictionaries.resize(types_.size());
    for (size_t i = 0; i < types_.size(); ++i) share.charges.emplace_back(job.budget());
  }
}

TableBuilder::TableBuilder(TableBuilder&&) noexcept = default;
TableBuilder& TableBuilder::operator=(TableBuilder&&) noexcept = default;

TableBuilder::~TableBuilder() {
  size_t freed_bytes = 0;
  for (const Share& share : shares_) freed_bytes += share.batch_bytes;
  shares_.clear();
  ReturnPages(freed_bytes);
}

absl::Status TableBuilder::Add(int thread, uint32_t piece, const Batch& batch) {
  Share& share = shares_[thread];
  Batch copy{batch.row_count};
  for (size_t i = 0; i < types_.size(); ++i) {
    TC_ASSIGN_OR_RETURN(copy.columns.emplace_back(),
                        share.Copy(batch.columns[i], share.dictionaries[i]));
    const size_t bytes = 2 * sizeof(Vector) + ValueBytes(copy.columns[i]);
    TC_RETURN_IF_ERROR(share.charges[i].Add(bytes));
    share.batch_bytes += bytes;
  }
  if (types_.empty() && !share.batches.empty()) {
    share.batches.back().second.row_count += batch.row_count;
  } else {
    share.batches.emplace_back(piece, std::move(copy));
  }
  return absl::OkStatus();
}

absl::StatusOr<Table> TableBuilder::Finish() && {
  std::vector<std::pair<uint32_t, Batch>> batches;
  const auto texts = std::make_shared<Owners>();
  for (Share& share : shares_) {
    std::ranges::move(share.batches, std::back_inserter(batches));
    texts->push_back(share.texts);
  }
  std::ranges::stable_sort(batches, {}, &std::pair<uint32_t, Batch>::first);
  Table table;
  for (const auto& [piece, batch] : batches) table.row_count += batch.row_count;
  if (table.row_count >= INT32_MAX) {
    return Refusal(kLimitExceeded, "", "at most 2^31 rows can be held for a join, sort or verdict");
  }
  for (size_t i = 0, freed_bytes = 0; i < types_.size(); ++i) {
    TC_RETURN_IF_ERROR(Work::Check());
    std::vector<Vector> parts;
    size_t bytes = 0;
    for (auto& [piece, batch] : batches) {
      bytes += ValueBytes(parts.emplace_back(std::move(batch.columns[i])));
    }
    Charge while_joining(job_->budget());
    TC_RETURN_IF_ERROR(while_joining.Add(bytes));
    Vector column = Concatenate(parts, types_[i]);
    column.owner = texts;
    parts.clear();
    ReturnPages(freed_bytes += bytes);
    for (Share& share : shares_) share.charges[i] = Charge(job_->budget());
    TC_ASSIGN_OR_RETURN(table.columns.emplace_back(), Charged(std::move(column), job_->budget()));
  }
  for (Share& share : shares_) share.batch_bytes = 0;
  return table;
}

absl::Status ScanRows(size_t row_count, const RowsAt& rows, const Sink& sink, const Job& job,
                      uint32_t& piece_count) {
  size_t next_row = 0;
  return RunScan(
      {.threads = row_count > RangeScanner::kPieceRows ? job.threads() : 1,
       .new_scanner = [&] { return std::make_unique<RangeScanner>(row_count, next_row, rows); },
       .sink =
           [&](int thread, uint32_t piece, const Batch& batch) {
             TC_RETURN_IF_ERROR(Work::Check());
             return sink(thread, piece, batch);
           }},
      piece_count);
}

absl::StatusOr<Vector> BuildColumn(Type type, size_t row_count, const RowsAt& rows, Job& job) {
  TableBuilder builder({type}, job);
  uint32_t piece_count = 0;
  TC_RETURN_IF_ERROR(ScanRows(row_count, rows, builder.sink(), job, piece_count));
  TC_ASSIGN_OR_RETURN(const Table table, std::move(builder).Finish());
  return table.columns[0];
}

}  // namespace tablecheck
