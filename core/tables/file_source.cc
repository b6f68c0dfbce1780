#include "core/tables/file_source.h"
#include "core/tables/database_table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/engine/scheduler.h"
#include "core/readers/csv/line_survey.h"
#include "core/sql/terms/conversions.h"
#include "core/tables/copies.h"
#include "core/tables/preview.h"
#include "core/tables/total_rows.h"

namespace tablecheck {
namespace {

template <typename... Kinds>
bool HasOnly(unsigned kinds, Kinds... allowed) {
  return (kinds & ~kBigIntegerBit &
          ~((1U << static_cast<int>(Cell::Kind::kNull)) | ... |
            (1U << static_cast<int>(allowed)))) == 0;
}

bool HasNested(unsigned kinds) { return (kinds >> static_cast<int>(Cell::Kind::kNested) & 1) != 0; }

std::optional<Traits> TraitsOfJson(unsigned kinds) {
  using enum Cell::Kind;
  if (HasOnly(kinds, kNull)) return std::nullopt;
  if (HasOnly(kinds, kText)) return Traits{Type::kUntyped};
  if (HasOnly(kinds, kBoolean)) return Traits{Type::kBoolean};
  if (HasOnly(kinds, kNumber)) {
    return Traits{.type = Type::kNumber,
                  .places = 0,
                  .number_kind = (kinds & kBigIntegerBit) != 0 ? NumberKind::kBigInteger
                                                               : NumberKind::kInteger};
  }
  return Traits{HasOnly(kinds, kNumber, kNumeral, kFloat) ? Type::kNumber : Type::kMixed};
}

// The type that holds the values of both, if there is one.
std::optional<Type> CommonType(Type one, Type other) {
  if (one == other) return one;
  if (one == Type::kFloat) return CommonType(Type::kNumber, other);
  if (other == Type::kFloat) return CommonType(one, Type::kNumber);
  const auto [lesser, greater] = std::minmax(one, other);
  if (IsMoment(lesser)) return greater;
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
                                                             Setup setup, Job& job, Notes& notes) {
  std::unique_ptr<FileSource> source(new FileSource(std::move(setup), job, notes));
  TC_ASSIGN_OR_RETURN(const auto copies, FindCopies(files));
  for (size_t i = 0; i < files.size(); ++i) {
    if (const auto copy = copies.find(i); copy != copies.end()) {
      const TableFile& first = files[copy->second];
      notes.Raise(files[i].Placed(RaisedDoubt{
          Doubt::kCopies, "it is a copy of " + (first.name.empty() ? first.pointer : first.name)}));
      if (files[i].options.reading.readings.Takes(Doubt::kCopies)) continue;
    }
    TC_RETURN_IF_ERROR(source->AddPart(files[i]));
  }
  return source;
}

absl::Status FileSource::AddPart(const TableFile& file) {
  Part& part = parts_.emplace_back(file, Listing{setup_.hints, setup_.has_sure_hints});
  const Spelling& own = file.options.reading.spelling;
  const Spelling& first = parts_[0].file.options.reading.spelling;
  if (own.numbers != first.numbers || own.dates != first.dates) {
    return file.Placed(Refusal(kInvalidValue, "",
                               "the files of one table must write numbers and dates in one way"));
  }
  TC_RETURN_IF_ERROR(List(part));
  AddColumnsOf(part);
  columns_.resize(names_.size());
  if (!file.has_lines()) return SeekTotalRows(part);
  return file.options.text.skip_total_rows == true ? SeekOddLines(part) : absl::OkStatus();
}

absl::Status FileSource::SeekTotalRows(Part& part) {
  // A table of many files, a long one or a database's is no report with totals.
  constexpr size_t kMaxSoughtFiles = 16;
  const TableFile& file = part.file;
  const bool is_asked = file.options.text.skip_total_rows == true;
  if (!setup_.seeks_total_rows || file.options.text.skip_total_rows == false || file.is_flowing() ||
      (!is_asked && (file.database_table || parts_.size() > kMaxSoughtFiles ||
                     estimated_rows_ > Preview::kRows))) {
    return absl::OkStatus();
  }
  std::optional<OddLines>& rows = *file.odd_lines;
  if (!rows) {
    TC_ASSIGN_OR_RETURN(rows, FindTotalRows(file, part.listing, job_.resources()));
  }
  Notes own;
  part.dropped_rows = LinesToDrop(*rows, file.options.text, file.options.reading.readings, own);
  notes_.AddAll(own.all());
  for (const RaisedDoubt& doubt : own.doubts()) notes_.Raise(file.Placed(doubt));
  return absl::OkStatus();
}

absl::Status FileSource::SeekOddLines(const Part& part) {
  std::optional<OddLines>& lines = *part.file.odd_lines;
  if (lines) return absl::OkStatus();
  if (part.file.is_flowing()) {
    return part.file.Placed(
        Refusal(kAmbiguousInput, "",
                "some of its lines may be totals or notes, and a long pipe or stream is read only "
                "once; check it as a file, or if all of them are rows, use both of",
                {{"total_row", "keep"}, {"footer_lines", "0"}}));
  }
  Columns none(part.listing, {});
  TC_RETURN_IF_ERROR(ReadStart(part, none, [&](TableReader& reader) -> absl::Status {
    TC_ASSIGN_OR_RETURN(lines, reader.FindOddLines());
    return absl::OkStatus();
  }));
  return ReadStart(part, none, [](TableReader& /*reader*/) { return absl::OkStatus(); });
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

EmptyText FileSource::EmptyTextIn(size_t column) const {
  if (columns_[column].cells.keeps_empty_text) return EmptyText::kQuoted;
  return std::ranges::any_of(parts_, [](const Part& part) { return part.file.has_lines(); })
             ? EmptyText::kNull
             : EmptyText::kTyped;
}

void FileSource::ReportCells(Notes& notes) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    const FileOptions& options = parts_[0].file.options;
    if (!columns_[i].traits) continue;
    columns_[i].cells.Report(names_[i], options.text.is_claim, options.reading, notes);
  }
}

bool FileSource::gives_only_named_columns() const {
  return std::ranges::any_of(parts_,
                             [](const Part& part) { return part.file.database_table != nullptr; });
}

bool FileSource::has_decimal_commas() const {
  return std::ranges::any_of(columns_, [](const Column& column) {
    return column.spelling && column.spelling->numbers.decimal_comma;
  });
}

void FileSource::PreviewColumns(size_t column, bool takes_all) {
  constexpr size_t kMaxAtOnce = 128;
  const auto is_named = [&](size_t each) {
    return std::ranges::any_of(
        setup_.hints, [&](const std::string& hint) { return NamesAreAlike(hint, names_[each]); });
  };
  std::vector<size_t> chosen = {column};
  takes_all |= !is_named(column);
  for (size_t each = 0; each < names_.size() && chosen.size() < kMaxAtOnce; ++each) {
    if (each != column && !columns_[each].spelling && (takes_all || is_named(each))) {
      chosen.push_back(each);
    }
  }
  std::vector<const Part*> all;
  all.reserve(parts_.size());
  for (const Part& part : parts_) all.push_back(&part);
  const Preview preview = PreviewOf(chosen, all);
  has_semicolons_ |= preview.has_semicolons();
  std::vector<Spelling> spellings = preview.Settle(parts_[0].file.options.reading, setup_.role);
  // Another column may have the decimal commas that cast doubt on 3.410.
  const auto is_open = [](const Spelling& each) { return each.has_marks && each.numbers.is_open; };
  if (!takes_all && has_semicolons_ && std::ranges::any_of(spellings, is_open)) {
    return PreviewColumns(column, /*takes_all=*/true);
  }
  for (size_t i = 0; i < chosen.size(); ++i) {
    Column& own = columns_[chosen[i]];
    own.spelling = std::move(spellings[i]);
    own.cells.survey = preview.facts()[i].survey;
    own.cells.odd = preview.facts()[i].odd;
  }
  if (parts_.size() > 1 && !parts_[0].file.options.trusts_files) KeepFilesApart(chosen);
}

Preview FileSource::PreviewOf(std::span<const size_t> columns,
                              std::span<const Part* const> parts) const {
  Preview preview(columns.size(), job_.resources());
  for (const Part* part : parts) {
    std::vector<size_t> positions;
    std::vector<size_t> places;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (const std::optional<size_t> key = part->KeyOf(columns[i])) {
        preview.Add(i, part->file.partition.cell(*key), part->file.options.reading);
      }
      const std::optional<size_t> position = part->PositionOf(columns[i]);
      if (!position || (part->file.is_json() && HasNested(part->listing.kinds[*position]))) {
        continue;
      }
      positions.push_back(*position);
      places.push_back(i);
    }
    if (preview.is_over() || IsColumnar(part->file.format)) continue;
    Columns wanted(part->listing, positions);
    preview.Add(part->file, wanted, places);
  }
  return preview;
}

