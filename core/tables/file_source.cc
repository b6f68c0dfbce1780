#include "core/tables/file_source.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/engine/scheduler.h"
#include "core/sql/run/runner.h"
#include "core/sql/terms/conversions.h"
#include "core/tables/preview.h"

namespace tablecheck::query {
namespace {

template <typename... Kinds>
bool HasOnly(unsigned kinds, Kinds... allowed) {
  return (kinds & ~((1U << static_cast<int>(Cell::Kind::kNull)) | ... |
                    (1U << static_cast<int>(allowed)))) == 0;
}

bool HasNested(unsigned kinds) { return (kinds >> static_cast<int>(Cell::Kind::kNested) & 1) != 0; }

std::optional<Traits> TraitsOfJson(unsigned kinds) {
  using enum Cell::Kind;
  if (HasOnly(kinds, kNull)) return std::nullopt;
  if (HasOnly(kinds, kText)) return Traits{Type::kUntyped};
  if (HasOnly(kinds, kBoolean)) return Traits{Type::kBoolean};
  if (HasOnly(kinds, kNumber)) return Traits{Type::kNumber, "", 0};
  return Traits{HasOnly(kinds, kNumber, kNumeral, kFloat) ? Type::kNumber : Type::kMixed};
}

// The type that holds the values of both, if there is one.
std::optional<Type> CommonType(Type one, Type other) {
  const auto [lesser, greater] = std::minmax(one, other);
  if (lesser == greater || IsMoment(lesser)) return greater;
  if (lesser >= Type::kText) return std::nullopt;
  return greater == Type::kDate ? Type::kTimestamp : greater;
}

}  // namespace

std::optional<size_t> FileSource::Part::KeyOf(size_t column) const {
  const auto keys = std::span(columns).subspan(listing.names.size());
  const size_t key = std::ranges::find(keys, column) - keys.begin();
  return key < keys.size() ? std::optional(key) : std::nullopt;
}

std::optional<size_t> FileSource::Part::PositionOf(size_t column) const {
  const size_t position = std::ranges::find(columns, column) - columns.begin();
  return position < listing.names.size() && !KeyOf(column) ? std::optional(position) : std::nullopt;
}

absl::StatusOr<std::unique_ptr<FileSource>> FileSource::Open(std::span<const TableFile> files,
                                                             const std::vector<std::string>& hints,
                                                             Role role, Job& job, Notes& notes) {
  std::unique_ptr<FileSource> source(new FileSource(role, job, notes));
  NameSet first_names;
  for (const TableFile& file : files) {
    const Spelling& own = file.options.reading.spelling;
    const Spelling& first = files[0].options.reading.spelling;
    if (own.numbers != first.numbers || own.dates != first.dates) {
      return file.Placed(Refusal(kInvalidValue, "",
                                 "the files of one table must write numbers and dates in one way"));
    }
    Part& part = source->parts_.emplace_back(file, Listing{hints});
    TC_RETURN_IF_ERROR(source->List(part));
    source->AddColumnsOf(part);
    if (files.size() == 1 || part.listing.names.empty()) continue;
    NameSet names;
    for (const size_t column : part.columns) names.Add(source->names_[column]);
    first_names.NoteDifference(names, notes);
    if (first_names.empty()) first_names = names;
  }
  source->traits_.resize(source->names_.size());
  source->spellings_.resize(source->names_.size());
  return source;
}

void FileSource::AddColumnsOf(Part& part) {
  const size_t known = names_.size();
  for (const std::string& name : part.listing.names) {
    // A name that a file has twice is two columns.
    const auto find = [&](bool exactly) {
      size_t column = 0;
      while (column < known &&
             (!(exactly ? names_[column] == name : NamesAreAlike(names_[column], name)) ||
              std::ranges::count(part.columns, column) > 0 ||
              (!exactly && std::ranges::count(part.listing.names, names_[column]) > 0))) {
        ++column;
      }
      return column;
    };
    const size_t column = find(true) < known ? find(true) : find(false);
    part.columns.push_back(column < known ? column : names_.size());
    if (column == known) names_.push_back(name);
  }
  for (const std::string& key : part.file.partition.names) {
    const auto is_key = [&](const std::string& name) { return NamesAreAlike(name, key); };
    part.columns.push_back(std::ranges::find_if(names_, is_key) - names_.begin());
    if (part.columns.back() == names_.size()) names_.push_back(key);
  }
}

bool FileSource::has_csv() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return part.file.has_lines(); });
}

