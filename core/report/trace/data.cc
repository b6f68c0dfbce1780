#include "core/report/trace/data.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/check/ask/doubts.h"
#include "core/check/compare/column_values.h"
#include "core/engine/numbers.h"
#include "core/sql/terms/conversions.h"
#include "core/tables/file_source.h"
#include "core/values/calendar.h"

namespace tablecheck::report {
namespace {

constexpr size_t kMaxCodedFractions = 256;
// Text is free text, and no label, if it has that many values of several words and that size.
constexpr size_t kManyTexts = 5'000;
constexpr size_t kLongTextBytes = 24;
constexpr size_t kBytesOfCode = 128;

class ColumnLoader {
 public:
  ColumnLoader(const std::string& name, size_t its_position, const Traits& traits, Type type)
      : position(its_position), written_{.places = traits.places, .spelling = traits.SpellingOr()} {
    column_.name = name;
    column_.is_boolean = type == Type::kBoolean;
    Restart(type == Type::kNumber || IsMoment(type) || column_.is_boolean ? type : Type::kText);
  }

  void Restart(Type type) {
    type_ = type;
    using enum DataColumn::Kind;
    column_ = {column_.name, type == Type::kNumber ? kNumber : (IsMoment(type) ? kDay : kText),
               type == Type::kBoolean};
    text_codes_.clear();
    text_bytes_ = spaces_ = 0;
    is_mistyped_ = false;
  }
  // Whether its later cells were not like its first. It is then text.
  bool RestartIfMistyped() {
    const bool was_mistyped = is_mistyped_;
    if (was_mistyped) type_ = Type::kText;
    return was_mistyped;
  }
  void Restart() { Restart(type_); }