void FileSource::KeepFilesApart(std::span<const size_t> columns) {
  const Reading& reading = parts_[0].file.options.reading;
  const auto has_shown_order = [&](const Spelling& all) {
    return IsSettled(all.dates) && all.dates != reading.spelling.dates;
  };
  const auto has_shown_marks = [&](const Spelling& all) {
    return reading.spelling.numbers == NumberFormat() && all.numbers.thousands &&
           all.doubtful_number.empty();
  };
  std::vector<size_t> spelt;
  std::ranges::copy_if(columns, std::back_inserter(spelt), [&](size_t column) {
    const Spelling& all = columns_[column].spelling.value();
    return (has_shown_order(all) || has_shown_marks(all)) && !parts_[0].KeyOf(column);
  });
  for (const Part& part : parts_) {
    if (spelt.empty()) break;
    const std::vector<Spelling> own = PreviewOf(spelt, {{&part}}).Settle(reading, setup_.role);
    for (size_t i = 0; i < spelt.size(); ++i) {
      Spelling& all = columns_[spelt[i]].spelling.value();
      if (has_shown_order(all) && own[i].has_open_dates) {
        all.dates = DateOrder::kEvident;
        all.has_open_dates = true;
        all.unusual_date = own[i].unusual_date;
      }
      all.has_mixed_marks |= has_shown_marks(all) && own[i].has_marks &&
                             (own[i].numbers.decimal_comma != all.numbers.decimal_comma ||
                              own[i].has_open_commas != all.has_open_commas) &&
                             (own[i].has_open_commas || own[i].numbers.is_open);
    }
  }
}

