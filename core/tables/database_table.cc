#include "core/tables/database_table.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/functions/casts.h"
#include "core/values/calendar.h"

namespace tablecheck {
namespace {

bool NamesAsNull(std::span<const std::string> tokens, std::string_view word) {
  return std::ranges::any_of(
      tokens, [&](const std::string& token) { return absl::EqualsIgnoreCase(token, word); });
}

absl::Status NoValue(size_t row, std::string_view word) {
  return AtRow(row,
               Refusal(kUndefinedResult, "",
                       absl::StrCat("it has ", word,
                                    ", which is no value to compute with; to take it as null, use"),
                       {{"null_tokens", std::string(word)}}));
}

// Both engines keep infinity at the far ends of a type's range, and drivers pass that on.
absl::StatusOr<Vector> WithoutInfinities(Vector moments, std::span<const std::string> null_tokens) {
  const auto* const units = moments.As<int64_t>();
  if (units == nullptr) return moments;
  constexpr int64_t kFarDay = INT32_MAX - 11'000;
  constexpr int64_t kFarUnit = INT64_MAX - 946'684'800'000'001;
  const int64_t far = moments.type == Type::kDate ? kFarDay * kSecondsPerDay : kFarUnit;
  const auto is_far = [&](int64_t value) { return value > far || value < -far; };
  const size_t first = std::ranges::find_if(*units, is_far) - units->begin();
  if (first == units->size()) return moments;
  if (!NamesAsNull(null_tokens, "infinity")) return NoValue(first, "infinity");
  Buffer<int64_t> kept(units->size());
  Flags valid(units->size());
  for (size_t row = 0; row < kept.size(); ++row) {
    valid[row] = moments.is_null(row) || is_far((*units)[row]) ? 0 : 1;
    kept[row] = valid[row] * (*units)[row];
  }
  return Vector{moments.type, kept, valid, moments.scale};
}

// The values of a column that came as cells.
absl::StatusOr<Vector> ValuesOfCells(Vector cells, Type type,
                                     std::span<const std::string> null_tokens) {
  if (HasCells(type)) {
    cells.type = type;
    return cells;
  }
  Buffer<Cell> finite(cells.size());
  for (size_t row = 0; row < finite.size(); ++row) {
    const Cell& cell = finite[row] = cells.Get<Cell>()[row];
    const std::string_view text = cell.has_text() ? cell.text() : "";
    if (text != "NaN" && !text.ends_with("nfinity")) continue;
    if (!NamesAsNull(null_tokens, text)) return NoValue(row, text);
    finite[row] = {};
  }
  cells = Vector::OfCells(cells.type, finite);
  return type == Type::kInterval ? ToIntervals(cells) : ToNumbers(cells, {});
}

constexpr unsigned BitOfKind(Cell::Kind kind) { return 1U << static_cast<int>(kind); }

}  // namespace

void DatabaseTable::Found::Add(const Vector& cells) {
  for (const Cell& cell : cells.Get<Cell>()) {
    kinds |= BitOfKind(cell.kind());
    if (cell.kind() != Cell::Kind::kText) continue;
    if (lookalikes.size() < kMaxLookalikes &&
        (cell.text().empty() || Classify(cell.text()) < CellClass::kMark)) {
      lookalikes.emplace(cell.text());
    }
    if (has_words) continue;
    has_words = !ScanMoment(cell.text()) && Classify(cell.text()) != CellClass::kTime;
  }
}

DatabaseColumn DatabaseTable::Found::Settle(DatabaseColumn column) const {
  using enum Cell::Kind;
  const unsigned held = kinds & ~BitOfKind(kNull);
  if (held == 0 || held == BitOfKind(kText)) {
    // Such a database has no other way to keep dates.
    column.type = has_words ? Type::kText : Type::kUntyped;
  } else if (held == BitOfKind(kNumber)) {
    column.type = Type::kNumber;
    column.places = 0;
    column.number_kind = NumberKind::kBigInteger;
  } else if ((held & BitOfKind(kText)) == 0) {
    column.type = Type::kNumber;
    column.number_kind =
        (held & BitOfKind(kNumber)) == 0 ? NumberKind::kFloat : NumberKind::kEither;
  }
  return column;
}

class DatabaseTable::Reader final : public TableReader {
 public:
  Reader(DatabaseTable& table, std::vector<size_t> wanted, const ReadContext& context)
      : table_(table), wanted_(std::move(wanted)), context_(context) {
    for (const size_t column : wanted_) columns_.push_back(table.Settled(column));
  }

