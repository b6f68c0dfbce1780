#include "server/calls/body.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"

namespace tablecheck::server {
namespace {

constexpr size_t kInflateStepBytes = 64 << 10;

// Hands `sink` the plain bytes in pieces, until it gives false. Members that follow each other are
// one text, as RFC 1952 has it.
absl::Status Inflate(std::string_view bytes, Body::Interruption interruption,
                     absl::FunctionRef<bool(std::string_view)> sink) {
  constexpr int kEitherHeader = 32;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kEitherHeader) != Z_OK) return AllocationFailed();
  const absl::Cleanup end = [&stream] { inflateEnd(&stream); };
  const auto piece = std::make_unique_for_overwrite<char[]>(kInflateStepBytes);
  while (true) {
    TC_RETURN_IF_ERROR(interruption());
    const size_t offered = std::min(bytes.size(), kInflateStepBytes);
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(piece.get());
    stream.avail_out = kInflateStepBytes;
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) return AllocationFailed();
    if (result == Z_BUF_ERROR) {
      return Refusal(kMalformedRequest, "", "the compressed request is cut short");
    }
    if (result != Z_OK && result != Z_STREAM_END) {
      return Refusal(kMalformedRequest, "",
                     absl::StrCat("the compressed request is corrupt: ",
                                  stream.msg != nullptr ? stream.msg : "it needs a dictionary"));
    }
    bytes.remove_prefix(offered - stream.avail_in);
    if (!sink({piece.get(), kInflateStepBytes - stream.avail_out})) return absl::OkStatus();
    if (result != Z_STREAM_END) continue;
    if (bytes.empty()) return absl::OkStatus();
    inflateReset(&stream);
  }
}

}  // namespace

std::string_view BestEncodingFor(const Tool& tool) { return tool.takes_sql ? "gzip" : "identity"; }

absl::StatusOr<bool> IsGzipped(const Tool& tool, std::string_view encoding) {
  bool is_gzipped = false;
  for (const std::string_view part : absl::StrSplit(encoding, ',', absl::SkipWhitespace())) {
    const std::string_view name = absl::StripAsciiWhitespace(part);
    if (absl::EqualsIgnoreCase(name, "identity")) continue;
    if (is_gzipped || !absl::EqualsIgnoreCase(name, BestEncodingFor(tool))) {
      return Refusal(kUnsupportedEncoding, "",
                     absl::StrCat("send the body with no Content-Encoding",
                                  tool.takes_sql ? ", or with gzip" : ""));
    }
    is_gzipped = true;
  }
  return is_gzipped;
}

// As tags, these would be of a wire type that does not exist, and of a number in field 15.
Body Body::OfMessage(std::string_view bytes) {
  const bool is_compressed = bytes.starts_with("\x1F\x8B") || bytes.starts_with("\x78\x9C");
  return {.bytes = bytes, .is_compressed = is_compressed, .is_message = true};
}

size_t Body::ClaimedSize() const {
  constexpr size_t kSizeBytes = 4;
  if (!is_compressed || bytes.size() < kSizeBytes) return bytes.size();
  size_t size = 0;
  for (size_t i = 1; i <= kSizeBytes; ++i) {
    size = size << 8 | static_cast<uint8_t>(bytes[bytes.size() - i]);
  }
  return std::max(size, bytes.size());
}

absl::StatusOr<size_t> Body::Measure(size_t max_bytes, Interruption interruption) const {
  if (!is_compressed || bytes.size() > max_bytes) return bytes.size();
  size_t size = 0;
  TC_RETURN_IF_ERROR(Inflate(bytes, interruption, [&](std::string_view piece) {
    size += piece.size();
    return size <= max_bytes;
  }));
  return size;
}

absl::StatusOr<std::string_view> Body::Plain(size_t size, std::string& storage,
                                             Interruption interruption) const {
  if (!is_compressed) return bytes;
  storage.reserve(size);
  TC_RETURN_IF_ERROR(Inflate(bytes, interruption, [&](std::string_view piece) {
    storage += piece;
    return true;
  }));
  return storage;
}

}  // namespace tablecheck::server
