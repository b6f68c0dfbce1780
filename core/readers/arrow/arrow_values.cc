#include "core/readers/arrow/arrow_values.h"

#include <arrow/array/data.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/binary_view_util.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/ree_util.h>

#include <algorithm>

namespace tablecheck {
namespace {

using Id = arrow::Type;

// Arrow hands over an extension that it does not know as its storage, and leaves the name here.
std::optional<std::string> UnregisteredExtensionOf(const arrow::Field& field) {
  const int key = field.metadata() ? field.metadata()->FindKey("ARROW:extension:name") : -1;
  return key < 0 ? std::nullopt : std::optional(field.metadata()->value(key));
}

std::optional<Meaning> ExtensionMeaning(std::string_view name, const arrow::DataType& storage);

int32_t ScaleOf(arrow::TimeUnit::type unit) { return 3 * static_cast<int32_t>(unit); }

std::optional<Meaning> TypeMeaning(const arrow::DataType& type) {
  const Id::type id = type.id();
  if (arrow::is_integer(id)) return Meaning::OfIntegers(type.byte_width() == 8 || id == Id::UINT32);
  if (arrow::is_floating(id)) return Meaning{Type::kFloat};
  if (arrow::is_decimal(id)) {
    const int32_t scale = static_cast<const arrow::DecimalType&>(type).scale();
    if (scale < -kMaxStoredScale || scale > kMaxStoredScale) return std::nullopt;
    return Meaning{Type::kNumber, scale};
  }
  if (arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id)) return Meaning{Type::kText};
  switch (id) {
    case Id::NA:
      return Meaning{Type::kUntyped};
    case Id::BOOL:
      return Meaning{Type::kBoolean};
    case Id::FIXED_SIZE_BINARY:
      return Meaning{Type::kText};
    case Id::DATE32:
    case Id::DATE64:
      return Meaning{Type::kDate};
    case Id::TIME32:
    case Id::TIME64:
      return Meaning{Type::kTime, ScaleOf(static_cast<const arrow::TimeType&>(type).unit())};
    case Id::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      return Meaning{timestamp.timezone().empty() ? Type::kTimestamp : Type::kInstant,
                     ScaleOf(timestamp.unit())};
    }
    case Id::DURATION:
      return Meaning{.type = Type::kNumber,
                     .scale = ScaleOf(static_cast<const arrow::DurationType&>(type).unit()),
                     .span = Meaning::Span::kSeconds};
    case Id::INTERVAL_MONTH_DAY_NANO:
      return Meaning{.type = Type::kText, .span = Meaning::Span::kMonthsDaysNanoseconds};
    case Id::DICTIONARY:
      return TypeMeaning(*static_cast<const arrow::DictionaryType&>(type).value_type());
    case Id::RUN_END_ENCODED:
      return MeaningOf(*type.field(1));
    case Id::EXTENSION: {
      const auto& extension = static_cast<const arrow::ExtensionType&>(type);
      return ExtensionMeaning(extension.extension_name(), *extension.storage_type());
    }
    default:
      return std::nullopt;
  }
}

std::optional<Meaning> ExtensionMeaning(std::string_view name, const arrow::DataType& storage) {
  // BigQuery's only say what the storage says already.
  if (name == "arrow.json" || name == "google:sqlType:datetime" || name == "google:sqlType:json") {
    return TypeMeaning(storage);
  }
  if (name != "arrow.uuid" || !storage.Equals(arrow::fixed_size_binary(16))) return std::nullopt;
  return Meaning{.type = Type::kText, .is_uuid = true};
}

const arrow::DataType& StorageOf(const arrow::ArrayData& array) {
  const arrow::DataType* type = array.type.get();
  while (type->id() == Id::EXTENSION) {
    type = static_cast<const arrow::ExtensionType*>(type)->storage_type().get();
  }
  return *type;
}

