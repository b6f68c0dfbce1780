#include "core/readers/arrow/parquet_schema.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/schema.h>

#include <map>
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/readers/arrow/arrow_values.h"
#include "core/readers/arrow/wide_integers.h"
#include "simdjson.h"

namespace tablecheck {
namespace {

using Logical = parquet::LogicalType;
using Physical = parquet::Type;
using parquet::schema::PrimitiveNode;

int32_t ScaleOf(Logical::TimeUnit::unit unit) { return 3 * static_cast<int32_t>(unit); }

std::optional<Meaning> UnannotatedMeaning(Physical::type type, bool is_from_spark) {
  switch (type) {
    case Physical::BOOLEAN:
      return Meaning{Type::kBoolean};
    case Physical::INT32:
    case Physical::INT64:
      return Meaning::OfIntegers(type == Physical::INT64);
    case Physical::INT96:  // Spark's are in UTC. Impala's and Hive's are on a local clock.
      return Meaning{is_from_spark ? Type::kInstant : Type::kTimestamp, 9};
    case Physical::FLOAT:
    case Physical::DOUBLE:
      return Meaning{Type::kFloat};
    case Physical::BYTE_ARRAY:
    case Physical::FIXED_LEN_BYTE_ARRAY:
      return Meaning{Type::kText};
    default:
      return std::nullopt;
  }
}

std::optional<Meaning> ParquetMeaning(const PrimitiveNode& node, bool is_from_spark) {
  const Logical& logical = *node.logical_type();
  if (!logical.is_applicable(node.physical_type(), node.type_length())) return std::nullopt;
  switch (logical.type()) {
    case Logical::Type::NONE:
      return UnannotatedMeaning(node.physical_type(), is_from_spark);
    case Logical::Type::NIL:
      return Meaning{Type::kUntyped};
    case Logical::Type::STRING:
    case Logical::Type::ENUM:
    case Logical::Type::JSON:
      return Meaning{Type::kText};
    case Logical::Type::UUID:
      return Meaning{.type = Type::kText, .is_uuid = true};
    case Logical::Type::INT:
      return Meaning::OfIntegers(node.physical_type() == Physical::INT64);
    case Logical::Type::INTERVAL:
      return Meaning{.type = Type::kText, .span = Meaning::Span::kMonthsDaysMilliseconds};
    case Logical::Type::DECIMAL: {
      const int32_t scale = static_cast<const parquet::DecimalLogicalType&>(logical).scale();
      if (scale < 0 || scale > kMaxStoredScale) return std::nullopt;
      return Meaning{Type::kNumber, scale};
    }
    case Logical::Type::FLOAT16:
      return Meaning{Type::kFloat};
    case Logical::Type::DATE:
      return Meaning{Type::kDate};
    case Logical::Type::TIME:
      return Meaning{Type::kTime,
                     ScaleOf(static_cast<const parquet::TimeLogicalType&>(logical).time_unit())};
    case Logical::Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const parquet::TimestampLogicalType&>(logical);
      return Meaning{timestamp.is_adjusted_to_utc() ? Type::kInstant : Type::kTimestamp,
                     ScaleOf(timestamp.time_unit())};
    }
    default:
      return std::nullopt;
  }
}

bool IsMoment(Type type) { return type == Type::kTimestamp || type == Type::kInstant; }

// Parquet has no annotation for some of Arrow's types, so they look like their storage.
std::optional<Meaning> Reconciled(const PrimitiveNode& node, Meaning stored,
                                  const arrow::Field& field) {
  const std::optional<Meaning> original = MeaningOf(field);
  if (!original) return std::nullopt;
  const bool is_annotated = !node.logical_type()->is_none();
  if (original->span != Meaning::Span::kNone) {
    const bool is_duration = original->span == Meaning::Span::kSeconds &&
                             stored.type == Type::kNumber && stored.kind == NumberKind::kBigInteger;
    return is_duration ? original : std::nullopt;
  }
  if (IsMoment(stored.type) && IsMoment(original->type)) {
    return is_annotated ? stored : Meaning{original->type, stored.scale};
  }
  if (stored.type == Type::kNumber && !is_annotated &&
      (IsMoment(original->type) || original->type == Type::kTime)) {
    return original;
  }
  if (original->is_uuid && stored.type == Type::kText && node.type_length() == 16 &&
      node.physical_type() == Physical::FIXED_LEN_BYTE_ARRAY) {
    return original;
  }
  if (original->type != stored.type) return std::nullopt;
  if (stored.type == Type::kNumber && original->scale != stored.scale) return std::nullopt;
  return stored;
}

// The schema that the table had in Arrow, or null if the writer recorded none.
arrow::Result<std::shared_ptr<arrow::Schema>> OriginalSchema(
    const arrow::KeyValueMetadata* metadata) {
  const int key = metadata != nullptr ? metadata->FindKey("ARROW:schema") : -1;
  if (key < 0) return nullptr;
  std::string bytes;
  if (!absl::Base64Unescape(metadata->value(key), &bytes)) {
    return arrow::Status::Invalid("not base64");
  }
  NarrowWideIntegers(bytes);
  arrow::io::BufferReader stream(arrow::Buffer::FromString(std::move(bytes)));
  arrow::ipc::DictionaryMemo dictionaries;
  return arrow::ipc::ReadSchema(&stream, &dictionaries);
}

StoredColumn ColumnOf(const parquet::schema::Node& node, const arrow::Field* original,
                      bool is_from_spark) {
  StoredColumn column{node.name(), node.logical_type()->ToString()};
  if (node.is_group() || node.is_repeated()) {
    if (node.logical_type()->is_none()) column.type_name = "Struct";
    if (node.is_repeated()) column.type_name = "List";
  } else {
    const auto& primitive = static_cast<const PrimitiveNode&>(node);
    column.meaning = ParquetMeaning(primitive, is_from_spark);
    if (column.meaning && original != nullptr) {
      column.meaning = Reconciled(primitive, *column.meaning, *original);
    }
  }
  if (original != nullptr) column.type_name = TypeNameOf(*original);
  if (column.type_name.ends_with("int64") && !column.meaning) column.type_name = "a wider integer";
  return column;
}

constexpr std::string_view kSparkSchema = "org.apache.spark.sql.parquet.row.metadata";

std::string ValueOf(const arrow::KeyValueMetadata* metadata, std::string_view key) {
  return metadata != nullptr ? metadata->Get(key).ValueOr("") : "";
}

// Spark stores these as bare integers, of months or microseconds.
std::map<std::string, std::string> SparkIntervals(const arrow::KeyValueMetadata* metadata) {
  std::map<std::string, std::string> types;
  const std::string schema = ValueOf(metadata, kSparkSchema);
  simdjson::dom::parser parser;
  simdjson::dom::array fields;
  if (schema.find("interval") == schema.npos ||
      parser.parse(schema)["fields"].get(fields) != simdjson::SUCCESS) {
    return types;
  }
  for (const simdjson::dom::element field : fields) {
    std::string_view name;
    std::string_view type;
    if (field["name"].get(name) == simdjson::SUCCESS &&
        field["type"].get(type) == simdjson::SUCCESS && type.starts_with("interval")) {
      types.emplace(name, type);
    }
  }
  return types;
}

bool HasOldCalendar(const arrow::KeyValueMetadata* metadata, const parquet::schema::Node& node) {
  if (metadata == nullptr || !node.is_primitive()) return false;
  const std::string version = ValueOf(metadata, "org.apache.spark.version");
  const bool is_int96 = static_cast<const PrimitiveNode&>(node).physical_type() == Physical::INT96;
  // Versions before 3 had no other, and before 2.4 they did not give their number.
  const bool is_old = version.empty()
                          ? metadata->Contains(kSparkSchema)
                          : version.starts_with("2.") || (is_int96 && version.starts_with("3.0."));
  return is_old || ValueOf(metadata, "writer.date.proleptic") == "false" ||
         metadata->Contains(is_int96 ? "org.apache.spark.legacyINT96"
                                     : "org.apache.spark.legacyDateTime");
}

}  // namespace

