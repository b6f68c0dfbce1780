#pragma once

#include <string>
#include <string_view>

namespace google::protobuf {
class Message;
}

namespace tablecheck {

// One line of JSON, by the rules of json_mapping.h. Protobuf's own printer cannot write nulls.
std::string ToJson(const google::protobuf::Message& reply);

// A JSON string literal. `text` must be UTF-8.
std::string JsonString(std::string_view text);

}  // namespace tablecheck
