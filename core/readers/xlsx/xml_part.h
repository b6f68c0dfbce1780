// One XML part of a workbook, parsed by Expat a little at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "core/readers/table_reader.h"

struct XML_ParserStruct;

namespace tablecheck {

// Names have no prefix.
class XmlAttributes {
 public:
  explicit XmlAttributes(const char** pairs) : pairs_(pairs) {}
  // Empty if there is none.
  std::string_view operator[](std::string_view name) const;

 private:
  const char** pairs_;
};

// A subclass gets the part's events, and may refuse one.
class XmlPart {
 public:
  explicit XmlPart(ByteSource bytes);
  XmlPart(const XmlPart&) = delete;
  XmlPart& operator=(const XmlPart&) = delete;
  virtual ~XmlPart();

  bool is_over() const { return is_over_; }
  absl::Status ParseSome();
  absl::Status ParseAll();

 protected:
  virtual absl::Status Start(std::string_view name, XmlAttributes attributes) = 0;
  virtual absl::Status End(std::string_view /*name*/) { return absl::OkStatus(); }

  // Text goes to the end of this while it is set.
  std::string* text_ = nullptr;

 private:
  template <typename Handle>
  static void OnEvent(void* self, Handle handle);
  void CountName(std::string_view name);

  ByteSource bytes_;
  XML_ParserStruct* parser_;
  absl::Status fault_;
  bool is_over_ = false;
  int depth_ = 0;
  // That of an mc:Choice which is being passed over for its mc:Fallback, or else 0.
  int skipped_depth_ = 0;
  absl::flat_hash_set<std::string> names_;
  size_t name_bytes_ = 0;
  int64_t unreported_bytes_ = 0;
};

// The text of a shared or an inline string, whose runs each have a `t`.
class RichText {
 public:
  // Both say where text goes from here on.
  std::string* Start(std::string_view name, std::string& text);
  std::string* End(std::string_view name);

 private:
  bool is_phonetic_ = false;
};

}  // namespace tablecheck
