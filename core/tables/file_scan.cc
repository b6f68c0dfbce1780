// The part of FileSource that passes over its rows.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/engine/scheduler.h"
#include "core/sql/run/evaluator.h"
#include "core/sql/terms/conversions.h"
#include "core/tables/file_source.h"

namespace tablecheck {

class FileSource::Pass {
 public:
  Pass(FileSource& source, std::span<const size_t> columns, const Sink& sink, uint32_t& piece_count,
       const std::function<bool()>& needs_order)
      : source_(source),
        columns_(columns),
        sink_(sink),
        piece_count_(piece_count),
        needs_order_(needs_order),
        seen_(source.job_.threads(), std::vector<Seen>(columns.size())) {}

  absl::Status Run() {
    const int64_t before = source_.rows_scanned_;
    for (const Part& part : source_.parts_) TC_RETURN_IF_ERROR(Scan(part));
    while (source_.setup_.next_file) {
      TC_ASSIGN_OR_RETURN(const std::optional<TableFile> file, source_.setup_.next_file());
      if (!file) break;
      TC_RETURN_IF_ERROR(source_.AddPart(*file));
      for (const size_t column : columns_) {
        TC_RETURN_IF_ERROR(source_.CheckFitsEarlierFiles(source_.parts_.back(), column));
      }
      TC_RETURN_IF_ERROR(Scan(source_.parts_.back()));
    }
    source_.row_count_ = source_.rows_scanned_ - before;
    Record();
    return absl::OkStatus();
  }

 private:
  struct Seen {
    Survey survey;
    OddCells odd;  // In the file at hand.
  };

  bool IsSurveyed(size_t i) const {
    const Column& column = source_.columns_[columns_[i]];
    return column.is_watched && !column.cells.is_whole;
  }

  void Record() {
    for (size_t i = 0; i < columns_.size(); ++i) {
      ColumnCells& facts = source_.columns_[columns_[i]].cells;
      const bool is_surveyed = IsSurveyed(i);
      if (is_surveyed) facts.survey = {};
      for (const std::vector<Seen>& share : seen_) {
        if (is_surveyed) facts.survey.Merge(share[i].survey);
      }
      facts.is_whole |= is_surveyed;
    }
  }

  void RecordOddCells() {
    for (size_t i = 0; i < columns_.size(); ++i) {
      OddCells& all = source_.columns_[columns_[i]].cells.odd;
      for (std::vector<Seen>& share : seen_) all.Merge(std::exchange(share[i].odd, {}));
      all.EndFile();
    }
  }

