#include "core/query/file_source.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/engine/scheduler.h"
#include "core/sql/run/runner.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck::query {
namespace {

template <typename... Kinds>
bool HasOnly(unsigned kinds, Kinds... allowed) {
  return (kinds & ~((1U << static_cast<int>(Cell::Kind::kNull)) | ... |
                    (1U << static_cast<int>(allowed)))) == 0;
}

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

absl::StatusOr<std::unique_ptr<FileSource>> FileSource::Open(std::span<const TableFile> files,
                                                             const std::vector<std::string>& hints,
                                                             Json json, Job& job, Notes& notes) {
  std::unique_ptr<FileSource> source(new FileSource(json, job, notes));
  std::vector<std::string>& names = source->names_;
  for (const TableFile& file : files) {
    if (file.options.reading.number_format != files[0].options.reading.number_format) {
      return file.Placed(
          Refusal(kInvalidValue, "", "the files of one table must write numbers in one way"));
    }
    Part& part = source->parts_.emplace_back(file, Listing{hints});
    TC_RETURN_IF_ERROR(source->List(part));
    const size_t known = names.size();
    for (const std::string& name : part.listing.names) {
      // A name that a file has twice is two columns.
      const auto find = [&](bool exactly) {
        size_t column = 0;
        while (column < known &&
               (!(exactly ? names[column] == name : NamesAreAlike(names[column], name)) ||
                std::ranges::count(part.columns, column) > 0 ||
                (!exactly && std::ranges::count(part.listing.names, names[column]) > 0))) {
          ++column;
        }
        return column;
      };
      const size_t column = find(true) < known ? find(true) : find(false);
      part.columns.push_back(column < known ? column : names.size());
      if (column == known) names.push_back(name);
    }
  }
  source->traits_.resize(names.size());
  return source;
}

bool FileSource::has_csv() const {
  return std::ranges::any_of(
      parts_, [](const Part& part) { return part.file.format == v1::TABLE_FORMAT_CSV; });
}

absl::Status FileSource::Read(const Part& part, Columns& columns, TableFile::Reader reader) {
  TC_RETURN_IF_ERROR(job_.Check());
  return part.file.Read(
      {columns, notes_, part.file.options.text, job_.resources().piece_bytes, job_.threads()},
      reader);
}

absl::Status FileSource::ScanWith(TableReader& reader, int threads, const Sink& sink,
                                  uint32_t& piece_count) {
  const auto counted = [&](int thread, uint32_t piece, const Batch& batch) {
    TC_RETURN_IF_ERROR(job_.Check());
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
    if (part.is_json()) {
      TC_RETURN_IF_ERROR(ScanWith(
          reader, 1, [](int, uint32_t, const Batch&) { return absl::OkStatus(); }, piece_count));
    }
    constexpr int64_t kUsualCellBytes = 6;
    const int64_t guess = part.file.size / (kUsualCellBytes * std::ssize(part.listing.names) + 1);
    estimated_rows_ += static_cast<double>(part.is_json() ? rows_scanned_ - before
                                                          : reader.row_count().value_or(guess));
    return absl::OkStatus();
  });
}

absl::StatusOr<std::optional<Traits>> FileSource::TraitsIn(const Part& part, size_t column) {
  const size_t position = std::ranges::find(part.columns, column) - part.columns.begin();
  if (position == part.columns.size()) {
    if (part.is_json()) return std::nullopt;
    return part.file.Placed(Refusal(kUnknownColumn, "",
                                    absl::StrCat("it lacks column ", Quote(names_[column]),
                                                 ", which another file of its table has")));
  }
  if (part.is_json()) {
    return json_ == Json::kTyped ? TraitsOfJson(part.listing.kinds[position])
                                 : Traits{Type::kMixed};
  }
  Traits traits;
  if (part.file.format == v1::TABLE_FORMAT_CSV) return traits;
  Columns columns(part.listing, {position});
  TC_RETURN_IF_ERROR(Read(part, columns, [&](TableReader& reader) {
    traits = {reader.types()[0], "", reader.places(0)};
    return absl::OkStatus();
  }));
  if (traits.type != Type::kFloat) return traits;
  notes_.Add("Binary floats were read as the shortest decimal that reads back to each.");
  return Traits{Type::kNumber};
}

absl::StatusOr<Traits> FileSource::TraitsOf(size_t column) {
  std::optional<Traits>& known = traits_[column];
  if (known) return *known;
  std::optional<Traits> common;
  for (const Part& part : parts_) {
    TC_ASSIGN_OR_RETURN(const std::optional<Traits> own, TraitsIn(part, column));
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
  if (known->type <= Type::kMixed) known->origins = {{this, column}};
  return *known;
}

absl::Status FileSource::ScanPart(const Part& part, std::span<const size_t> columns,
                                  const Sink& sink, uint32_t& piece_count) {
  std::vector<size_t> positions;
  for (const size_t column : columns) {
    const size_t position = std::ranges::find(part.columns, column) - part.columns.begin();
    if (position < part.columns.size()) positions.push_back(position);
  }
  Columns wanted(part.listing, positions);
  return Read(part, wanted, [&](TableReader& reader) {
    Binding binding{part.file.options.reading};
    const std::vector<Type> types = reader.types();
    std::vector<Term> stored;
    std::vector<Term> values;
    for (const size_t column : columns) {
      const Type type = traits_[column].value().type;
      if (stored.size() == positions.size() || part.columns[positions[stored.size()]] != column) {
        values.push_back(binding.terms.Null(type));
        continue;
      }
      const Term cells = ValuesOf(
          binding,
          stored.emplace_back(binding.terms.Column({types[stored.size()], names_[column]})));
      values.push_back(type <= Type::kMixed && cells->type != type
                           ? binding.terms.Retyped(cells, type)
                           : As(binding, cells, type));
    }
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
  for (const Part& part : parts_) TC_RETURN_IF_ERROR(ScanPart(part, columns, sink, piece_count));
  row_count_ = rows_scanned_ - before;
  return absl::OkStatus();
}

}  // namespace tablecheck::query
