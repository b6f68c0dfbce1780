// The rules that tie a message to its JSON form. Reading, writing and measuring all follow them.
#pragma once

#include <string>
#include <string_view>

#include "google/api/httpbody.pb.h"
#include "google/protobuf/descriptor.h"

namespace tablecheck {

// The field of a request or reply that carries the whole of it as JSON text.
inline constexpr std::string_view kJsonField = "json";

google::api::HttpBody& MutableJsonBody(google::protobuf::Message& request_or_reply);

// Whether the field holds rows, which reach a check through Tables.
bool IsTable(const google::protobuf::FieldDescriptor& field);

// Whether an unset field is left out of JSON. Any other field is always there, if only as null.
bool MayBeOmitted(const google::protobuf::FieldDescriptor& field);

// AGGREGATE_FUNCTION_SUM is "sum".
std::string EnumWord(const google::protobuf::EnumValueDescriptor& value);

// "expected one of ...", listing the words of `type`.
std::string ExpectedWords(const google::protobuf::EnumDescriptor& type);

}  // namespace tablecheck