  // `stored` has the pass's column for each of the batch's, which is as the file has it.
  absl::Status Inspect(const Part& part, std::span<const size_t> stored, int thread, Batch& batch) {
    for (size_t i = 0; i < stored.size(); ++i) {
      Vector& values = batch.columns[i];
      const size_t column = columns_[stored[i]];
      const Vector& entries = values.dictionary ? *values.dictionary : values;
      if (entries.As<float>() != nullptr) source_.has_single_floats_ = true;
      const std::optional<size_t> position = part.PositionOf(column);
      if (!position) continue;
      OddCells& odd = seen_[thread][stored[i]].odd;
      odd.has_bare_blanks |= !values.valid.empty();
      if (i >= 64 || (batch.plain_columns >> i & 1) == 0) {
        values = source_.columns_[column].cells.Read(values, part.file, odd);
      }
      if (part.file.is_json() && source_.is_partly_listed_) {
        unsigned kinds = 0;
        for (const Cell& cell : values.Get<Cell>()) kinds |= KindBitsOf(cell);
        if (!source_.FitsListing(part, *position, kinds)) return Mislisted(column);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Mislisted(std::string_view name) {
    source_.is_mislisted_ = true;
    return CannotReadAgain(absl::StrCat("only later rows have a column ", Quote(name)));
  }
  absl::Status Mislisted(size_t column) { return Mislisted(source_.names_[column]); }

  absl::Status HandOver(int thread, uint32_t piece, const Batch& batch) {
    for (size_t i = 0; i < batch.columns.size(); ++i) {
      const Vector& values = batch.columns[i];
      if (values.type > Type::kMixed) continue;

      if (IsSurveyed(i)) seen_[thread][i].survey.Add(values.Flat().Get<Cell>(), piece);
    }
    source_.rows_scanned_ += static_cast<int64_t>(batch.row_count);
    return sink_(thread, piece, batch);
  }

  absl::Status Scan(const Part& part, TableReader& reader) {
    Terms terms;
    Binding binding{part.file.options.reading, terms};
    const std::vector<Type> types = reader.types();
    std::vector<size_t> places;
    std::vector<Term> stored;
    std::vector<Term> values;
    for (const size_t column : columns_) {
      const Column& known = source_.columns_[column];
      const Type type = known.traits.value().type;
      if (!part.KeyOf(column) && !part.PositionOf(column)) {
        values.push_back(terms.Null(type));
        continue;
      }
      Traits own{types[stored.size()], source_.names_[column]};
      if (known.spelling) own.origins = {{&source_, column, &*known.spelling}};
      places.push_back(values.size());
      const Term written = stored.emplace_back(terms.Column(own));
      const Term cells = type == Type::kFloat ? written : ValuesOf(binding, written);
      values.push_back(type <= Type::kMixed && cells->type != type ? terms.Retyped(cells, type)
                                                                   : As(binding, cells, type));
    }
    source_.notes_.Merge(binding.notes);
    Job& job = source_.job_;
    Evaluator evaluator(stored, job);
    const std::vector<Step> steps = evaluator.Add(values);
    int64_t row_count = 0;
    const auto convert = [&](int thread, uint32_t piece, Batch batch) -> absl::Status {
      if (!part.dropped_rows.empty()) {
        std::vector<uint32_t> kept;
        for (uint32_t row = 0; row < batch.row_count; ++row) {
          if (!std::ranges::binary_search(part.dropped_rows, row_count++, {}, &LineRun::begin)) {
            kept.push_back(row);
          }
        }
        if (kept.empty()) return absl::OkStatus();
        batch = batch.Gather(kept);
      }
      TC_RETURN_IF_ERROR(Inspect(part, places, thread, batch));
      if (values == stored) return HandOver(thread, piece, batch);
      Frame frame = evaluator.Open(thread, batch);
      TC_ASSIGN_OR_RETURN(Batch typed, Evaluator::Get(frame, steps));
      typed.sheet_rows = batch.sheet_rows;
      return HandOver(thread, piece, typed);
    };
    // A short file is read before another thread would have started. Several threads need more
    // memory than one, and a table that flows by has no second try.
    const bool is_alone = part.file.size < static_cast<int64_t>(job.resources().piece_bytes) / 4 ||
                          source_.setup_.next_file || !part.dropped_rows.empty();
    TC_RETURN_IF_ERROR(RunScan({.threads = is_alone ? 1 : job.threads(),
                                .new_scanner = [&] { return reader.NewScanner(); },
                                .sink = convert,
                                .needs_order = needs_order_},
                               piece_count_));
    return reader.Finish();
  }

  absl::Status Scan(const Part& part) {
    TC_RETURN_IF_ERROR(Work::Check());
    std::vector<size_t> positions;
    std::vector<std::optional<size_t>> keys;
    for (const size_t column : columns_) {
      const std::optional<size_t> position = part.PositionOf(column);
      if (position) positions.push_back(*position);
      if (position || part.KeyOf(column)) keys.push_back(part.KeyOf(column));
    }
    Columns wanted(part.listing, positions);
    const Partition& partition = part.file.partition;
    bool may_have_odd_lines = false;
    absl::Status status =
        part.file.Read(wanted, source_.notes_, source_.job_.resources(), [&](TableReader& reader) {
          TC_RETURN_IF_ERROR(partition.names.empty() ? Scan(part, reader)
                                                     : Scan(part, *partition.AddTo(reader, keys)));
          may_have_odd_lines = reader.may_have_odd_lines();
          return absl::OkStatus();
        });
    RecordOddCells();
    if (!status.ok()) {
      // A line that is no row may be at fault, but a long file should not wait to hear of a bad
      // one.
      constexpr int64_t kMaxSoughtBytes = 32 << 20;
      if (part.file.has_lines() && IsOfBadData(status) && part.file.size <= kMaxSoughtBytes) {
        source_.SeekOddLines(part).IgnoreError();
      }
      return status;
    }
    if (may_have_odd_lines) TC_RETURN_IF_ERROR(source_.SeekOddLines(part));
    if (!*part.file.odd_lines) part.file.odd_lines->emplace();
    if (!wanted.late_name()) return absl::OkStatus();
    return part.file.Placed(Mislisted(*wanted.late_name()));
  }

  FileSource& source_;
  std::span<const size_t> columns_;
  const Sink& sink_;
  uint32_t& piece_count_;
  const std::function<bool()>& needs_order_;
  std::vector<std::vector<Seen>> seen_;  // By each thread.
};

absl::Status FileSource::Scan(std::span<const size_t> columns, const Sink& sink,
                              uint32_t& piece_count, const std::function<bool()>& needs_order) {
  return Pass(*this, columns, sink, piece_count, needs_order).Run();
}

absl::Status FileSource::CompleteSurvey(size_t column) {
  if (columns_[column].cells.is_whole) return absl::OkStatus();
  Watch(column);
  // One pass serves all that are waiting.
  std::vector<size_t> waiting;
  for (size_t each = 0; each < columns_.size(); ++each) {
    if (columns_[each].is_watched && !columns_[each].cells.is_whole) waiting.push_back(each);
  }
  return Scan(waiting, [](int, uint32_t, const Batch&) { return absl::OkStatus(); });
}

absl::StatusOr<bool> FileSource::VerifyCells() {
  bool were_right = true;
  for (size_t i = 0; i < columns_.size(); ++i) {
    Column& column = columns_[i];
    if (!column.traits || column.traits->type > Type::kMixed) continue;
    if (column.cells.needs_survey()) TC_RETURN_IF_ERROR(CompleteSurvey(i));
    were_right &= column.cells.Verify(names_.size() > 1);
  }
  return were_right;
}

}  // namespace tablecheck