absl::Status FileSource::ReadStart(const Part& part, Columns& columns, TableFile::Reader reader) {
  TC_RETURN_IF_ERROR(Work::Check());
  return part.file.Read(columns, notes_, job_.resources(), reader, part.file.is_flowing());
}

absl::Status FileSource::List(Part& part) {
  Columns columns(part.listing);
  return ReadStart(part, columns, [&](TableReader& reader) {
    std::optional<int64_t> row_count = reader.row_count();
    if (part.file.is_json()) {
      size_t count = 0;
      const auto tally = [&](int /*thread*/, uint32_t /*piece*/, const Batch& batch) {
        count += batch.row_count;
        const bool is_enough = count > Preview::kRows && (!setup_.lists_all || setup_.next_file);
        return is_enough ? absl::OutOfRangeError("") : absl::OkStatus();
      };
      uint32_t piece_count = 0;
      const absl::Status status =
          RunScan({.new_scanner = [&] { return reader.NewScanner(); }, .sink = tally}, piece_count);
      if (absl::IsOutOfRange(status)) {
        is_partly_listed_ = true;
      } else {
        TC_RETURN_IF_ERROR(status);
        TC_RETURN_IF_ERROR(reader.Finish());
        row_count = count;
      }
    }
    const int64_t cell_bytes = part.file.is_json() ? 16 : 6;
    const int64_t guess = part.file.size / (cell_bytes * std::ssize(part.listing.names) + 1);
    estimated_rows_ += static_cast<double>(row_count.value_or(guess));
    return absl::OkStatus();
  });
}

bool FileSource::FitsListing(const Part& part, size_t position, unsigned kinds) const {
  const unsigned listed = part.listing.kinds[position];
  if (!guesses_json_types() || (kinds & ~listed) == 0) return true;
  const std::optional<Traits> one = TraitsOfJson(listed);
  const std::optional<Traits> other = TraitsOfJson(listed | kinds);
  return one && other ? one->type == other->type && one->places == other->places &&
                            (!setup_.follows_engine || one->number_kind == other->number_kind)
                      : !other;
}

