// One YAML document as a tree whose scalars are their text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/error.h"

namespace tablecheck::cli {

struct YamlNode {
  enum class Kind : uint8_t { kNothing, kScalar, kList, kMap };

  Kind kind = Kind::kNothing;
  int line = 1;
  std::string text;
  std::vector<const YamlNode*> keys;   // Scalars that all differ, one for each item of a map.
  std::vector<const YamlNode*> items;  // An alias is the node that it names.
};

struct YamlDocument {
  static constexpr size_t kMaxBytes = 4 << 20;

  static absl::StatusOr<YamlDocument> Parse(std::string_view file, std::string_view text);

  YamlDocument() = default;
  YamlDocument(YamlDocument&&) = default;
  YamlDocument& operator=(YamlDocument&&) = default;

  std::deque<YamlNode> nodes;  // The root is the first.
};

// A refusal whose detail starts with FILE:LINE.
absl::Status RefusalAtLine(RefusalCause cause, std::string_view file, int line,
                           std::string_view detail);

}  // namespace tablecheck::cli