  absl::Status Add(const Vector& cells, const Zone& zone, Job& job, Charge& charge) {
    if (is_dropped || is_mistyped_) return absl::OkStatus();
    written_.written = cells.Flat();
    absl::StatusOr<Vector> values =
        query::ReadTableCells(written_, {type_, written_.spelling.dates, &zone}, job);
    if (values.ok() && column_.is_boolean) {
      values = query::ReadTableCells({.written = *values}, {.zone = &zone}, job);
    }
    if (!values.ok()) {
      is_dropped = type_ == Type::kText;
      is_mistyped_ = !is_dropped;
      return IsForLackOfMemory(values.status()) ? values.status() : Work::Check();
    }
    // A vector that grows has up to half as much again, and numbers get codes too.
    TC_RETURN_IF_ERROR(
        charge.Add(values->size() * (column_.kind == DataColumn::Kind::kText ? 6 : 16)));
    if (column_.kind == DataColumn::Kind::kText) return AddTexts(*values, charge);
    const Buffer<int64_t>* const units = values->As<int64_t>();
    const double divisor = std::pow(10.0, values->scale);
    for (size_t row = 0; row < values->size(); ++row) {
      double number = NAN;
      if (!values->is_null(row)) {
        number = units != nullptr ? static_cast<double>((*units)[row]) / divisor
                                  : NumberAt(*values, row).dividend.ToDouble();
      }
      if (column_.kind == DataColumn::Kind::kDay && !std::isnan(number)) {
        const auto seconds = static_cast<int64_t>(std::floor(std::clamp(number, -9e11, 9e11)));
        const int64_t clock = type_ == Type::kInstant ? zone.ToClock(seconds) : seconds;
        number = static_cast<double>(clock - SecondsIntoDay(clock));
      }
      column_.numbers.push_back(std::isinf(number) ? NAN : number);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<DataColumn> Finish(Charge& charge) && {
    if (column_.kind == DataColumn::Kind::kText) {
      column_.texts.resize(text_codes_.size() + 1);
      for (const auto& [text, code] : text_codes_) column_.texts[code] = text;
      return std::move(column_);
    }
    column_.least = INFINITY;
    column_.most = -HUGE_VAL;
    for (const double number : column_.numbers) {
      column_.has_nulls |= std::isnan(number);
      if (std::isnan(number)) continue;
      column_.is_whole &= number == std::floor(number);
      column_.least = std::min(column_.least, number);
      column_.most = std::max(column_.most, number);
    }
    TC_RETURN_IF_ERROR(CodeNumbers(charge));
    if (column_.kind == DataColumn::Kind::kDay) column_.numbers = std::vector<double>();
    return std::move(column_);
  }

  size_t position;
  bool is_dropped = false;

 private:
  absl::Status AddTexts(const Vector& values, Charge& charge) {
    const size_t before = text_bytes_ + text_codes_.size() * kBytesOfCode;
    for (const Cell& cell : values.Get<Cell>()) {
      column_.has_nulls |= cell.is_null();
      if (cell.is_null()) {
        column_.codes.push_back(0);
        continue;
      }
      const auto [entry, is_new] = text_codes_.try_emplace(cell.text(), text_codes_.size() + 1);
      column_.codes.push_back(entry->second);
      if (!is_new) continue;
      text_bytes_ += cell.text().size();
      spaces_ += std::ranges::count(cell.text(), ' ');
    }
    TC_RETURN_IF_ERROR(charge.Add(text_bytes_ + text_codes_.size() * kBytesOfCode - before));
    if (text_codes_.size() > kManyTexts && text_bytes_ > kLongTextBytes * text_codes_.size() &&
        spaces_ > 2 * text_codes_.size()) {
      Restart();
      is_dropped = true;
    }
    return absl::OkStatus();
  }

  absl::Status CodeNumbers(Charge& charge) {
    Charge scratch(charge.budget());
    absl::flat_hash_map<double, uint32_t> codes;
    for (const double number : column_.numbers) {
      if (std::isnan(number) || !codes.try_emplace(number).second) continue;
      if (!column_.is_whole && codes.size() > kMaxCodedFractions) return absl::OkStatus();
      if (codes.size() % 1024 == 0) TC_RETURN_IF_ERROR(scratch.Add(1024 * size_t{48}));
      if (codes.size() % 1024 == 0) TC_RETURN_IF_ERROR(Work::Check());
    }
    TC_RETURN_IF_ERROR(charge.Add(codes.size() * sizeof(double)));
    column_.points = {-HUGE_VAL};
    for (const auto& [number, code] : codes) column_.points.push_back(number);
    std::ranges::sort(column_.points);
    for (uint32_t code = 1; code < column_.points.size(); ++code) {
      codes[column_.points[code]] = code;
    }
    column_.codes.reserve(column_.numbers.size());
    for (const double number : column_.numbers) {
      column_.codes.push_back(std::isnan(number) ? 0 : codes.find(number)->second);
    }
    return absl::OkStatus();
  }

  query::Column written_;
  Type type_ = Type::kText;
  bool is_mistyped_ = false;
  DataColumn column_;
  absl::flat_hash_map<std::string, uint32_t> text_codes_;
  size_t text_bytes_ = 0;  // These two are of the different texts.
  size_t spaces_ = 0;
};

absl::StatusOr<std::vector<ColumnLoader>> LoadersFor(FileSource& source, Notes& notes) {
  std::vector<ColumnLoader> loaders;
  const std::vector<std::string>& names = source.column_names();
  if (names.size() > kMaxTracedColumns) {
    notes.Add(
        absl::StrCat("Only the first ", kMaxTracedColumns, " columns of a table were searched."));
  }
  for (size_t i = 0; i < std::min(names.size(), kMaxTracedColumns); ++i) {
    const absl::StatusOr<Traits> traits = source.TraitsOf(i);
    TC_RETURN_IF_ERROR(Work::Check());
    if (!traits.ok() || IsPlaceholder(names[i]) || std::ranges::count(names, names[i]) > 1) {
      continue;
    }
    loaders.emplace_back(names[i], i, *traits,
                         traits->type <= Type::kMixed ? source.SurveyOf(i).type() : traits->type);
  }
  return loaders;
}

}  // namespace

absl::StatusOr<DataTable> DataTable::Load(const std::string& name, std::span<const TableFile> files,
                                          Charge& charge, Notes& notes) {
  // Sums in machine numbers depend on the order of the rows.
  Resources resources = Work::resources();
  resources.threads = 1;
  Job job(resources);
  Notes own;
  TC_ASSIGN_OR_RETURN(const auto source,
                      FileSource::Open(files, {.seeks_total_rows = true}, job, own));
  TC_ASSIGN_OR_RETURN(std::vector<ColumnLoader> loaders, LoadersFor(*source, notes));
  for (bool is_right = false; !is_right;) {
    Charge pass(charge.budget());
    std::erase_if(loaders, [](const ColumnLoader& loader) { return loader.is_dropped; });
    std::vector<size_t> positions;
    for (ColumnLoader& loader : loaders) {
      loader.Restart();
      positions.push_back(loader.position);
    }
    const absl::Status status = source->Scan(positions, [&](int, uint32_t, const Batch& batch) {
      for (size_t i = 0; i < loaders.size(); ++i) {
        TC_RETURN_IF_ERROR(
            loaders[i].Add(batch.columns[i], files[0].options.reading.zone, job, pass));
      }
      return absl::OkStatus();
    });
    const auto faulty =
        std::ranges::find(loaders, ColumnNameOf(status), [&](const ColumnLoader& loader) {
          return std::optional(source->column_names()[loader.position]);
        });
    if (faulty != loaders.end() && IsOfBadData(status)) {
      notes.Add("A column was not searched: " + DetailOf(status));
      faulty->is_dropped = true;
      continue;
    }
    TC_RETURN_IF_ERROR(status);
    TC_ASSIGN_OR_RETURN(is_right, source->VerifyCells());
    for (ColumnLoader& loader : loaders) is_right &= !loader.RestartIfMistyped();
    if (is_right) charge = std::move(pass);
  }
  DataTable table{name, static_cast<size_t>(source->row_count())};
  if (table.row_count >= UINT32_MAX) return AllocationFailed();
  for (ColumnLoader& loader : loaders) {
    if (loader.is_dropped) continue;
    TC_ASSIGN_OR_RETURN(table.columns.emplace_back(), std::move(loader).Finish(charge));
  }
  source->ReportCells(own);
  for (const RaisedDoubt& doubt : own.doubts()) notes.Add(query::AsNote(doubt));
  return table;
}

std::string SqlName(const std::string& name) {
  // Some words are functions, or start a literal, with no parentheses after them.
  const bool needs_quotes =
      IsReservedWord(name) || IsOneOf(name, "true false interval exists values current_date");
  return needs_quotes ? absl::StrCat("\"", name, "\"") : SpellName(name);
}

}  // namespace tablecheck::report
