#include "core/readers/arrow/arrow_cells.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/memory_pool.h>
#include <arrow/util/decimal.h>

#include <array>
#include <charconv>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/time/time.h"

namespace tablecheck {
namespace {

using Type = arrow::Type;

// Widening the bits would turn 0.1 into 0.10000000149; widening its shortest digits does not.
double WidenAsDecimal(float value) {
  std::array<char, 32> text;
  double wide = value;
  std::from_chars(text.begin(),
                  std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr,
                  wide);
  return wide;
}

absl::Duration Since1970(int64_t count, arrow::TimeUnit::type unit) {
  constexpr std::array kUnits = {absl::Seconds(1), absl::Milliseconds(1), absl::Microseconds(1),
                                 absl::Nanoseconds(1)};
  return count * kUnits.at(unit);
}

class ColumnReader {
 public:
  ColumnReader(const arrow::Array& array, int64_t begin, int64_t count, CellOutput out)
      : array_(array), begin_(begin), count_(count), out_(out) {}

  // False for a type that has no cells.
  bool Read() {
    switch (array_.type_id()) {
      case Type::NA:
        return true;
      case Type::BOOL:
        return Each<arrow::BooleanArray>(Cell::Boolean);
      case Type::INT8:
        return Integers<arrow::Int8Array>();
      case Type::INT16:
        return Integers<arrow::Int16Array>();
      case Type::INT32:
        return Integers<arrow::Int32Array>();
      case Type::INT64:
        return Integers<arrow::Int64Array>();
      case Type::UINT8:
        return Integers<arrow::UInt8Array>();
      case Type::UINT16:
        return Integers<arrow::UInt16Array>();
      case Type::UINT32:
        return Integers<arrow::UInt32Array>();
      case Type::UINT64:
        return Each<arrow::UInt64Array>([&](uint64_t value) {
          return value <= INT64_MAX ? Cell::Number(static_cast<int64_t>(value))
                                    : Cell::Numeral(Keep(std::to_string(value)));
        });
      case Type::FLOAT:
        return Each<arrow::FloatArray>(
            [](float value) { return Cell::Float(WidenAsDecimal(value)); });
      case Type::DOUBLE:
        return Each<arrow::DoubleArray>(Cell::Float);
      case Type::DECIMAL32:
        return Decimals<arrow::Decimal32, int32_t>();
      case Type::DECIMAL64:
        return Decimals<arrow::Decimal64, int64_t>();
      case Type::DECIMAL128:
        return Decimals<arrow::Decimal128, int64_t>();
      case Type::DECIMAL256:
        return Decimals<arrow::Decimal256, int64_t>();
      case Type::STRING:
      case Type::BINARY:
        return Each<arrow::BinaryArray>(Cell::Text);
      case Type::LARGE_STRING:
      case Type::LARGE_BINARY:
        return Each<arrow::LargeBinaryArray>(Cell::Text);
      case Type::STRING_VIEW:
      case Type::BINARY_VIEW:
        return Each<arrow::BinaryViewArray>(Cell::Text);
      case Type::FIXED_SIZE_BINARY:
        return Each<arrow::FixedSizeBinaryArray>(Cell::Text);
      case Type::DATE32:
        return Each<arrow::Date32Array>(
            [&](int64_t days) { return Time(kDate, absl::Hours(24 * days)); });
      case Type::DATE64:
        return Each<arrow::Date64Array>(
            [&](int64_t millis) { return Time(kDate, absl::Milliseconds(millis)); });
      case Type::TIME32:
        return Times<arrow::Time32Array>(kTime);
      case Type::TIME64:
        return Times<arrow::Time64Array>(kTime);
      case Type::TIMESTAMP:
        return Times<arrow::TimestampArray>(
            static_cast<const arrow::TimestampType&>(*array_.type()).timezone().empty()
                ? kLocalTimestamp
                : kUtcTimestamp);
      case Type::EXTENSION:
        return Extension();
      case Type::DICTIONARY:
        return Dictionary();
      default:
        return false;
    }
  }

 private:
  static constexpr std::string_view kDate = "%E4Y-%m-%d";
  static constexpr std::string_view kTime = "%H:%M:%E*S";
  static constexpr std::string_view kLocalTimestamp = "%E4Y-%m-%d %H:%M:%E*S";
  static constexpr std::string_view kUtcTimestamp = "%E4Y-%m-%d %H:%M:%E*SZ";

  template <typename Array, typename Convert>
  bool Each(Convert convert) {
    const auto& values = static_cast<const Array&>(array_);
    const bool has_nulls = values.null_count() != 0;
    // Locals, since a store to a cell could be to any member as far as the compiler knows.
    const size_t stride = out_.stride;
    Cell* const cells = out_.first;
    const int64_t begin = begin_;
    const int64_t count = count_;
    for (int64_t i = 0; i < count; ++i) {
      if (!has_nulls || values.IsValid(begin + i)) {
        cells[i * stride] = convert(values.GetView(begin + i));
      }
    }
    return true;
  }

