#include "core/readers/decoding.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/module.h"
#include "core/readers/arrow_module.h"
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

class QuoteDoubler {
 public:
  QuoteDoubler(ByteSource bytes, std::string delimiters)
      : bytes_(std::move(bytes)), separators_(std::move(delimiters) + "\r\n") {}

  absl::StatusOr<size_t> operator()(std::span<char> buffer) {
    while (output_.empty()) {
      std::string input(16 << 10, '\0');
      TC_ASSIGN_OR_RETURN(const size_t read, ReadFully(bytes_, input));
      if (read == 0) break;
      for (const char byte : std::string_view(input).substr(0, read)) Add(byte);
    }
    return MoveInto(buffer, output_);
  }

 private:
  enum class State : uint8_t { kMayOpen, kPlain, kQuoted, kEscaped };

  void Add(char byte) {
    if (state_ == State::kEscaped) {
      if (byte != '\\') output_ += byte == '"' ? '"' : '\\';
      state_ = State::kQuoted;
    } else if (state_ == State::kQuoted) {
      if (byte == '"') state_ = State::kMayOpen;
      if (byte == '\\') state_ = State::kEscaped;
    } else if (state_ == State::kMayOpen && byte == '"') {
      state_ = State::kQuoted;
    } else if (state_ == State::kPlain || !absl::StrContains("\xEF\xBB\xBF", byte)) {
      state_ = absl::StrContains(separators_, byte) ? State::kMayOpen : State::kPlain;
    }
    if (state_ != State::kEscaped) output_ += byte;
  }

  ByteSource bytes_;
  std::string separators_;
  std::string output_;
  State state_ = State::kMayOpen;
};

}  // namespace

ByteSource WithDoubledQuotes(ByteSource bytes, std::string delimiters) {
  return QuoteDoubler(std::move(bytes), std::move(delimiters));
}

absl::StatusOr<ByteSource> Decompressed(ByteSource bytes) {
  std::string start(4, '\0');
  TC_ASSIGN_OR_RETURN(ByteSource whole, Peeked(std::move(bytes), start));
  // The second is a frame to skip, with which parallel compressors start.
  const bool is_zstd = start == "\x28\xB5\x2F\xFD" || start == "\x50\x2A\x4D\x18";
  if (!is_zstd && !start.starts_with("\x1F\x8B")) return whole;
  TC_ASSIGN_OR_RETURN(const ArrowModule* const module, LoadModule<ArrowModule>());
  return module->decompress(std::move(whole), is_zstd);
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