  std::vector<Type> types() const override {
    std::vector<Type> all(columns_.size());
    std::ranges::transform(columns_, all.begin(),
                           [](const DatabaseColumn& each) { return each.type.value(); });
    return all;
  }
  std::optional<int> places(size_t column) const override { return columns_[column].places; }
  NumberKind number_kind(size_t column) const override { return columns_[column].number_kind; }
  std::optional<int64_t> row_count() const override { return table_.row_count_; }
  std::unique_ptr<Scanner> NewScanner() override { return std::make_unique<Pieces>(*this); }

 private:
  class Pieces final : public Scanner {
   public:
    explicit Pieces(Reader& reader) : reader_(reader) {}

    absl::StatusOr<bool> Take() override {
      constexpr size_t kPieceBatches = 8;
      TC_RETURN_IF_ERROR(reader_.table_.Copy(reader_.wanted_));
      const auto rest = std::span(reader_.table_.batches_).subspan(reader_.batches_taken_);
      own_ = rest.first(std::min(kPieceBatches, rest.size()));
      reader_.batches_taken_ += own_.size();
      return !own_.empty();
    }
    absl::Status Scan(BatchSink sink) override {
      for (const BatchFile::Place& place : own_) {
        TC_ASSIGN_OR_RETURN(const Batch batch, reader_.Read(place));
        TC_RETURN_IF_ERROR(sink(batch));
      }
      return absl::OkStatus();
    }

   private:
    Reader& reader_;
    std::span<const BatchFile::Place> own_;
  };

  absl::StatusOr<Batch> Read(const BatchFile::Place& place) const {
    std::vector<size_t> places(wanted_.size());
    std::ranges::transform(wanted_, places.begin(), [&](size_t column) {
      return std::ranges::lower_bound(table_.copied_, column) - table_.copied_.begin();
    });
    TC_ASSIGN_OR_RETURN(Batch batch, table_.copy_->Read(place, places));
    for (size_t i = 0; i < columns_.size(); ++i) {
      Vector& column = batch.columns[i];
      if (!HasCells(column.type) && column.type < Type::kDate) continue;
      absl::StatusOr<Vector> values =
          HasCells(column.type)
              ? ValuesOfCells(column, columns_[i].type.value(), context_.null_tokens)
              : WithoutInfinities(column, context_.null_tokens);
      if (!values.ok()) return InColumn(columns_[i].name, values.status());
      column = *std::move(values);
    }
    return batch;
  }

