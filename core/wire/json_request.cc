#include "core/wire/json_request.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/base/work.h"
#include "core/values/spellings.h"
#include "core/wire/json_cells.h"
#include "core/wire/json_mapping.h"
#include "core/wire/json_members.h"
#include "core/wire/proto_cells.h"
#include "tablecheck/v1/common.pb.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;
using Field = pb::FieldDescriptor;

absl::Status Expected(std::string_view what, const RequestPath& path) {
  return JsonRefusal(simdjson::INCORRECT_TYPE, path, what);
}

std::string FieldNames(const pb::Descriptor& type) {
  std::string known;
  for (int i = 0; i < type.field_count(); ++i) {
    const std::string_view name = type.field(i)->name();
    if (name != kJsonField) absl::StrAppend(&known, i == 0 ? "" : ", ", name);
  }
  return known;
}

// A message has few fields, so this is quicker than the descriptor's hash table.
const Field* FindField(const pb::Descriptor& type, std::string_view name) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (SameText(type.field(i)->name(), name)) return type.field(i);
  }
  return nullptr;
}

absl::Status SetEnum(const Cell& cell, pb::Message& message, const Field* field,
                     const RequestPath& path) {
  const pb::EnumDescriptor& type = *field->enum_type();
  if (cell.kind() != Cell::Kind::kText) {
    return Refusal(kWrongType, path.ToPointer(), ExpectedWords(type));
  }
  for (int i = 1; i < type.value_count(); ++i) {
    if (EnumWord(*type.value(i)) == cell.text()) {
      message.GetReflection()->SetEnum(&message, field, type.value(i));
      return absl::OkStatus();
    }
  }
  return Refusal(kInvalidValue, path.ToPointer(), ExpectedWords(type));
}

absl::Status SetInteger(Cell cell, pb::Message& message, const Field* field,
                        const RequestPath& path) {
  if (!MakeSafeInteger(cell)) return Expected("an integer", path);
  // Every integer field has a far narrower range, for which its check gives the better error.
  message.GetReflection()->SetInt32(
      &message, field,
      static_cast<int32_t>(std::clamp<int64_t>(cell.units(), INT32_MIN, INT32_MAX)));
  return absl::OkStatus();
}

// A tolerance is a string so that no double rounds it, and a JSON number's token is as exact.
bool TakesNumberAsString(const Field& field) { return field.name() == "tolerance"; }

// A query's claimed values may be of any type, and are read from their spelling.
bool TakesAnyAsString(const Field& field) {
  return field.name() == "values" && field.is_repeated();
}

absl::Status SetString(const Cell& cell, pb::Message& message, const Field* field,
                       const RequestPath& path) {
  const bool is_number = cell.kind() == Cell::Kind::kNumber || cell.kind() == Cell::Kind::kNumeral;
  if (cell.kind() != Cell::Kind::kText && !(is_number && TakesNumberAsString(*field)) &&
      !(cell.kind() != Cell::Kind::kNested && TakesAnyAsString(*field))) {
    return Expected("a string", path);
  }
  std::string text = cell.is_null() ? "null" : PrintCell(cell);
  if (field->is_repeated()) {
    message.GetReflection()->AddString(&message, field, std::move(text));
  } else {
    message.GetReflection()->SetString(&message, field, std::move(text));
  }
  return absl::OkStatus();
}

// Requests repeat only strings and messages.
absl::Status SetScalar(const Cell& cell, pb::Message& message, const Field* field,
                       const RequestPath& path) {
  if (cell.is_null() && field->has_presence() && !MayBeOmitted(*field)) return absl::OkStatus();
  switch (field->cpp_type()) {
    case Field::CPPTYPE_ENUM:
      return SetEnum(cell, message, field, path);
    case Field::CPPTYPE_INT32:
      return SetInteger(cell, message, field, path);
    case Field::CPPTYPE_BOOL:
      if (cell.kind() != Cell::Kind::kBoolean) return Expected("true or false", path);
      message.GetReflection()->SetBool(&message, field, cell.boolean());
      return absl::OkStatus();
    default:
      return SetString(cell, message, field, path);
  }
}

