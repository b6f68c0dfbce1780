#include "core/wire/alike_fields.h"

#include <string>
#include <vector>

#include "utf8_validity.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;

std::vector<const pb::FieldDescriptor*> SetFieldsOf(const pb::Message& message) {
  std::vector<const pb::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

std::vector<std::string> TextsOf(const pb::Message& message, const pb::FieldDescriptor* field) {
  if (field->cpp_type() != pb::FieldDescriptor::CPPTYPE_STRING) return {};
  if (!field->is_repeated()) return {message.GetReflection()->GetString(message, field)};
  const auto texts = message.GetReflection()->GetRepeatedFieldRef<std::string>(message, field);
  return {texts.begin(), texts.end()};
}

}  // namespace

void CopyAlikeFields(const pb::Message& from, pb::Message& to) {
  using Field = pb::FieldDescriptor;
  const pb::Reflection& source = *from.GetReflection();
  const pb::Reflection& target = *to.GetReflection();
  for (const Field* field : SetFieldsOf(from)) {
    const Field* alike = to.GetDescriptor()->FindFieldByName(field->name());
    if (alike == nullptr || alike->type() != field->type() ||
        alike->enum_type() != field->enum_type() || field->message_type() != nullptr) {
      continue;
    }
    target.ClearField(&to, alike);
    for (const std::string& text : TextsOf(from, field)) {
      field->is_repeated() ? target.AddString(&to, alike, text)
                           : target.SetString(&to, alike, text);
    }
    if (field->is_repeated()) {
      for (int i = 0; field->enum_type() != nullptr && i < source.FieldSize(from, field); ++i) {
        target.AddEnumValue(&to, alike, source.GetRepeatedEnumValue(from, field, i));
      }
      continue;
    }
    if (field->cpp_type() == Field::CPPTYPE_BOOL) {
      target.SetBool(&to, alike, source.GetBool(from, field));
    }
    if (field->cpp_type() == Field::CPPTYPE_INT32) {
      target.SetInt32(&to, alike, source.GetInt32(from, field));
    }
    if (field->cpp_type() == Field::CPPTYPE_INT64) {
      target.SetInt64(&to, alike, source.GetInt64(from, field));
    }
    if (field->cpp_type() == Field::CPPTYPE_ENUM) {
      target.SetEnumValue(&to, alike, source.GetEnumValue(from, field));
    }
  }
}

absl::Status CheckIsUtf8(const pb::Message& message, const RequestPath& path) {
  for (const pb::FieldDescriptor* field : SetFieldsOf(message)) {
    for (const std::string& text : TextsOf(message, field)) {
      if (!utf8_range::IsStructurallyValid(text)) {
        return Refusal(kInvalidValue, path.ToPointer(), Quote(text) + " is not UTF-8");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
