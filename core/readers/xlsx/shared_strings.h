// The texts that a workbook's cells refer to by number.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/base/spool.h"
#include "core/readers/xlsx/xml_part.h"

namespace tablecheck {

// It parses only as far as it is asked. The first few MiB stay in memory, and the rest go to a
// temporary file.
class SharedStrings final : XmlPart {
 public:
  explicit SharedStrings(ByteSource bytes) : XmlPart(std::move(bytes)) {}

  // It lasts until the next call.
  absl::StatusOr<std::string_view> Get(size_t index);

 private:
  static constexpr size_t kBlockStrings = 32;

  // Strings that each end in a NUL, which XML cannot hold.
  struct Block {
    size_t number = SIZE_MAX;
    std::string text;
  };

  absl::Status Start(std::string_view name, XmlAttributes attributes) override;
  absl::Status End(std::string_view name) override;
  absl::StatusOr<std::string_view> BlockAt(size_t number);

  RichText rich_text_;
  std::string current_;
  size_t count_ = 0;
  std::string open_block_;
  std::vector<std::string> held_;  // The first blocks.
  size_t held_bytes_ = 0;
  Spool spool_;
  std::vector<Extent> spooled_;  // The later ones.
  std::array<Block, 16> recent_;
};

}  // namespace tablecheck
