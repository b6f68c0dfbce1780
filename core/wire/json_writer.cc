#include "core/wire/json_writer.h"

#include <utility>

#include "core/wire/json_mapping.h"
#include "google/protobuf/message.h"
#include "google/protobuf/struct.pb.h"
#include "simdjson.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;
using Builder = simdjson::builder::string_builder;

constexpr size_t kUsualReplyBytes = 512;

void WriteMessage(const pb::Message& message, Builder& out);

void WriteKey(const pb::ListValue& key, Builder& out) {
  out.start_array();
  for (int i = 0; i < key.values_size(); ++i) {
    if (i > 0) out.append_comma();
    const pb::Value& cell = key.values(i);
    if (cell.has_string_value()) {
      out.escape_and_append_with_quotes(cell.string_value());
    } else if (cell.has_number_value()) {
      out.append(static_cast<int64_t>(cell.number_value()));  // Always a safe integer.
    } else if (cell.has_bool_value()) {
      out.append(cell.bool_value());
    } else {
      out.append_null();
    }
  }
  out.end_array();
}

// `index` is negative for a singular field. Replies repeat only strings, enums and messages.
void WriteElement(const pb::Message& message, const pb::FieldDescriptor* field, int index,
                  Builder& out) {
  const pb::Reflection& reflection = *message.GetReflection();
  switch (field->cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return out.append(reflection.GetBool(message, field));
    case pb::FieldDescriptor::CPPTYPE_INT32:
      return out.append(reflection.GetInt32(message, field));
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return out.append(reflection.GetInt64(message, field));
    case pb::FieldDescriptor::CPPTYPE_STRING:
      return out.escape_and_append_with_quotes(
          index < 0 ? reflection.GetString(message, field)
                    : reflection.GetRepeatedString(message, field, index));
    case pb::FieldDescriptor::CPPTYPE_ENUM:
      return out.escape_and_append_with_quotes(
          EnumWord(index < 0 ? *reflection.GetEnum(message, field)
                             : *reflection.GetRepeatedEnum(message, field, index)));
    default:
      return WriteMessage(index < 0 ? reflection.GetMessage(message, field)
                                    : reflection.GetRepeatedMessage(message, field, index),
                          out);
  }
}

void WriteMessage(const pb::Message& message, Builder& out) {
  if (const auto* key = pb::DynamicCastMessage<pb::ListValue>(&message)) return WriteKey(*key, out);
  const pb::Descriptor& type = *message.GetDescriptor();
  const pb::Reflection& reflection = *message.GetReflection();
  out.start_object();
  bool first = true;
  for (int i = 0; i < type.field_count(); ++i) {
    const pb::FieldDescriptor* field = type.field(i);
    const bool unset = field->has_presence() && !reflection.HasField(message, field);
    if (unset && MayBeOmitted(*field)) continue;
    if (!std::exchange(first, false)) out.append_comma();
    out.escape_and_append_with_quotes(field->name());
    out.append_colon();
    if (unset) {
      out.append_null();
    } else if (field->is_repeated()) {
      out.start_array();
      for (int index = 0; index < reflection.FieldSize(message, field); ++index) {
        if (index > 0) out.append_comma();
        WriteElement(message, field, index, out);
      }
      out.end_array();
    } else {
      WriteElement(message, field, -1, out);
    }
  }
  out.end_object();
}

}  // namespace

std::string ToJson(const pb::Message& reply) {
  Builder out(kUsualReplyBytes);
  WriteMessage(reply, out);
  return std::string(out.view().value());
}

std::string JsonString(std::string_view text) {
  Builder out;
  // An empty view may have a null pointer, which simdjson would hand to memcpy.
  out.escape_and_append_with_quotes(text.empty() ? "" : text);
  return std::string(out.view().value());
}

}  // namespace tablecheck
