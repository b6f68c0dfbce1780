#include "core/describe/description.h"

#include <nlohmann/json.hpp>

#include "core/base/error.h"

namespace tablecheck::describe {
namespace {

using Json = nlohmann::ordered_json;

Json JsonOf(const absl::Status& error) {
  return {{"cause", CauseOf(error)}, {"message", DetailOf(error)}};
}

Json JsonOf(const ColumnDescription& column) {
  Json json = {{"name", column.name}};
  if (!column.error.ok()) {
    json["error"] = JsonOf(column.error);
    return json;
  }
  json["type"] = column.type;
  json["nulls"] = column.nulls;
  if (column.distinct) json["distinct"] = *column.distinct;
  if (column.range) {
    json["min"] = column.range->min;
    json["max"] = column.range->max;
  }
  for (const auto& [value, count] : column.commonest) {
    json["commonest"].push_back(Json::array({value, count}));
  }
  if (!column.notes.empty()) json["notes"] = column.notes;
  return json;
}

Json JsonOf(const TableDescription& table) {
  Json json = {{"name", table.name}, {"path", table.path}};
  if (!table.error.ok()) {
    json["error"] = JsonOf(table.error);
    return json;
  }
  json["rows"] = table.rows;
  json["columns"] = Json::array();
  for (const ColumnDescription& column : table.columns) json["columns"].push_back(JsonOf(column));
  if (!table.notes.empty()) json["notes"] = table.notes;
  return json;
}

}  // namespace

std::string DescriptionJson(std::span<const TableDescription> tables) {
  Json json = {{"tables", Json::array()}};
  for (const TableDescription& table : tables) json["tables"].push_back(JsonOf(table));
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace tablecheck::describe
