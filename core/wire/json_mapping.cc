#include "core/wire/json_mapping.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "google/api/field_behavior.pb.h"
#include "google/protobuf/struct.pb.h"

namespace tablecheck {

google::api::HttpBody& MutableJsonBody(google::protobuf::Message& request_or_reply) {
  const auto* field = request_or_reply.GetDescriptor()->FindFieldByName(kJsonField);
  return google::protobuf::DownCastMessage<google::api::HttpBody>(
      *request_or_reply.GetReflection()->MutableMessage(&request_or_reply, field));
}

bool IsTable(const google::protobuf::FieldDescriptor& field) {
  return field.is_repeated() && field.message_type() == google::protobuf::Struct::descriptor();
}

bool MayBeOmitted(const google::protobuf::FieldDescriptor& field) {
  const auto& behaviors = field.options().GetRepeatedExtension(google::api::field_behavior);
  return field.name() == kJsonField || std::ranges::count(behaviors, google::api::OPTIONAL) > 0;
}

std::string EnumWord(const google::protobuf::EnumValueDescriptor& value) {
  const size_t prefix_size = value.type()->value(0)->name().rfind("UNSPECIFIED");
  return absl::AsciiStrToLower(value.name().substr(prefix_size));
}

std::string ExpectedWords(const google::protobuf::EnumDescriptor& type) {
  std::string words = "expected one of";
  for (int i = 1; i < type.value_count(); ++i) {
    absl::StrAppend(&words, i == 1 ? " \"" : ", \"", EnumWord(*type.value(i)), "\"");
  }
  return words;
}

}  // namespace tablecheck
