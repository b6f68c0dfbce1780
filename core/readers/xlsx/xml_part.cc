#include "core/readers/xlsx/xml_part.h"

#include <expat.h>

#include <cstdlib>
#include <new>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/byte_stream.h"
#include "core/readers/xlsx/archive.h"

namespace tablecheck {
namespace {

// Small, since each cell in it may stand for a long shared string.
constexpr int kXmlStepBytes = 8 << 10;
constexpr int kMaxXmlDepth = 64;
constexpr int64_t kMaxTagBytes = 1 << 20;
// Excel's own limit is 32,767 characters.
constexpr size_t kMaxCellBytes = 128 << 10;
// Expat keeps each distinct name that it meets, and a workbook has few.
constexpr size_t kMaxNameBytes = 256 << 10;

std::string_view LocalName(std::string_view name) { return name.substr(name.rfind(':') + 1); }

}  // namespace

std::string_view XmlAttributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (LocalName(*pair) == name && !std::string_view(*pair).starts_with("xmlns")) return pair[1];
  }
  return "";
}

// No exception may pass through Expat.
template <typename Handle>
void XmlPart::OnEvent(void* self, Handle handle) {
  XmlPart& part = *static_cast<XmlPart*>(self);
  part.unreported_bytes_ = 0;
  if (!part.fault_.ok()) return;
  part.fault_ = Work::Contain([&] { return handle(part); });
  if (!part.fault_.ok()) XML_StopParser(part.parser_, XML_FALSE);
}

XmlPart::XmlPart(ByteSource bytes) : bytes_(std::move(bytes)), parser_(XML_ParserCreate(nullptr)) {
  if (parser_ == nullptr) throw std::bad_alloc();
  XML_SetUserData(parser_, this);
  XML_SetStartElementHandler(parser_, [](void* self, const char* name, const char** attributes) {
    OnEvent(self, [&](XmlPart& part) {
      if (++part.depth_ > kMaxXmlDepth) return BrokenWorkbook("its XML nests too deeply");
      part.CountName(name);
      for (const char** pair = attributes; *pair != nullptr; pair += 2) part.CountName(*pair);
      if (part.name_bytes_ > kMaxNameBytes) return BrokenWorkbook("its XML has too many names");
      if (part.skipped_depth_ == 0 && LocalName(name) == "Choice") {
        part.skipped_depth_ = part.depth_;
      }
      return part.skipped_depth_ > 0 ? absl::OkStatus()
                                     : part.Start(LocalName(name), XmlAttributes(attributes));
    });
  });
  XML_SetEndElementHandler(parser_, [](void* self, const char* name) {
    OnEvent(self, [&](XmlPart& part) {
      const bool is_skipped = part.skipped_depth_ > 0;
      if (part.skipped_depth_ == part.depth_--) part.skipped_depth_ = 0;
      return is_skipped ? absl::OkStatus() : part.End(LocalName(name));
    });
  });
  XML_SetCharacterDataHandler(parser_, [](void* self, const char* text, int size) {
    OnEvent(self, [&](XmlPart& part) {
      if (part.text_ == nullptr || part.text_->append(text, size).size() <= kMaxCellBytes) {
        return absl::OkStatus();
      }
      return Refusal(kLimitExceeded, "",
                     absl::StrCat("a cell may have at most ", kMaxCellBytes, " bytes"));
    });
  });
  XML_SetStartDoctypeDeclHandler(
      parser_, [](void* self, const char*, const char*, const char*, int) {
        OnEvent(self, [](XmlPart&) { return BrokenWorkbook("its XML has a DOCTYPE"); });
      });
}

void XmlPart::CountName(std::string_view name) {
  // There are too few short ones to matter, and cells have no others.
  if (name.size() > 2 && name != "row" && !names_.contains(name)) {
    name_bytes_ += names_.emplace(name).first->size();
  }
}

XmlPart::~XmlPart() { XML_ParserFree(parser_); }

absl::Status XmlPart::ParseSome() {
  TC_RETURN_IF_ERROR(fault_);
  TC_RETURN_IF_ERROR(Work::Check());
  char* const buffer = static_cast<char*>(XML_GetBuffer(parser_, kXmlStepBytes));
  if (buffer == nullptr) return AllocationFailed();
  TC_ASSIGN_OR_RETURN(const size_t size, ReadFully(bytes_, {buffer, kXmlStepBytes}));
  is_over_ = size == 0;
  unreported_bytes_ += kXmlStepBytes;
  const XML_Status parsed = XML_ParseBuffer(parser_, static_cast<int>(size), is_over_ ? 1 : 0);
  if (fault_.ok() && parsed != XML_STATUS_OK) {
    fault_ =
        BrokenWorkbook(absl::StrCat("in its XML, ", XML_ErrorString(XML_GetErrorCode(parser_))));
  }
  if (fault_.ok() && unreported_bytes_ > kMaxTagBytes) fault_ = BrokenWorkbook("a tag is too long");
  return fault_;
}

absl::Status XmlPart::ParseAll() {
  while (!is_over_) TC_RETURN_IF_ERROR(ParseSome());
  return absl::OkStatus();
}

std::string* RichText::Start(std::string_view name, std::string& text) {
  is_phonetic_ |= name == "rPh";
  return name == "t" && !is_phonetic_ ? &text : nullptr;
}

std::string* RichText::End(std::string_view name) {
  is_phonetic_ &= name != "rPh";
  return nullptr;
}

}  // namespace tablecheck