absl::Status SetClaimedValue(const Cell& cell, v1::ClaimedValue& claimed, const RequestPath& path) {
  if (cell.is_null()) {
    claimed.set_null_value(pb::NULL_VALUE);
  } else if (cell.kind() == Cell::Kind::kText) {
    claimed.set_number(cell.text());
  } else {
    return Expected(R"(null or a string like "12.50"; put a number in quotes)", path);
  }
  return absl::OkStatus();
}

// Protobuf's own factory takes a lock and a hash lookup to start each list, and a claimed row has
// two.
struct Prototypes final : pb::MessageFactory {
  const pb::Message* GetPrototype(const pb::Descriptor* type) override {
    if (type == claimed_value_type) return &v1::ClaimedValue::default_instance();
    return type == cell_type ? &pb::Value::default_instance()
                             : generated_factory()->GetPrototype(type);
  }

  const pb::Descriptor* claimed_value_type = v1::ClaimedValue::descriptor();
  const pb::Descriptor* cell_type = pb::Value::descriptor();
};

class JsonRequest final : public Tables {
 public:
  explicit JsonRequest(std::string_view text)
      : text_(text), cells_(absl::StrContains(text, '\\')) {}

  // Padding must follow the text. Nothing that is read borrows from `parser`.
  absl::Status Read(ondemand::parser& parser, pb::Message& request) {
    ondemand::document document;
    const size_t capacity = text_.size() + simdjson::SIMDJSON_PADDING;
    if (const auto error = parser.iterate(text_.data(), text_.size(), capacity).get(document)) {
      return JsonRefusal(error, kRequest);
    }
    ondemand::object object;
    if (const auto error = document.get_object().get(object)) {
      return JsonRefusal(error, kRequest, "a JSON object");
    }
    TC_RETURN_IF_ERROR(ReadMessage(object, request, kRequest));
    return document.at_end() ? absl::OkStatus() : JsonRefusal(simdjson::TRAILING_CONTENT, kRequest);
  }

  absl::Status Scan(std::string_view field, RecordSink sink) override {
    const auto found = tables_.find(field);
    if (found == tables_.end()) return absl::OkStatus();
    rows_scanned_ += found->second.record_count();
    return found->second.Replay(sink);
  }

  bool IsOmitted(std::string_view field) override { return !tables_.contains(field); }
  bool keeps_column_order() const override { return true; }

 private:
  // Members come in any order, so rows are kept as cells until all the parameters are known.
  absl::Status ReadTable(ondemand::value value, const RequestPath& path) {
    JsonCellReader& rows =
        tables_.try_emplace(path.ToPointer().substr(1), cells_.has_escapes()).first->second;
    // There can be many nested tables, and each cannot have room for the whole request.
    if (path.parent->parent == nullptr) {
      rows.Reserve(text_.size() / std::string_view(R"("a":0,)").size());
    }
    return rows.ReadRecords(value, path);
  }

