#include "core/tables/kept_columns.h"

#include <algorithm>
#include <mutex>

#include "core/base/error.h"

namespace tablecheck {
namespace {

// It adds the size of the copy to `bytes`.
Batch CopyOfColumn(const Batch& batch, size_t column, size_t& bytes) {
  constexpr size_t kOverheadBytes = 512;
  const Vector& borrowed = batch.columns[column];
  size_t size = 0;
  for (const Cell& cell : borrowed.Get<Cell>()) size += cell.is_null() ? 0 : cell.text().size();
  const auto text = std::make_shared_for_overwrite<char[]>(size + 1);
  Buffer<Cell> cells(batch.row_count);
  char* end = text.get();
  for (size_t row = 0; const Cell& cell : borrowed.Get<Cell>()) {
    cells[row++] = cell.is_null() ? cell : Cell::Text({end, cell.text().size()});
    if (!cell.is_null()) end = std::ranges::copy(cell.text(), end).out;
  }
  bytes += size + batch.row_count * (sizeof(Cell) + 1) + kOverheadBytes;
  return {
      .row_count = batch.row_count,
      .columns = {{.type = borrowed.type, .values = cells, .valid = borrowed.valid, .owner = text}},
      .plain_columns = column < 64 ? batch.plain_columns >> column & 1 : 0};
}

}  // namespace

class KeptColumns::Reader final : public TableReader {
 public:
  Reader(KeptColumns& all, Rows& rows, TableReader& file, std::vector<size_t> positions,
         const Open& open, const ReadContext& context)
      : all_(all),
        rows_(rows),
        file_(file),
        positions_(std::move(positions)),
        open_(open),
        context_(context),
        is_kept_(!rows.columns.empty() && std::ranges::all_of(positions_, [&](size_t position) {
          return rows.columns.contains(position);
        })) {}

  std::vector<Type> types() const override { return file_.types(); }
  bool has_semicolons() const override { return file_.has_semicolons(); }
  std::unique_ptr<Scanner> NewScanner() override {
    if (is_kept_) return std::make_unique<Replay>(*this);
    if (!rows_.was_scanned || rows_.is_too_large) return file_.NewScanner();
    return std::make_unique<Recorder>(*this);
  }
  absl::Status Finish() override {
    if (is_kept_) {
      context_.notes.Merge(rows_.notes);
      return absl::OkStatus();
    }
    TC_RETURN_IF_ERROR(file_.Finish());
    rows_.was_scanned = true;
    rows_.notes.Merge(context_.notes);
    rows_.may_have_odd_lines = file_.may_have_odd_lines();
    if (rows_.is_too_large) return absl::OkStatus();
    rows_.columns.merge(recorded_);
    all_.bytes_ += recorded_bytes_;
    return absl::OkStatus();
  }
  bool may_have_odd_lines() const override { return rows_.may_have_odd_lines; }
  absl::StatusOr<OddLines> FindOddLines() override {
    if (rows_.odd_lines) return *rows_.odd_lines;
    TC_ASSIGN_OR_RETURN(OddLines found, file_.FindOddLines());
    if (context_.notes.all().empty() && context_.notes.doubts().empty()) rows_.odd_lines = found;
    return found;
  }

 private:
  class Recorder final : public Scanner {
   public:
    explicit Recorder(Reader& reader) : reader_(reader), file_(reader.file_.NewScanner()) {}

    absl::StatusOr<bool> Take() override {
      piece_ = reader_.pieces_taken_++;
      return file_->Take();
    }
    absl::Status Scan(BatchSink sink) override {
      std::map<size_t, std::vector<Batch>> copies;
      std::map<size_t, size_t> columns;
      for (size_t i = 0; const size_t position : reader_.positions_) {
        if (!reader_.rows_.columns.contains(position)) columns[position] = i;
        ++i;
      }
      for (const auto& [position, column] : columns) copies[position] = {};
      size_t bytes = 0;
      TC_RETURN_IF_ERROR(file_->Scan([&](const Batch& batch) {
        for (const auto& [position, column] : columns) {
          copies[position].push_back(CopyOfColumn(batch, column, bytes));
        }
        return sink(batch);
      }));
      reader_.Record(piece_, std::move(copies), bytes);
      return absl::OkStatus();
    }

