#include "core/typed_request.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/error.h"
#include "core/json_mapping.h"
#include "core/proto_cells.h"
#include "google/protobuf/unknown_field_set.h"
#include "tablecheck/v1/common.pb.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

constexpr size_t kNullBytes = 4;

size_t StringBytes(std::string_view text) {
  size_t bytes = text.size() + 2;
  for (const unsigned char byte : text) {
    if (byte == '"' || byte == '\\') {
      bytes += 1;
    } else if (byte < 0x20) {
      bytes += byte >= '\b' && byte <= '\r' && byte != '\v' ? 1 : 5;
    }
  }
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

class TypedRequest final : public Tables {
 public:
  explicit TypedRequest(const pb::Message& request) : request_(request) {}

  absl::Status CheckParameters(const RequestPath& path) {
    TC_RETURN_IF_ERROR(Visit(request_, path));
    return CheckSize();
  }

  absl::Status MeasureAll() {
    TC_RETURN_IF_ERROR(CheckParameters(kRequest));
    const pb::Descriptor& type = *request_.GetDescriptor();
    for (int i = 0; i < type.field_count(); ++i) {
      if (!IsTable(*type.field(i))) continue;
      TC_RETURN_IF_ERROR(
          Scan(type.field(i)->name(), [](const Record&) { return absl::OkStatus(); }));
    }
    return absl::OkStatus();
  }

  // Rows are measured as they are scanned: walking their maps is the costly part.
  absl::Status Scan(std::string_view field, RecordSink sink) override {
    std::vector<std::pair<std::string_view, const pb::Value*>> members;
    std::vector<std::string_view> names;
    std::vector<Cell> cells;
    bool is_first = true;
    const pb::Reflection& reflection = *request_.GetReflection();
    const Field* rows = request_.GetDescriptor()->FindFieldByName(field);
    for (int index = 0; index < reflection.FieldSize(request_, rows); ++index) {
      const auto& row =
          pb::DownCastMessage<pb::Struct>(reflection.GetRepeatedMessage(request_, rows, index));
      members.clear();
      for (const auto& [name, value] : row.fields()) members.emplace_back(name, &value);
      // A map has no order, yet the same request must always get the same error.
      std::ranges::sort(members);
      const bool same_names =
          !std::exchange(is_first, false) && std::ranges::equal(members | std::views::keys, names);
      names.clear();
      cells.clear();
      json_bytes_ += PunctuationBytes(members.size());
      for (const auto& [name, value] : members) {
        names.push_back(name);
        json_bytes_ += StringBytes(name) + 1 + CellBytes(cells.emplace_back(FromProto(*value)));
      }
      TC_RETURN_IF_ERROR(CheckSize());
      TC_RETURN_IF_ERROR(sink({names, cells, same_names}));
      ++rows_scanned_;
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CheckSize() const {
    return json_bytes_ > kMaxInputBytes ? InputTooLarge() : absl::OkStatus();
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
      const bool is_set = field->is_repeated() ? reflection.FieldSize(message, field) > 0
                                               : reflection.HasField(message, field);
      if (!is_set && MayBeOmitted(*field)) continue;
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
    json_bytes_ += PunctuationBytes(count);
    if (IsTable(*field)) return absl::OkStatus();
    for (int i = 0; i < count; ++i) {
      if (field->message_type() == nullptr) {
        json_bytes_ += StringBytes(reflection.GetRepeatedString(message, field, i));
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
        return Refusal(number == 0 ? kMissingField : kInvalidValue, path.ToPointer(),
                       ExpectedWords(*type));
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
  size_t json_bytes_ = 0;
};

}  // namespace

absl::Status WithTypedRequest(const pb::Message& request,
                              absl::FunctionRef<absl::Status(Tables&)> check) {
  TypedRequest reader(request);
  TC_RETURN_IF_ERROR(reader.CheckParameters(kRequest));
  const absl::Status status = check(reader);
  // Over JSON, size is judged before anything else. So it is here, though it is learnt late.
  if (!status.ok()) TC_RETURN_IF_ERROR(TypedRequest(request).MeasureAll());
  return status;
}

absl::Status CheckTypedPart(const pb::Message& part, const RequestPath& path) {
  return TypedRequest(part).CheckParameters(path);
}

absl::Status InputTooLarge() {
  return Refusal(kInputTooLarge, "",
                 absl::StrCat("the request may be at most ", kMaxInputBytes, " bytes of JSON"));
}

}  // namespace tablecheck