// An empty array need have no buffers.
const uint8_t* BytesOf(const arrow::ArrayData& array, int buffer) {
  return array.GetValues<uint8_t>(buffer, 0);
}

void DropNulls(const arrow::ArrayData& array, std::span<int64_t> positions) {
  if (!array.MayHaveNulls()) return;
  const uint8_t* const bits = BytesOf(array, 0);
  for (int64_t& position : positions) {
    if (position != kNoPosition && !arrow::bit_util::GetBit(bits, array.offset + position)) {
      position = kNoPosition;
    }
  }
}

template <typename Index>
void Follow(const arrow::ArrayData& array, std::span<int64_t> positions) {
  const auto* const indices = array.GetValues<Index>(1);
  for (int64_t& position : positions) {
    if (position != kNoPosition) position = static_cast<int64_t>(indices[position]);
  }
}

void FollowRuns(const arrow::ArrayData& array, std::span<int64_t> positions) {
  const arrow::ArraySpan runs(array);
  for (int64_t& position : positions) {
    if (position == kNoPosition) continue;
    position = arrow::ree_util::FindPhysicalIndex(runs, position, array.offset);
  }
}

// Some rows of an array that holds its own values.
class PickedRows {
 public:
  PickedRows(const arrow::ArrayData& array, Meaning meaning, std::span<const int64_t> positions)
      : array_(array), meaning_(meaning), positions_(positions) {
    if (std::ranges::find(positions, kNoPosition) == positions.end()) return;
    valid_ =
        ValuesOf<uint8_t>(size(), {}, [&](size_t row) { return positions[row] != kNoPosition; });
  }

  Vector Read(std::string& text) const {
    const arrow::DataType& type = StorageOf(array_);
    if (meaning_.is_uuid) return OfUuids(size(), valid_, FixedBytes(16), text);
    switch (type.id()) {
      case Id::BOOL:
        return Each<uint8_t>(
            [bits = BytesOf(array_, 1)](int64_t at) { return arrow::bit_util::GetBit(bits, at); });
      case Id::INT8:
        return Cast<int8_t, int64_t>();
      case Id::INT16:
        return Cast<int16_t, int64_t>();
      case Id::INT32:
      case Id::TIME32:
        return Cast<int32_t, int64_t>();
      case Id::INT64:
      case Id::TIME64:
      case Id::DURATION:
      case Id::TIMESTAMP:
        return Cast<int64_t, int64_t>();
      case Id::UINT8:
        return Cast<uint8_t, int64_t>();
      case Id::UINT16:
        return Cast<uint16_t, int64_t>();
      case Id::UINT32:
        return Cast<uint32_t, int64_t>();
      case Id::UINT64:
        return OfWideUnits(meaning_, Cast<uint64_t, Int128>().Get<Int128>(), valid_);
      case Id::HALF_FLOAT:
        return Converted<uint16_t, double>(WidenHalf);
      case Id::FLOAT:
        return Cast<float, float>();
      case Id::DOUBLE:
        return Cast<double, double>();
      case Id::DATE32:
        return Converted<int32_t, int64_t>([](int32_t days) { return days * kSecondsPerDay; });
      case Id::DATE64:  // Validation has found them to be whole days.
        return Converted<int64_t, int64_t>([](int64_t millis) { return millis / 1000; });
      case Id::DECIMAL32:
      case Id::DECIMAL64:
      case Id::DECIMAL128:
      case Id::DECIMAL256:
        return OfDecimals<std::endian::little>(meaning_.scale, size(), valid_,
                                               FixedBytes(type.byte_width()));
      case Id::STRING:
      case Id::BINARY:
        return Texts<int32_t>();
      case Id::LARGE_STRING:
      case Id::LARGE_BINARY:
        return Texts<int64_t>();
      case Id::STRING_VIEW:
      case Id::BINARY_VIEW:
        return Views();
      case Id::INTERVAL_MONTH_DAY_NANO:
      case Id::FIXED_SIZE_BINARY: {
        const auto cell = [bytes_at = FixedBytes(type.byte_width())](size_t row) {
          return Cell::Text(bytes_at(row));
        };
        return {Type::kText, ValuesOf<Cell>(size(), valid_, cell), valid_};
      }
      default:
        return Vector::Nulls(meaning_.type, size());
    }
  }