   private:
    Reader& reader_;
    std::unique_ptr<Scanner> file_;
    size_t piece_ = 0;
  };

  class Replay final : public Scanner {
   public:
    explicit Replay(Reader& reader) : reader_(reader), any_(reader.rows_.columns.begin()->second) {}

    absl::StatusOr<bool> Take() override {
      piece_ = reader_.pieces_taken_++;
      return piece_ < any_.size();
    }
    absl::Status Scan(BatchSink sink) override {
      for (size_t number = 0; number < any_[piece_].size(); ++number) {
        Batch batch{any_[piece_][number].row_count};
        for (const size_t position : reader_.positions_) {
          const Batch& kept = reader_.rows_.columns.at(position)[piece_][number];
          if (batch.columns.size() < 64) {
            batch.plain_columns |= kept.plain_columns << batch.columns.size();
          }
          batch.columns.push_back(kept.columns[0]);
        }
        const absl::Status status = sink(batch);
        if (!status.ok()) return RowOf(status) ? reader_.Placed(status, piece_, number) : status;
      }
      return absl::OkStatus();
    }

   private:
    Reader& reader_;
    const Pieces& any_;
    size_t piece_ = 0;
  };

  void Record(size_t piece, std::map<size_t, std::vector<Batch>> copies, size_t bytes) {
    const std::scoped_lock lock(mutex_);
    recorded_bytes_ += bytes;
    if (all_.bytes_ + recorded_bytes_ > all_.max_bytes_) {
      rows_.is_too_large = true;
      return recorded_.clear();
    }
    for (auto& [position, batches] : copies) {
      Pieces& pieces = recorded_[position];
      pieces.resize(std::max(pieces.size(), piece + 1));
      pieces[piece] = std::move(batches);
    }
  }

  // Only the file knows its lines, so it is read as far as that batch, to meet the same fault.
  absl::Status Placed(const absl::Status& fault, size_t piece, size_t batch) {
    const std::scoped_lock lock(mutex_);
    return open_(context_, [&](TableReader& again) -> absl::Status {
      const std::unique_ptr<Scanner> scanner = again.NewScanner();
      for (size_t i = 0; i <= piece; ++i) TC_RETURN_IF_ERROR(scanner->Take().status());
      TC_RETURN_IF_ERROR(
          scanner->Scan([&](const Batch&) { return batch-- == 0 ? fault : absl::OkStatus(); }));
      return fault;
    });
  }

  KeptColumns& all_;
  Rows& rows_;
  TableReader& file_;
  const std::vector<size_t> positions_;
  const Open& open_;
  const ReadContext& context_;
  const bool is_kept_;
  size_t pieces_taken_ = 0;
  std::mutex mutex_;
  std::map<size_t, Pieces> recorded_;
  size_t recorded_bytes_ = 0;
};

absl::Status KeptColumns::Read(const LocalPath& file, const Open& open, const ReadContext& context,
                               TableFile::Reader reader) {
  if (context.is_preview) return open(context, reader);
  Notes notes;
  const ReadContext own{context.columns,     notes,         context.text,       context.resources,
                        context.null_tokens, context.sheet, context.is_preview, context.readings,
                        context.odd_lines};
  absl::Status status = open(own, [&](TableReader& opened) {
    std::optional<TableReader::Layout> layout = opened.layout();
    if (!layout) return reader(opened);
    context.notes.Merge(notes);
    notes.Clear();
    const Key key{file.path,
                  file.version,
                  context.text,
                  context.readings,
                  {context.null_tokens.begin(), context.null_tokens.end()},
                  layout->rows};
    const auto known = std::ranges::find(files_, key, &Rows::key);
    Rows& rows = known != files_.end() ? *known : files_.emplace_back(key);
    Reader kept(*this, rows, opened, std::move(layout->positions), open, own);
    return reader(kept);
  });
  context.notes.Merge(notes);
  return status;
}

void KeptColumns::Clear() {
  files_.clear();
  bytes_ = 0;
}

}  // namespace tablecheck