bool FileSource::has_decimal_commas() const {
  return std::ranges::any_of(spellings_, [](const std::optional<Spelling>& spelling) {
    return spelling && spelling->numbers.decimal_comma;
  });
}

void FileSource::SettleSpellings(size_t column) {
  constexpr size_t kMaxAtOnce = 128;
  const auto is_named = [&](size_t each) {
    return std::ranges::any_of(parts_[0].listing.hints, [&](const std::string& hint) {
      return NamesAreAlike(hint, names_[each]);
    });
  };
  std::vector<size_t> chosen = {column};
  const bool takes_all = !is_named(column);
  for (size_t each = 0; each < names_.size() && chosen.size() < kMaxAtOnce; ++each) {
    if (each != column && !spellings_[each] && (takes_all || is_named(each))) {
      chosen.push_back(each);
    }
  }
  Preview preview(chosen.size(), job_.resources());
  for (const Part& part : parts_) {
    std::vector<size_t> positions;
    std::vector<size_t> places;
    for (size_t i = 0; i < chosen.size(); ++i) {
      if (const std::optional<size_t> key = part.KeyOf(chosen[i])) {
        preview.Add(i, part.file.partition.cell(*key), part.file.options.reading);
      }
      const std::optional<size_t> position = part.PositionOf(chosen[i]);
      if (!position || (part.file.is_json() && HasNested(part.listing.kinds[*position]))) continue;
      positions.push_back(*position);
      places.push_back(i);
    }
    if (preview.is_over() || IsColumnar(part.file.format)) continue;
    Columns columns(part.listing, positions);
    preview.Add(part.file, columns, places);
  }
  has_semicolons_ |= preview.has_semicolons();
  for (size_t i = 0; Spelling& spelling : preview.Settle(parts_[0].file.options.reading, role_)) {
    spellings_[chosen[i++]] = std::move(spelling);
  }
}

absl::Status FileSource::Read(const Part& part, Columns& columns, TableFile::Reader reader) {
  TC_RETURN_IF_ERROR(Work::Check());
  return part.file.Read(columns, notes_, job_.resources(), reader);
}

absl::Status FileSource::ScanWith(TableReader& reader, int threads, const Sink& sink,
                                  uint32_t& piece_count) {
  const auto counted = [&](int thread, uint32_t piece, const Batch& batch) {
    TC_RETURN_IF_ERROR(Work::Check());
    rows_scanned_ += static_cast<int64_t>(batch.row_count);
    return sink(thread, piece, batch);
  };
  TC_RETURN_IF_ERROR(RunScan(
      {.threads = threads, .new_scanner = [&] { return reader.NewScanner(); }, .sink = counted},
      piece_count));
  return reader.Finish();
}

absl::Status FileSource::List(Part& part) {
  Columns columns(part.listing);
  return Read(part, columns, [&](TableReader& reader) {
    const int64_t before = rows_scanned_;
    uint32_t piece_count = 0;
    if (part.file.is_json()) {
      TC_RETURN_IF_ERROR(ScanWith(
          reader, 1, [](int, uint32_t, const Batch&) { return absl::OkStatus(); }, piece_count));
    }
    constexpr int64_t kUsualCellBytes = 6;
    const int64_t guess = part.file.size / (kUsualCellBytes * std::ssize(part.listing.names) + 1);
    estimated_rows_ += static_cast<double>(
        part.file.is_json() ? rows_scanned_ - before : reader.row_count().value_or(guess));
    return absl::OkStatus();
  });
}

absl::StatusOr<std::optional<Traits>> FileSource::TraitsIn(const Part& part, size_t column) {
  if (part.KeyOf(column)) return Traits();
  const std::optional<size_t> position = part.PositionOf(column);
  if (!position) {
    if (part.file.is_json()) return std::nullopt;
    return part.file.Placed(Refusal(kUnknownColumn, "",
                                    absl::StrCat("it lacks column ", Quote(names_[column]),
                                                 ", which another file of its table has")));
  }
  if (part.file.is_json()) {
    // A claim's numbers stay as they were written, since their places count.
    return role_ == Role::kTable ? TraitsOfJson(part.listing.kinds[*position])
                                 : Traits{Type::kMixed};
  }
  Traits traits;
  if (part.file.format == v1::TABLE_FORMAT_CSV) return traits;
  if (part.file.format == v1::TABLE_FORMAT_XLSX) return Traits{Type::kMixed};
  Columns columns(part.listing, {*position});
  TC_RETURN_IF_ERROR(Read(part, columns, [&](TableReader& reader) {
    traits = {reader.types()[0], "", reader.places(0)};
    return absl::OkStatus();
  }));
  if (traits.type != Type::kFloat) return traits;
  notes_.Add(std::string(kFloatsNote));
  return Traits{Type::kNumber};
}

