#include "core/readers/decoding.h"

#include <arrow/io/compressed.h>
#include <arrow/memory_pool.h>
#include <arrow/util/compression.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "absl/strings/str_cat.h"
#include "core/readers/byte_stream.h"

namespace tablecheck {
namespace {

class Transcoder {
 public:
  Transcoder(ByteSource bytes, iconv_t converter)
      : bytes_(std::move(bytes)), converter_(converter, iconv_close) {}

  absl::StatusOr<size_t> operator()(std::span<char> buffer) {
    while (output_.empty() && !at_end_) TC_RETURN_IF_ERROR(Convert());
    return MoveInto(buffer, output_);
  }

 private:
  absl::Status Convert() {
    constexpr size_t kStepBytes = 16 << 10;
    const size_t kept = input_.size();
    input_.resize(kept + kStepBytes);
    TC_ASSIGN_OR_RETURN(const size_t read, ReadFully(bytes_, std::span(input_).subspan(kept)));
    input_.resize(kept + read);
    at_end_ = read < kStepBytes;
    output_.resize(4 * kStepBytes + 64);
    char* in = input_.data();
    char* out = output_.data();
    size_t in_left = input_.size();
    size_t out_left = output_.size();
    const bool is_illegal =
        iconv(converter_.get(), &in, &in_left, &out, &out_left) == size_t(-1) && errno == EILSEQ;
    if (at_end_) iconv(converter_.get(), nullptr, nullptr, &out, &out_left);
    input_.erase(0, input_.size() - in_left);
    output_.resize(output_.size() - out_left);
    line_ += std::ranges::count(output_, '\n');
    if (!is_illegal && !(at_end_ && in_left > 0)) return absl::OkStatus();
    return Refusal(kMalformedTable, "", absl::StrCat("line ", line_, ": this is not text in that"),
                   {{"encoding"}});
  }

  ByteSource bytes_;
  std::shared_ptr<void> converter_;
  std::string input_;
  std::string output_;
  int64_t line_ = 1;
  bool at_end_ = false;
};

}  // namespace

absl::StatusOr<ByteSource> Gunzipped(ByteSource bytes) {
  std::string start(2, '\0');
  TC_ASSIGN_OR_RETURN(ByteSource whole, Peeked(std::move(bytes), start));
  if (start != "\x1f\x8b") return whole;
  TC_ASSIGN_FROM_ARROW(const std::shared_ptr<arrow::util::Codec> codec,
                       arrow::util::Codec::Create(arrow::Compression::GZIP));
  arrow::MemoryPool* pool = arrow::system_memory_pool();
  TC_ASSIGN_FROM_ARROW(const auto stream,
                       arrow::io::CompressedInputStream::Make(
                           codec.get(), ToInputStream(std::move(whole), pool), pool));
  return [codec, stream](std::span<char> buffer) -> absl::StatusOr<size_t> {
    return FromArrow(stream->Read(static_cast<int64_t>(buffer.size()), buffer.data()));
  };
}

absl::StatusOr<ByteSource> AsUtf8(ByteSource bytes, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return Refusal(kInvalidValue, "",
                   absl::StrCat(Quote(encoding),
                                " is not an encoding that iconv knows, such as "
                                "windows-1252, latin1 or utf-16"));
  }
  return Transcoder(std::move(bytes), converter);
}

}  // namespace tablecheck
