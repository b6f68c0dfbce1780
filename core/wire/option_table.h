// The options of a check. Flags, the keys of a check file, MCP's arguments and the JSON Schemas all
// come from this table and from the fields of these names in the messages.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "google/protobuf/message.h"

namespace tablecheck {

struct OptionSpec {
  enum class Group : uint8_t { kMeaning, kCloseness, kReply, kReading, kLayout };

  bool is_for_reading() const { return group >= Group::kReading; }

  std::string flag() const;

  std::string_view field;
  Group group = Group::kReading;
  std::string_view argument;  // What a flag's help calls its value.
  std::string_view help;
  std::string_view more;  // What a schema says besides.
  // Of a number, or of a list's size.
  std::optional<std::pair<int, int>> range;
  std::string_view own_flag;  // If the field's name does not give it.
};

std::span<const OptionSpec> AllOptions();
const OptionSpec* FindOption(std::string_view field);

// Refuses a number or a list that is outside its range. `path` is the message's.
absl::Status CheckOptionRanges(const google::protobuf::Message& message, const RequestPath& path);

// Such as "half_up" for ROUNDING_HALF_UP. The first value, X_UNSPECIFIED, has no word.
std::vector<std::string> WordsOf(const google::protobuf::EnumDescriptor& type, char separator);

}  // namespace tablecheck