  template <typename Array>
  bool Integers() {
    return Each<Array>([](int64_t value) { return Cell::Number(value); });
  }

  // A decimal is little-endian, so a small one is its first word and that word's sign, repeated.
  template <typename Decimal, typename Word>
  bool Decimals() {
    const int32_t scale = static_cast<const arrow::DecimalType&>(*array_.type()).scale();
    const bool is_usual_scale = scale >= 0 && scale <= Decimal::kMaxScale;
    return Each<arrow::FixedSizeBinaryArray>([&](std::string_view bytes) {
      std::array<Word, sizeof(Decimal) / sizeof(Word)> words;
      std::memcpy(words.data(), &bytes.front(), sizeof(words));
      const Word sign = words[0] < 0 ? -1 : 0;
      if (is_usual_scale &&
          std::all_of(words.begin() + 1, words.end(), [&](Word word) { return word == sign; })) {
        return Cell::Number(words[0], scale);
      }
      const Decimal value(reinterpret_cast<const uint8_t*>(words.data()));
      return Cell::Numeral(Keep(value.ToIntegerString() + "e" + std::to_string(-int64_t{scale})));
    });
  }

  template <typename Array>
  bool Times(std::string_view format) {
    const auto unit = static_cast<const Array::TypeClass&>(*array_.type()).unit();
    return Each<Array>([&](int64_t count) { return Time(format, Since1970(count, unit)); });
  }

  Cell Time(std::string_view format, absl::Duration since_1970) {
    return Cell::Text(
        Keep(absl::FormatTime(format, absl::UnixEpoch() + since_1970, absl::UTCTimeZone())));
  }

  bool Extension() {
    const auto& extended = static_cast<const arrow::ExtensionArray&>(array_);
    const std::string name = extended.extension_type()->extension_name();
    ColumnReader storage(*extended.storage(), begin_, count_, out_);
    if (name != "arrow.uuid") return name == "arrow.json" && storage.Read();
    return storage.Each<arrow::FixedSizeBinaryArray>([&](std::string_view bytes) {
      std::string text = absl::BytesToHexString(bytes);
      for (const size_t at : {20, 16, 12, 8}) text.insert(at, "-");
      return Cell::Text(Keep(std::move(text)));
    });
  }

  bool Dictionary() {
    const auto& encoded = static_cast<const arrow::DictionaryArray&>(array_);
    const arrow::Array& values = *encoded.dictionary();
    // Reading the whole dictionary pays only if it is smaller than the rows that use it.
    std::vector<Cell> known(values.length() <= count_ ? values.length() : 0);
    if (!ColumnReader(values, 0, std::ssize(known), {known.data(), 1, out_.texts}).Read()) {
      return false;
    }
    for (size_t i = 0; i < known.size(); ++i) known[i].set_code(i < UINT16_MAX ? i + 1 : 0);
    ColumnReader indices(*encoded.indices(), begin_, count_, out_);
    if (!known.empty() && encoded.indices()->type_id() == Type::INT32) {  // As from Parquet.
      return indices.Each<arrow::Int32Array>([&](int32_t index) { return known[index]; });
    }
    indices.Read();
    for (int64_t i = 0; i < count_; ++i) {
      Cell& cell = out_.first[i * out_.stride];
      if (cell.is_null()) continue;
      const int64_t index = std::exchange(cell, Cell()).units();
      if (known.empty()) {
        ReadCells(values, index, 1, {&cell, 1, out_.texts});
      } else {
        cell = known[index];
      }
    }
    return true;
  }

  std::string_view Keep(std::string text) { return out_.texts.emplace_back(std::move(text)); }

  const arrow::Array& array_;
  int64_t begin_;
  int64_t count_;
  CellOutput out_;
};

}  // namespace

bool HasCells(const std::shared_ptr<arrow::DataType>& type) {
  if (type->id() == Type::DICTIONARY) {
    return HasCells(static_cast<const arrow::DictionaryType&>(*type).value_type());
  }
  if (arrow::is_nested(type->storage_id())) return false;
  const auto empty = arrow::MakeEmptyArray(type, arrow::system_memory_pool());
  std::deque<std::string> texts;
  return empty.ok() && ColumnReader(**empty, 0, 0, {nullptr, 1, texts}).Read();
}

void ReadCells(const arrow::Array& array, int64_t begin, int64_t count, CellOutput out) {
  ColumnReader(array, begin, count, out).Read();
}

}  // namespace tablecheck