absl::StatusOr<Traits> FileSource::TraitsOf(size_t column) {
  std::optional<Traits>& known = traits_[column];
  if (known) return *known;
  std::optional<Traits> common;
  bool has_cells = false;
  for (const Part& part : parts_) {
    TC_ASSIGN_OR_RETURN(const std::optional<Traits> own, TraitsIn(part, column));
    has_cells |= !own || own->type <= Type::kMixed;
    if (!own) continue;
    if (!common) common = own;
    const std::optional<Type> type = CommonType(common->type, own->type);
    if (!type) {
      return part.file.Placed(
          Refusal(kWrongType, "",
                  absl::StrCat("column ", Quote(names_[column]), " holds ", PluralOf(own->type),
                               ", and in an earlier file ", PluralOf(common->type))));
    }
    common->type = *type;
    if (common->places != own->places) common->places.reset();
  }
  known = common.value_or(Traits());
  known->name = names_[column];
  if (has_cells && !spellings_[column]) SettleSpellings(column);
  if (known->type <= Type::kMixed) known->origins = {{this, column, &spellings_[column].value()}};
  return *known;
}

absl::Status FileSource::ScanPart(const Part& part, std::span<const size_t> columns,
                                  const Sink& sink, uint32_t& piece_count) {
  std::vector<size_t> positions;
  std::vector<std::optional<size_t>> keys;
  for (const size_t column : columns) {
    const std::optional<size_t> position = part.PositionOf(column);
    if (position) positions.push_back(*position);
    if (position || part.KeyOf(column)) keys.push_back(part.KeyOf(column));
  }
  Columns wanted(part.listing, positions);
  return Read(part, wanted, [&](TableReader& file_reader) {
    const std::unique_ptr<TableReader> with_keys = part.file.partition.AddTo(file_reader, keys);
    TableReader& reader = part.file.partition.names.empty() ? file_reader : *with_keys;
    Binding binding{part.file.options.reading};
    const std::vector<Type> types = reader.types();
    std::vector<Term> stored;
    std::vector<Term> values;
    for (const size_t column : columns) {
      const Type type = traits_[column].value().type;
      if (!part.KeyOf(column) && !part.PositionOf(column)) {
        values.push_back(binding.terms.Null(type));
        continue;
      }
      Traits own{types[stored.size()], names_[column]};
      if (spellings_[column]) own.origins = {{this, column, &spellings_[column].value()}};
      const Term cells = ValuesOf(binding, stored.emplace_back(binding.terms.Column(own)));
      values.push_back(type <= Type::kMixed && cells->type != type
                           ? binding.terms.Retyped(cells, type)
                           : As(binding, cells, type));
    }
    for (const auto& [note, warning] : binding.notes.all()) notes_.Add(note, warning);
    Evaluator evaluator(stored, job_);
    const std::vector<Step> steps = evaluator.Add(values);
    const auto converted = [&](int thread, uint32_t piece, const Batch& batch) -> absl::Status {
      Frame frame = evaluator.Open(thread, batch);
      TC_ASSIGN_OR_RETURN(const Batch typed, Evaluator::Get(frame, steps));
      return sink(thread, piece, typed);
    };
    // A short file is read before another thread would have started.
    const bool is_short = part.file.size < static_cast<int64_t>(job_.resources().piece_bytes) / 4;
    return ScanWith(reader, is_short ? 1 : job_.threads(), values == stored ? sink : converted,
                    piece_count);
  });
}

absl::Status FileSource::Scan(std::span<const size_t> columns, const Sink& sink,
                              uint32_t& piece_count) {
  const int64_t before = rows_scanned_;
  const auto watched = [&](int thread, uint32_t piece, const Batch& batch) {
    for (const Vector& values : batch.columns) {
      if (const NullWords words = NullWordsIn(values); words != 0) null_words_ |= words;
    }
    return sink(thread, piece, batch);
  };
  for (const Part& part : parts_) TC_RETURN_IF_ERROR(ScanPart(part, columns, watched, piece_count));
  row_count_ = rows_scanned_ - before;
  return absl::OkStatus();
}

}  // namespace tablecheck::query
