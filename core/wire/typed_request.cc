#include "core/wire/typed_request.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/base/work.h"
#include "core/wire/json_mapping.h"
#include "core/wire/proto_cells.h"
#include "core/wire/typed_rows.h"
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
  explicit TypedRequest(const SplitMessage& request)
      : request_(request), reader_(request.max_bytes) {}

  absl::Status CheckParameters(const RequestPath& path) {
    TC_RETURN_IF_ERROR(Visit(request_.parameters, path));
    return CheckSize();
  }

  // Reads the tables that no scan has read to their end.
  absl::Status MeasureRest() {
    for (const auto& [field, table] : request_.tables) {
      if (!progress_[&table].is_whole) TC_RETURN_IF_ERROR(Scan(field, kIgnore));
    }
    return absl::OkStatus();
  }

  // Rows are measured as they are scanned, to read them only once.
  absl::Status Scan(std::string_view field, RecordSink sink) override {
    const auto found = request_.tables.find(field);
    if (found == request_.tables.end()) return absl::OkStatus();
    Progress& progress = progress_[&found->second];
    size_t count = 0;
    size_t names_bytes = 0;
    const auto take = [&](std::string_view row) -> absl::Status {
      TC_ASSIGN_OR_RETURN(const Record record, reader_.Read(row));
      if (!record.same_names) {
        names_bytes = PunctuationBytes(record.names.size());
        for (const std::string_view name : record.names) names_bytes += StringBytes(name) + 1;
      }
      if (++count > progress.measured_count) {
        progress.measured_count = count;
        ++rows_scanned_;
        json_bytes_ += names_bytes + reader_.nested_bytes() + (count > 1 ? 1 : 0);
        for (const Cell& cell : record.cells) json_bytes_ += CellBytes(cell);
      }
      // Every time, since a preview keeps its refusal to itself.
      TC_RETURN_IF_ERROR(CheckSize());
      return sink(record);
    };
    reader_.StartTable();
    absl::Status status;
    found->second.ForEachRow([&](std::string_view row) { return (status = take(row)).ok(); });
    progress.is_whole |= status.ok();
    return status;
  }

 private:
  // A scan may stop early.
  struct Progress {
    size_t measured_count = 0;
    bool is_whole = false;
  };

  absl::Status CheckSize() const {
    return json_bytes_ > request_.max_bytes ? InputTooLarge(request_.max_bytes) : absl::OkStatus();
  }

  bool IsSet(const pb::Message& message, const Field* field, const RequestPath& path) const {
    if (IsTable(*field)) {
      return request_.tables.contains(path.Member(field->name()).ToPointer().substr(1));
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
      if (!IsSet(message, field, path) && MayBeOmitted(*field)) continue;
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
    // Rows were set apart. They, and the commas between them, are measured when they are scanned.
    json_bytes_ += PunctuationBytes(count);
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

  const SplitMessage& request_;
  std::map<const SplitMessage::Table*, Progress> progress_;
  TypedRowReader reader_;
  size_t json_bytes_ = 0;
};

}  // namespace

absl::Status WithTypedRequest(const SplitMessage& request,
                              absl::FunctionRef<absl::Status(Tables&)> check) {
  TypedRequest reader(request);
  TC_RETURN_IF_ERROR(reader.CheckParameters(kRequest));
  absl::Status status = check(reader);
  if (!status.ok()) TC_RETURN_IF_ERROR(Work::Check());
  // Over JSON, size is judged before anything else. So it is here, though it is learnt late.
  TC_RETURN_IF_ERROR(reader.MeasureRest());
  return status;
}

absl::Status CheckTypedPart(const pb::Message& part, const RequestPath& path) {
  const SplitMessage whole{part};
  return TypedRequest(whole).CheckParameters(path);
}

}  // namespace tablecheck