absl::Status FileSource::CheckFitsEarlierFiles(const Part& part, size_t column) {
  TC_ASSIGN_OR_RETURN(const std::optional<Traits> own, TraitsIn(part, column));
  const Type type = columns_[column].traits.value().type;
  if (!own || own->type == type || (own->type == Type::kFloat && type == Type::kNumber) ||
      (own->type <= Type::kMixed && columns_[column].spelling &&
       CommonType(type, own->type) == type)) {
    return absl::OkStatus();
  }
  return part.file.Placed(CannotReadAgain(
      absl::StrCat("column ", Quote(names_[column]), " has another type in an earlier file")));
}

absl::StatusOr<std::optional<Traits>> FileSource::TraitsIn(const Part& part, size_t column) {
  if (part.KeyOf(column)) return Traits();
  const std::optional<size_t> position = part.PositionOf(column);
  if (!position) {
    // A file with no names has no rows.
    if (part.file.options.trusts_files || part.listing.names.empty()) return std::nullopt;
    return part.file.Placed(
        Refusal(part.file.is_json() && !is_partly_listed_ ? kAmbiguousInput : kUnknownColumn, "",
                absl::StrCat("it lacks column ", Quote(names_[column]),
                             ", which another file of its table has; if it is null there, use"),
                {{"trust_files"}}));
  }
  if (part.file.is_json()) {
    if (const auto other = part.listing.respelt.find(*position);
        other != part.listing.respelt.end()) {
      return part.file.Placed(Refusal(
          kAmbiguousInput, "",
          absl::StrCat("some rows have ", Quote(part.listing.names[*position]),
                       " where others have ", Quote(other->second), "; spell it in one way")));
    }
    // A claim's numbers stay as they were written, since their places count.
    return guesses_json_types() ? TraitsOfJson(part.listing.kinds[*position])
                                : Traits{Type::kMixed};
  }
  Traits traits;
  if (part.file.has_lines() && part.file.format != v1::TABLE_FORMAT_XLSX) return traits;
  if (part.file.format == v1::TABLE_FORMAT_XLSX) return Traits{Type::kMixed};
  Columns columns(part.listing, {*position});
  TC_RETURN_IF_ERROR(ReadStart(part, columns, [&](TableReader& reader) {
    traits = {.type = reader.types()[0],
              .places = reader.places(0),
              .number_kind = reader.number_kind(0)};
    return absl::OkStatus();
  }));
  if (const auto& table = part.file.database_table) {
    const Reading& reading = part.file.options.reading;
    const TextKind kind = table->column(*position).text_kind;
    if (HasCells(traits.type)) {
      if (kind != TextKind::kCollated || !reading.has_tidy_text) traits.text_kind = kind;
      if (setup_.role == Role::kTable && setup_.follows_engine) {
        TC_RETURN_IF_ERROR(
            part.file.Placed(table->CheckTextBesideNumbers(*position, reading.null_tokens)));
      }
    }
    traits.are_truths =
        traits.type == Type::kNumber && table->column(*position).is_declared_boolean;
  }
  if (traits.type != Type::kFloat) return traits;
  notes_.Add(std::string(kFloatsNote));
  const bool stays = setup_.keeps_floats && part.file.options.reading.null_tokens.empty();
  return Traits{.type = stays ? Type::kFloat : Type::kNumber, .number_kind = NumberKind::kFloat};
}

absl::StatusOr<Traits> FileSource::TraitsOf(size_t column) {
  Column& own_column = columns_[column];
  std::optional<Traits>& known = own_column.traits;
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
    const bool is_text = common->type <= Type::kMixed || own->type <= Type::kMixed;
    common->number_kind =
        is_text ? NumberKind::kEither : std::max(common->number_kind, own->number_kind);
    common->type = *type;
    common->text_kind = std::max(common->text_kind, own->text_kind);
    if (common->places != own->places) common->places.reset();
  }
  known = common.value_or(Traits());
  known->name = names_[column];
  if (has_cells && !own_column.spelling) PreviewColumns(column);
  if (known->type <= Type::kMixed) known->origins = {{this, column, &own_column.spelling.value()}};
  if (has_cells) {
    ColumnCells& cells = own_column.cells;
    cells.SettleRules(names_.size() > 1, parts_[0].file.options.reading.readings);
    // A table that flows by has no second pass in which to find what its marks stand among.
    own_column.is_watched |= known->type <= Type::kMixed &&
                             (cells.needs_survey() || (setup_.next_file && cells.holds_values));
  }
  return *known;
}

}  // namespace tablecheck
