#include "core/wire/typed_request.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/wire/json_mapping.h"
#include "core/wire/proto_cells.h"
#include "core/wire/typed_rows.h"
#include "core/wire/wire_fields.h"
#include "google/protobuf/unknown_field_set.h"
#include "tablecheck/v1/common.pb.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

constexpr size_t kNullBytes = 4;

// How many bytes JSON takes for each byte of a string.
constexpr std::array<uint8_t, 256> kEscapedSizes = [] {
  std::array<uint8_t, 256> sizes{};
  for (size_t byte = 0; byte < sizes.size(); ++byte) sizes[byte] = byte < 0x20 ? 6 : 1;
  for (const unsigned char byte : std::string_view("\"\\\b\f\n\r\t")) sizes[byte] = 2;
  return sizes;
}();

size_t StringBytes(std::string_view text) {
  size_t bytes = 2;
  for (const unsigned char byte : text) bytes += kEscapedSizes[byte];
  return bytes;
}

template <typename Number>
size_t NumberBytes(Number number) {
  std::array<char, 32> text;
  return std::to_chars(text.begin(), text.end(), number).ptr - text.begin();
}

// The brackets and commas around `count` elements.
size_t PunctuationBytes(size_t count) { return count == 0 ? 2 : count + 1; }

size_t CellBytes(const Cell& cell) {
  switch (cell.kind()) {
    case Cell::Kind::kText:
      return StringBytes(cell.text());
    case Cell::Kind::kNumber:
      return NumberBytes(cell.units());
    case Cell::Kind::kFloat:
      return NumberBytes(cell.binary_float());
    case Cell::Kind::kBoolean:
      return cell.boolean() ? 4 : 5;
    default:
      return kNullBytes;
  }
}

constexpr auto kIgnore = [](const Record&) { return absl::OkStatus(); };

class TypedRequest final : public Tables {
 public:
  explicit TypedRequest(const pb::Message& request, std::span<const SplitMessage::Row> rows = {})
      : request_(request), rows_(rows) {}

  absl::Status CheckParameters(const RequestPath& path) {
    TC_RETURN_IF_ERROR(Visit(request_, path));
    return CheckSize();
  }

  absl::Status MeasureAll() {
    TC_RETURN_IF_ERROR(CheckParameters(kRequest));
    const pb::Descriptor& type = *request_.GetDescriptor();
    for (int i = 0; i < type.field_count(); ++i) {
      if (IsTable(*type.field(i))) TC_RETURN_IF_ERROR(Scan(type.field(i)->name(), kIgnore));
    }
    for (const auto& [field, rows] : nested_rows_) TC_RETURN_IF_ERROR(Scan(field, kIgnore));
    return absl::OkStatus();
  }

  // Rows are measured as they are scanned, to read them only once.
  absl::Status Scan(std::string_view field, RecordSink sink) override {
    size_t& measured_count = measured_counts_[std::string(field)];
    size_t count = 0;
    size_t names_bytes = 0;
    reader_.StartTable();
    for (const std::string_view row : RowsOf(field)) {
      TC_ASSIGN_OR_RETURN(const Record record, reader_.Read(row));
      if (!record.same_names) {
        names_bytes = PunctuationBytes(record.names.size());
        for (const std::string_view name : record.names) names_bytes += StringBytes(name) + 1;
      }
      if (++count > measured_count) {
        measured_count = count;
        ++rows_scanned_;
        json_bytes_ += names_bytes + (count > 1 ? 1 : 0);
        for (const Cell& cell : record.cells) json_bytes_ += CellBytes(cell);
      }
      // Every time, since a preview keeps its refusal to itself.
      TC_RETURN_IF_ERROR(CheckSize());
      TC_RETURN_IF_ERROR(sink(record));
    }
    return absl::OkStatus();
  }

 private:
  std::vector<std::string_view> RowsOf(std::string_view name) const {
    if (const auto nested = nested_rows_.find(name); nested != nested_rows_.end()) {
      return {nested->second.begin(), nested->second.end()};
    }
    const Field* field = request_.GetDescriptor()->FindFieldByName(name);
    std::vector<std::string_view> rows;
    for (const SplitMessage::Row& row : rows_) {
      if (field != nullptr && row.field_number == field->number()) rows.push_back(row.bytes);
    }
    return rows;
  }

  absl::Status CheckSize() const {
    return json_bytes_ > kMaxInputBytes ? InputTooLarge() : absl::OkStatus();
  }

  bool IsSet(const pb::Message& message, const Field* field) const {
    if (IsTable(*field) && &message == &request_) {
      return std::ranges::count(rows_, field->number(), &SplitMessage::Row::field_number) > 0;
    }
    const pb::Reflection& reflection = *message.GetReflection();
    return field->is_repeated() ? reflection.FieldSize(message, field) > 0
                                : reflection.HasField(message, field);
  }

