#include "core/spread/states.h"

#include "core/engine/numbers.h"
#include "core/sql/run/totalling.h"

namespace tablecheck::spread {
namespace {

// Spark hands over 10,000 records at a time, whatever their size.
constexpr size_t kParcelBytes = 4 << 10;

// Fills a parcel for each bucket, all with the same start.
class Packer {
 public:
  Packer(StateWriter start, uint32_t bucket_count, std::vector<Parcel>& parcels)
      : start_(std::move(start)), open_(bucket_count), parcels_(parcels) {}

  // For the next row.
  StateWriter& For(uint32_t bucket) {
    std::optional<StateWriter>& writer = open_[bucket];
    if (writer && writer->size() >= kParcelBytes) Close(bucket);
    return writer ? *writer : writer.emplace(start_);
  }

  void Finish() {
    for (uint32_t bucket = 0; bucket < open_.size(); ++bucket) Close(bucket);
  }

 private:
  void Close(uint32_t bucket) {
    std::optional<StateWriter>& writer = open_[bucket];
    if (writer) parcels_.push_back({bucket, std::move(*writer).Finish()});
    writer.reset();
  }

  StateWriter start_;
  std::vector<std::optional<StateWriter>> open_;
  std::vector<Parcel>& parcels_;
};

Buffer<uint32_t> BatchOfRows(size_t start, size_t end) {
  return RowRange(start, std::min(kBatchRows, end - start));
}

}  // namespace

absl::Status States::Start(const Plan& plan, std::span<const Definition> keys) {
  for (const Definition& key : keys) key_types_.push_back(key.value->type);
  plan_ = plan;
  for (size_t i = 0; i < plan_.measures.size(); ++i) {
    if (plan_.measures[i].function != Function::kCountDistinct) continue;
    distincts_.push_back({i, plan_.measures[i].column});
    plan_.measures[i] = {Function::kCount, plan_.columns.size()};
    plan_.columns.emplace_back();
  }
  return Clear();
}

absl::Status States::Clear() {
  for (Distinct& distinct : distincts_) distinct.rows.emplace(width() + 1, budget_);
  totals_.reset();
  TC_ASSIGN_OR_RETURN(totals_, Aggregation::Create(plan_, budget_));
  return absl::OkStatus();
}

absl::Status States::Add(std::span<const Input> inputs, size_t row_count) {
  std::vector<Input> all(inputs.begin(), inputs.end());
  for (Distinct& distinct : distincts_) {
    all.push_back({Vector::Nulls(Type::kNumber, row_count)});
    std::vector<Vector> columns;
    columns.reserve(width() + 1);
    for (const size_t column : plan_.key_columns) columns.push_back(inputs[column].values);
    columns.push_back(inputs[distinct.column].values);
    TC_RETURN_IF_ERROR(
        distinct.rows.value().Intern(columns, row_count, Buffer<uint32_t>(row_count).data()));
  }
  TC_RETURN_IF_ERROR(totals_.value().Add(all, row_count));
  // A table needs room to double, and to be packed.
  const bool has_room = Charge(budget_).Add(max_bytes_ / 3 * 2).ok();
  return has_room ? absl::OkStatus() : Pack();
}

Type States::ResultType(size_t measure) const {
  const Function function = plan_.measures[measure].function;
  return function == Function::kMinText || function == Function::kMaxText ? Type::kText
                                                                          : Type::kNumber;
}

std::vector<Vector> States::ResultsOf(Selection groups) const {
  std::vector<Vector> results;
  results.reserve(plan_.measures.size());
  for (const Measure measure : plan_.measures) {
    results.push_back(totals_.value().Results(groups, measure));
  }
  return results;
}

std::vector<Vector> States::KeyVectors(std::span<const std::vector<Key>> columns) const {
  std::vector<Vector> keys(width());
  for (size_t i = 0; i < width(); ++i) {
    keys[i] = VectorOfKeys(columns[i], RowRange(0, columns[i].size()), key_types_[i]);
  }
  return keys;
}

absl::Status States::Fill(Aggregation& groups) {
  const KeyTable& own = totals_.value().groups();
  for (size_t start = 0; start < own.size(); start += kBatchRows) {
    const Buffer<uint32_t> ids = BatchOfRows(start, own.size());
    TC_RETURN_IF_ERROR(groups.Absorb(own.Rows(ids, key_types_), ResultsOf(ids), ids.size()));
  }
  return absl::OkStatus();
}

absl::Status States::Pack() {
  TC_RETURN_IF_ERROR(PackTotals());
  for (size_t i = 0; i < distincts_.size(); ++i) PackDistinct(i);
  return Clear();
}

absl::Status States::PackTotals() {
  const KeyTable& groups = totals_.value().groups();
  if (groups.size() == 0) return absl::OkStatus();
  StateWriter header = seal_.Start(Parcel::Kind::kTotals);
  // A key drops the zeros at a number's end.
  for (const Vector& results : ResultsOf(RowRange(0, 1))) header.PutNumber(results.scale);
  Packer packer(std::move(header), buckets_.count(), parcels_);
  for (size_t start = 0; start < groups.size(); start += kBatchRows) {
    const Buffer<uint32_t> ids = BatchOfRows(start, groups.size());
    TextStore store;
    std::vector<Buffer<Key>> results;
    for (const Vector& values : ResultsOf(ids)) {
      TC_ASSIGN_OR_RETURN(results.emplace_back(), KeysOf(values, store));
    }
    for (size_t row = 0; row < ids.size(); ++row) {
      const std::vector<Key> keys = groups.row(ids[row]);
      StateWriter& writer = packer.For(buckets().OfGroup(keys));
      for (const Key& key : keys) key.Serialize(writer);
      for (const Buffer<Key>& column : results) column[row].Serialize(writer);
    }
  }
  packer.Finish();
  return absl::OkStatus();
}

void States::PackDistinct(size_t index) {
  StateWriter header = seal_.Start(Parcel::Kind::kDistinctValues);
  header.PutNumber(static_cast<int64_t>(index));
  Packer packer(std::move(header), buckets_.count(), parcels_);
  const KeyTable& rows = distincts_[index].rows.value();
  for (uint32_t id = 0; id < rows.size(); ++id) {
    const std::vector<Key> row = rows.row(id);
    if (row.back().is_null()) continue;
    StateWriter& writer = packer.For(buckets().OfValue(row));
    for (const Key& key : row) key.Serialize(writer);
  }
  packer.Finish();
}

absl::Status States::UnpackTotals(StateReader& reader) {
  std::vector<int32_t> scales(plan_.measures.size());
  for (int32_t& scale : scales) {
    TC_ASSIGN_OR_RETURN(scale, reader.GetNumber(0, INT32_MAX));
  }
  std::vector<std::vector<Key>> columns(width() + scales.size());
  while (!reader.at_end()) {
    for (std::vector<Key>& column : columns) {
      TC_ASSIGN_OR_RETURN(column.emplace_back(), Key::Deserialize(reader));
    }
  }
  const Buffer<uint32_t> rows = RowRange(0, columns[0].size());
  std::vector<Vector> results;

  for (size_t i = 0; i < scales.size(); ++i) {
    Vector& values = results.emplace_back(VectorOfKeys(columns[width() + i], rows, ResultType(i)));
    if (values.scale < scales[i]) values = Rescaled(values, scales[i]);
  }
  return totals_.value().Absorb(KeyVectors(columns), results, rows.size());
}

absl::Status States::Unpack(Parcel::Kind kind, StateReader& reader) {
  if (kind == Parcel::Kind::kTotals) return UnpackTotals(reader);
  TC_ASSIGN_OR_RETURN(const int64_t index, reader.GetNumber(0, std::ssize(distincts_) - 1));
  std::vector<Key> row(width() + 1);
  while (!reader.at_end()) {
    for (Key& key : row) {
      TC_ASSIGN_OR_RETURN(key, Key::Deserialize(reader));
    }
    TC_RETURN_IF_ERROR(distincts_[index].rows.value().Intern(row).status());
  }
  return absl::OkStatus();
}

absl::Status States::CountDistinctValues() {
  for (Distinct& distinct : distincts_) {
    const KeyTable& rows = distinct.rows.value();

    for (size_t start = 0; start < rows.size(); start += kBatchRows) {
      const Buffer<uint32_t> ids = BatchOfRows(start, rows.size());
      std::vector<std::vector<Key>> columns(width());
      for (const uint32_t id : ids) {
        const std::vector<Key> row = rows.row(id);
        for (size_t i = 0; i < width(); ++i) columns[i].push_back(row[i]);
      }
      std::vector<Vector> results;

      results.reserve(plan_.measures.size());
      for (size_t i = 0; i < plan_.measures.size(); ++i) {
        results.push_back(Vector::Nulls(ResultType(i), ids.size()));
      }
      results[distinct.measure] = {Type::kNumber, Buffer<int64_t>(ids.size(), 1)};
      TC_RETURN_IF_ERROR(totals_.value().Absorb(KeyVectors(columns), results, ids.size()));
    }
    distinct.rows.emplace(width() + 1, budget_);
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::spread
