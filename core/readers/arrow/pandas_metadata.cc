#include "core/readers/arrow/pandas_metadata.h"

#include <arrow/util/key_value_metadata.h>
#include <simdjson.h>

#include "core/readers/arrow/stored_values.h"

namespace tablecheck {
namespace {

using Json = simdjson::simdjson_result<simdjson::dom::element>;

std::string_view TextOf(const Json& json) {
  std::string_view text;
  return json.get(text) == simdjson::SUCCESS ? text : "";
}

bool Read(const Json& json, int64_t& number) { return json.get(number) == simdjson::SUCCESS; }

std::optional<RangeIndex> RangeIndexOf(const Json& json) {
  RangeIndex index{std::string(TextOf(json["name"]))};
  if (TextOf(json["kind"]) != "range" || index.name.empty() || !Read(json["start"], index.start) ||
      !Read(json["stop"], index.stop) || !Read(json["step"], index.step) || index.step == 0) {
    return std::nullopt;
  }
  return index;
}

bool IsDisguised(std::string_view type) {
  return type.starts_with("period") || type.starts_with("interval") ||
         type.starts_with("timedelta");
}

}  // namespace

Int128 RangeIndex::row_count() const {
  const Int128 span = Int128{stop} - start;
  return std::max<Int128>(0, (span + step - (step > 0 ? 1 : -1)) / step);
}

Vector RangeIndex::Rows(int64_t first_row, size_t count) const {
  const auto value_at = [&](size_t row) {
    return static_cast<int64_t>(start + (Int128{first_row} + row) * step);
  };
  return {Type::kNumber, ValuesOf<int64_t>(count, {}, value_at)};
}

PandasMetadata PandasMetadata::Of(const arrow::KeyValueMetadata* metadata) {
  PandasMetadata pandas;
  const int key = metadata != nullptr ? metadata->FindKey("pandas") : -1;
  if (key < 0) return pandas;
  simdjson::dom::parser parser;
  const Json root = parser.parse(metadata->value(key));
  pandas.range_index = RangeIndexOf(root["index_columns"].at(0));
  simdjson::dom::array columns;
  if (root["columns"].get(columns) != simdjson::SUCCESS) return pandas;
  for (const simdjson::dom::element column : columns) {
    const std::string_view field_name = TextOf(column["field_name"]);
    const std::string_view name = field_name.empty() ? TextOf(column["name"]) : field_name;
    for (const std::string_view member : {"numpy_type", "pandas_type"}) {
      const std::string_view type = TextOf(column[member]);
      if (IsDisguised(type)) pandas.disguised_types.emplace(name, type);
    }
  }
  return pandas;
}

}  // namespace tablecheck