  DatabaseTable& table_;
  std::vector<size_t> wanted_;
  std::vector<DatabaseColumn> columns_;
  const ReadContext& context_;
  size_t batches_taken_ = 0;
};

TableFile DatabaseTable::AsFile(const std::shared_ptr<DatabaseTable>& table, std::string_view name,
                                const FileOptions& options) {
  constexpr int64_t kUnknownBytes = 1 << 30;
  TableFile file{Printable(absl::StrCat(table->address_.shown, name.empty() ? "" : "#", name)),
                 v1::TABLE_FORMAT_ARROW, options};
  file.size = kUnknownBytes;
  file.database_table = table;
  file.open = [table](const ReadContext& context, TableFile::Reader reader) {
    return table->Open(context, reader);
  };
  return file;
}

absl::Status DatabaseTable::Describe() {
  // A view may be of any size, and a join holds the table that seems smaller.
  constexpr int64_t kUnknownRows = 1'000'000;
  TC_ASSIGN_OR_RETURN(columns_, database_->ColumnsOf(stored_));
  row_count_ = database_->EstimateRows(stored_).value_or(kUnknownRows);
  return absl::OkStatus();
}

absl::Status DatabaseTable::Name(std::span<const size_t> wanted, const ReadContext& context) {
  const auto is_in_sql = [&](size_t column) {
    return std::ranges::any_of(context.columns.hints(), [&](const std::string& hint) {
      return NamesAreAlike(hint, columns_[column].name);
    });
  };
  for (const size_t i : wanted) {
    const DatabaseColumn& column = columns_[i];
    if (!column.type) {
      return Refusal(
          kWrongType, "",
          absl::StrCat("column ", Quote(column.name), " is of type ", Quote(column.type_name),
                       ", which cannot be checked; leave it out, or cast it in a view"));
    }
    named_.insert(i);
  }
  // Its type is wanted before the next column is, so the copy must foresee those.
  const bool needs_cells = !wanted.empty() && columns_[wanted[0]].type == Type::kMixed;
  names_all_ |= needs_cells && !std::ranges::all_of(wanted, is_in_sql);
  for (size_t i = 0; i < columns_.size() && (needs_cells || names_all_); ++i) {
    if (columns_[i].type && (names_all_ || is_in_sql(i))) named_.insert(i);
  }
  return needs_cells ? Copy(wanted) : absl::OkStatus();
}

absl::Status DatabaseTable::Copy(std::span<const size_t> wanted) {
  const auto is_copied = [&](size_t column) { return std::ranges::binary_search(copied_, column); };
  if (!health_.value().ok() || (copy_ != nullptr && std::ranges::all_of(wanted, is_copied))) {
    return health_.value();
  }
  copy_ = std::make_unique<BatchFile>();
  copied_.assign(named_.begin(), named_.end());
  found_.assign(copied_.size(), {});
  batches_.clear();
  row_count_ = 0;
  std::vector<DatabaseColumn> columns(copied_.size());
  std::ranges::transform(copied_, columns.begin(), [&](size_t column) { return columns_[column]; });
  const auto keep = [&](const Batch& batch) -> absl::Status {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].type == Type::kMixed) found_[i].Add(batch.columns[i]);
    }
    row_count_ += static_cast<int64_t>(batch.row_count);
    TC_ASSIGN_OR_RETURN(batches_.emplace_back(), copy_->Append(batch));
    return absl::OkStatus();
  };
  health_ = address_.Masked(Work::Contain([&] { return database_->Read(stored_, columns, keep); }));
  for (size_t i = 0; i < columns.size(); ++i) columns_[copied_[i]] = columns[i];
  return *health_;
}

DatabaseColumn DatabaseTable::Settled(size_t column) const {
  if (columns_[column].type != Type::kMixed) return columns_[column];
  return FoundIn(column).Settle(columns_[column]);
}

absl::Status DatabaseTable::CheckTextBesideNumbers(size_t column,
                                                   std::span<const std::string> null_tokens) const {
  if (Settled(column).type != Type::kMixed) return absl::OkStatus();
  const std::set<std::string>& texts = FoundIn(column).lookalikes;
  for (const std::string& text : texts) {
    if (texts.size() < Found::kMaxLookalikes && std::ranges::count(null_tokens, text) > 0) continue;
    return Refusal(
        kAmbiguousInput, "",
        absl::StrCat("column ", Quote(columns_[column].name), " has the text ", Quote(text),
                     " among numbers, which to SQLite is neither a number nor null; "
                     "cast the column in a view, or, to take that text as null, use"),
        {{"null_tokens", text}});
  }
  return absl::OkStatus();
}

absl::Status DatabaseTable::Open(const ReadContext& context, TableFile::Reader reader) {
  if (!health_) health_ = address_.Masked(Describe());
  TC_RETURN_IF_ERROR(*health_);
  std::vector<std::string_view> names(columns_.size());
  std::ranges::transform(columns_, names.begin(), &DatabaseColumn::name);
  TC_ASSIGN_OR_RETURN(std::vector<size_t> wanted, context.columns.Require(names));
  TC_RETURN_IF_ERROR(Name(wanted, context));
  for (const size_t column : wanted) {
    const DatabaseColumn settled = Settled(column);
    if (settled.type == Type::kNumber && !IsInteger(settled.number_kind) &&
        columns_[column].type == Type::kMixed) {
      context.notes.Add(std::string(kFloatsNote));
    }
  }
  Reader opened(*this, std::move(wanted), context);
  return reader(opened);
}

}  // namespace tablecheck