  absl::Status ReadMessage(ondemand::object& object, pb::Message& message,
                           const RequestPath& path) {
    const pb::Descriptor& type = *message.GetDescriptor();
    uint64_t seen = 0;  // One bit for each field.
    for (auto member : object) {
      if (member.error()) return JsonRefusal(member.error(), path);
      std::string_view name;
      if (const auto error = cells_.ReadName(member.value_unsafe(), name)) {
        return JsonRefusal(error, path);
      }
      const RequestPath member_path = path.Member(name);
      const Field* field = FindField(type, name);
      if (field == nullptr || name == kJsonField) {
        return UnknownField(member_path, FieldNames(type));
      }
      const uint64_t bit = uint64_t{1} << field->index();
      if ((seen & bit) != 0) {
        return Refusal(kDuplicateKey, member_path.ToPointer(), "this field appears twice");
      }
      seen |= bit;
      TC_RETURN_IF_ERROR(ReadField(member.value_unsafe().value(), message, field, member_path));
    }
    for (int i = 0; i < type.field_count(); ++i) {
      if ((seen >> i & 1) == 0 && !MayBeOmitted(*type.field(i))) {
        return Refusal(kMissingField, path.Member(type.field(i)->name()).ToPointer(),
                       "this field is required");
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadField(ondemand::value& value, pb::Message& message, const Field* field,
                         const RequestPath& path) {
    if (!field->is_repeated()) {
      pb::Message& target = field->message_type() != nullptr
                                ? *message.GetReflection()->MutableMessage(&message, field)
                                : message;
      return ReadElement(value, target, field, path);
    }
    if (!value.raw_json_token().starts_with('[')) return Expected("an array", path);
    if (IsTable(*field)) return ReadTable(value, path);
    const pb::Reflection& reflection = *message.GetReflection();
    const bool has_children = field->message_type() != nullptr;
    size_t index = 0;
    for (auto element : value.get_array()) {
      if (element.error()) return JsonRefusal(element.error(), path);
      pb::Message& target =
          has_children ? *reflection.AddMessage(&message, field, &prototypes_) : message;
      TC_RETURN_IF_ERROR(ReadElement(element.value_unsafe(), target, field, path.Element(index++)));
    }
    return absl::OkStatus();
  }

  // `message` is the element itself if that is a message, and otherwise its parent.
  absl::Status ReadElement(ondemand::value& value, pb::Message& message, const Field* field,
                           const RequestPath& path) {
    // Each takes at least the two bytes of "0,".
    if (++value_count_ > kMaxInputBytes / 2) return TooManyFields(kMaxLargeInputBytes);
    const pb::Descriptor* type = field->message_type();
    if (type != nullptr && type != prototypes_.claimed_value_type &&
        type != prototypes_.cell_type) {
      ondemand::object object;
      if (const auto error = value.get_object().get(object)) {
        return JsonRefusal(error, path, "an object");
      }
      return ReadMessage(object, message, path);
    }
    Cell cell;
    if (const auto error = cells_.ReadCell(value, cell)) return JsonRefusal(error, path);
    if (type == nullptr) return SetScalar(cell, message, field, path);
    if (type == prototypes_.claimed_value_type) {
      return SetClaimedValue(cell, pb::DownCastMessage<v1::ClaimedValue>(message), path);
    }
    if (!MakeStrict(cell)) return NotAStrictCell(cell, path.ToPointer());
    ToProto(cell, pb::DownCastMessage<pb::Value>(message));
    return absl::OkStatus();
  }

  std::string_view text_;
  JsonCellReader cells_;
  std::map<std::string, JsonCellReader, std::less<>> tables_;
  Prototypes prototypes_;
  size_t value_count_ = 0;  // Outside the tables.
};

absl::Status ReadAndCheck(std::string_view body, pb::Message& request,
                          absl::FunctionRef<absl::Status(Tables&)> check) {
  // Each thread keeps these for the next small request, but not the megabytes of a large one.
  constexpr size_t kMaxKeptBytes = 64 << 10;
  thread_local std::pair<ondemand::parser, std::string> kept;
  std::pair<ondemand::parser, std::string> own;
  const bool is_small = body.size() <= kMaxKeptBytes;
  auto& [parser, padded] = is_small ? kept : own;
  padded.reserve(body.size() + simdjson::SIMDJSON_PADDING);
  padded.assign(body).append(simdjson::SIMDJSON_PADDING, ' ');
  JsonRequest reader({padded.data(), body.size()});
  TC_RETURN_IF_ERROR(reader.Read(parser, request));
  // Its index is up to four times the text, which is room that the check can use.
  if (!is_small) parser = ondemand::parser();
  return check(reader);
}

}  // namespace

absl::Status WithJsonRequest(std::string_view body, pb::Message& request,
                             absl::FunctionRef<absl::Status(Tables&)> check) {
  absl::ConsumePrefix(&body, "\xEF\xBB\xBF");
  // simdjson would quietly skip this second byte order mark.
  if (body.starts_with("\xEF\xBB\xBF")) return JsonRefusal(simdjson::NUMBER_ERROR, kRequest);
  const absl::Status status = ReadAndCheck(body, request, check);
  // Work that was stopped must not go on to read the whole text again.
  if (!status.ok()) TC_RETURN_IF_ERROR(Work::Check());
  return BlameSyntaxFirst(body, status);
}

}  // namespace tablecheck