  absl::Status Visit(const pb::Message& message, const RequestPath& path) {
    const pb::Descriptor& type = *message.GetDescriptor();
    const pb::Reflection& reflection = *message.GetReflection();
    if (!reflection.GetUnknownFields(message).empty()) {
      return Refusal(kUnknownField, path.ToPointer(),
                     absl::StrCat("this server does not know field number ",
                                  reflection.GetUnknownFields(message).field(0).number()));
    }
    if (const auto* claimed = pb::DynamicCastMessage<v1::ClaimedValue>(&message)) {
      json_bytes_ += claimed->has_number() ? StringBytes(claimed->number()) : kNullBytes;
      return absl::OkStatus();
    }
    if (const auto* cell = pb::DynamicCastMessage<pb::Value>(&message)) {
      json_bytes_ += CellBytes(FromProto(*cell));
      return absl::OkStatus();
    }
    size_t member_count = 0;
    for (int i = 0; i < type.field_count(); ++i) {
      const Field* field = type.field(i);
      if (!IsSet(message, field) && MayBeOmitted(*field)) continue;
      ++member_count;
      json_bytes_ += StringBytes(field->name()) + 1;
      TC_RETURN_IF_ERROR(VisitField(message, field, path.Member(field->name())));
    }
    json_bytes_ += PunctuationBytes(member_count);
    return absl::OkStatus();
  }

  absl::Status VisitField(const pb::Message& message, const Field* field, const RequestPath& path) {
    if (!field->is_repeated()) return VisitSingular(message, field, path);
    const pb::Reflection& reflection = *message.GetReflection();
    const int count = reflection.FieldSize(message, field);
    // Rows, and the commas between them, are measured when they are scanned.
    json_bytes_ += PunctuationBytes(IsTable(*field) ? 0 : count);
    for (int i = 0; i < count; ++i) {
      if (field->message_type() == nullptr) {
        json_bytes_ += StringBytes(reflection.GetRepeatedString(message, field, i));
      } else if (IsTable(*field)) {
        nested_rows_[path.ToPointer().substr(1)].push_back(
            reflection.GetRepeatedMessage(message, field, i).SerializeAsString());
      } else {
        TC_RETURN_IF_ERROR(
            Visit(reflection.GetRepeatedMessage(message, field, i), path.Element(i)));
      }
    }
    return absl::OkStatus();
  }

  absl::Status VisitSingular(const pb::Message& message, const Field* field,
                             const RequestPath& path) {
    const pb::Reflection& reflection = *message.GetReflection();
    if (field->message_type() != nullptr) return Visit(reflection.GetMessage(message, field), path);
    if (field->has_presence() && !reflection.HasField(message, field)) {
      json_bytes_ += kNullBytes;
    } else if (const pb::EnumDescriptor* type = field->enum_type()) {
      const int number = reflection.GetEnumValue(message, field);
      const pb::EnumValueDescriptor* value = type->FindValueByNumber(number);
      if (number == 0 || value == nullptr) {
        std::string names = "expected one of ";
        for (int i = 1; i < type->value_count(); ++i) {
          absl::StrAppend(&names, i > 1 ? ", " : "", type->value(i)->name());
        }
        return Refusal(number == 0 ? kMissingField : kInvalidValue, path.ToPointer(), names);
      }
      json_bytes_ += StringBytes(EnumWord(*value));
    } else if (field->cpp_type() == Field::CPPTYPE_INT32) {
      json_bytes_ += NumberBytes(reflection.GetInt32(message, field));
    } else if (field->cpp_type() == Field::CPPTYPE_BOOL) {
      json_bytes_ += CellBytes(Cell::Boolean(reflection.GetBool(message, field)));
    } else {
      json_bytes_ += StringBytes(reflection.GetString(message, field));
    }
    return absl::OkStatus();
  }

  const pb::Message& request_;
  std::span<const SplitMessage::Row> rows_;
  std::map<std::string, std::vector<std::string>, std::less<>> nested_rows_;
  std::map<std::string, size_t> measured_counts_;  // A scan may stop early.
  TypedRowReader reader_;
  size_t json_bytes_ = 0;
};

}  // namespace

absl::StatusOr<SplitMessage> SplitMessage::Parse(std::string_view bytes, pb::Message& request) {
  SplitMessage split{request};
  std::string rest;
  // Each takes at least the three bytes of "{},".
  const auto has_room = [&] { return split.rows.size() <= kMaxInputBytes / 3; };
  const bool is_whole = ForEachWireField(bytes, [&](const WireField& field) {
    const Field* known = request.GetDescriptor()->FindFieldByNumber(field.number);
    if (known != nullptr && IsTable(*known) && field.content) {
      split.rows.push_back({field.number, *field.content});
    } else {
      rest += field.bytes;
    }
    return has_room();
  });
  if (!has_room() || !ElementLimit().Admits(rest, *request.GetDescriptor())) return InputTooLarge();
  if (!is_whole) return CorruptMessage();
  if (!request.ParseFromString(rest)) return CorruptMessage();
  return split;
}

absl::Status WithTypedRequest(const SplitMessage& request,
                              absl::FunctionRef<absl::Status(Tables&)> check) {
  TypedRequest reader(request.parameters, request.rows);
  TC_RETURN_IF_ERROR(reader.CheckParameters(kRequest));
  absl::Status status = check(reader);
  // Over JSON, size is judged before anything else. So it is here, though it is learnt late.
  if (!status.ok()) TC_RETURN_IF_ERROR(TypedRequest(request.parameters, request.rows).MeasureAll());
  return status;
}

absl::Status CheckTypedPart(const pb::Message& part, const RequestPath& path) {
  return TypedRequest(part).CheckParameters(path);
}

absl::Status InputTooLarge() {
  return Refusal(
      kInputTooLarge, "",
      absl::StrCat(
          "the request may be at most ", kMaxInputBytes,
          " bytes of JSON; StreamAudit, StreamQuery and StreamReport take tables of any size"));
}

}  // namespace tablecheck