std::vector<StoredColumn> ColumnsOf(const parquet::FileMetaData& footer) {
  const arrow::KeyValueMetadata* const metadata = footer.key_value_metadata().get();
  const bool is_from_spark =
      metadata != nullptr &&
      (metadata->Contains("org.apache.spark.version") || metadata->Contains(kSparkSchema));
  const std::map<std::string, std::string> intervals = SparkIntervals(metadata);
  const auto original = OriginalSchema(metadata);
  const parquet::schema::GroupNode& root = *footer.schema()->group_node();
  std::vector<StoredColumn> columns;
  for (int i = 0; i < root.field_count(); ++i) {
    const parquet::schema::Node& node = *root.field(i);
    if (!original.ok()) {
      columns.push_back({node.name(), "unknown, as its ARROW:schema is unreadable"});
      continue;
    }
    const auto field = *original ? (*original)->GetFieldByName(node.name()) : nullptr;
    StoredColumn& column = columns.emplace_back(ColumnOf(node, field.get(), is_from_spark));
    if (const auto found = intervals.find(node.name()); found != intervals.end()) {
      column = {node.name(), found->second};
    }
    if (column.meaning && column.meaning->type >= Type::kDate) {
      column.meaning->has_old_calendar = HasOldCalendar(metadata, node);
    }
  }
  return columns;
}

}  // namespace tablecheck