 private:
  struct BytesOfRow {
    std::string_view operator()(size_t row) const {
      return {bytes + (offset + positions[row]) * width, static_cast<size_t>(width)};
    }
    const char* bytes;
    int64_t width;
    int64_t offset;
    std::span<const int64_t> positions;
  };

  size_t size() const { return positions_.size(); }

  BytesOfRow FixedBytes(int64_t width) const {
    return {array_.GetValues<char>(1, 0), width, array_.offset, positions_};
  }

  // `value_at` takes a position in the array's buffers.
  template <typename T, typename ValueAt>
  Vector Each(ValueAt value_at) const {
    const auto of_row = [&, offset = array_.offset, positions = positions_](size_t row) {
      return value_at(offset + positions[row]);
    };
    return {meaning_.type, ValuesOf<T>(size(), valid_, of_row), valid_, meaning_.scale};
  }

  template <typename Stored, typename T, typename Convert>
  Vector Converted(Convert convert) const {
    const auto* const values = array_.GetValues<Stored>(1, 0);
    return Each<T>([&](int64_t at) { return convert(values[at]); });
  }

  template <typename Stored, typename T>
  Vector Cast() const {
    return Converted<Stored, T>([](Stored value) { return static_cast<T>(value); });
  }

  template <typename Offset>
  Vector Texts() const {
    const auto* const offsets = array_.GetValues<Offset>(1, 0);
    const char* const text = array_.GetValues<char>(2, 0);
    return Each<Cell>([&](int64_t at) {
      return Cell::Text(std::string_view(text + offsets[at], text + offsets[at + 1]));
    });
  }

  Vector Views() const {
    const auto* const views = array_.GetValues<arrow::BinaryViewType::c_type>(1, 0);
    return Each<Cell>([&](int64_t at) {
      return Cell::Text(arrow::util::FromBinaryView(views[at], array_.buffers.data() + 2));
    });
  }

  const arrow::ArrayData& array_;
  Meaning meaning_;
  std::span<const int64_t> positions_;
  Flags valid_;
};

}  // namespace

std::optional<Meaning> MeaningOf(const arrow::Field& field) {
  const std::optional<std::string> extension = UnregisteredExtensionOf(field);
  return extension ? ExtensionMeaning(*extension, *field.type()) : TypeMeaning(*field.type());
}

std::string TypeNameOf(const arrow::Field& field) {
  return UnregisteredExtensionOf(field).value_or(field.type()->ToString());
}

void FollowIndices(const arrow::ArrayData& array, std::span<int64_t> positions) {
  DropNulls(array, positions);
  // No valid index is negative, so its sign bit may be read as a digit.
  switch (static_cast<const arrow::DictionaryType&>(StorageOf(array)).byte_width()) {
    case 1:
      return Follow<uint8_t>(array, positions);
    case 2:
      return Follow<uint16_t>(array, positions);
    case 4:
      return Follow<uint32_t>(array, positions);
    default:
      return Follow<uint64_t>(array, positions);
  }
}

Vector ReadArray(const arrow::ArrayData& array, Meaning meaning, std::span<int64_t> positions,
                 std::string& text) {
  switch (StorageOf(array).id()) {
    case Id::DICTIONARY:
      FollowIndices(array, positions);
      return ReadArray(*array.dictionary, meaning, positions, text);
    case Id::RUN_END_ENCODED:
      FollowRuns(array, positions);
      return ReadArray(*array.child_data[1], meaning, positions, text);
    default:
      DropNulls(array, positions);
      return PickedRows(array, meaning, positions).Read(text);
  }
}

}  // namespace tablecheck
