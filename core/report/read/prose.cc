#include "core/report/read/prose.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "core/base/work.h"

namespace tablecheck::report {
namespace {

constexpr size_t kContextBytes = 48;
constexpr std::string_view kSpace = R"([\s\x{A0}\x{202F}])";

}  // namespace

std::string Spaced(std::string_view pattern) {
  return absl::StrReplaceAll(pattern, {{" ", kSpace}});
}

Prose::Span Prose::SpanOf(std::string_view part) const {
  const size_t begin = part.data() - text_.data();
  return {begin, begin + part.size()};
}

void Prose::ForEach(const RE2& pattern, absl::FunctionRef<void(Span)> visit) const {
  std::string_view part;
  for (size_t at = 0; pattern.Match(text_, at, text_.size(), RE2::UNANCHORED, &part, 1);) {
    Work::PollSometimes();
    at = SpanOf(part).second;
    visit(SpanOf(part));
  }
}

size_t Prose::SizeBefore(size_t at, const RE2& pattern, size_t limit) const {
  std::string_view part;
  const size_t start = std::min(at, std::max(limit, at - std::min(at, kContextBytes)));
  return pattern.Match(text_.substr(0, at), start, at, RE2::UNANCHORED, &part, 1) ? part.size() : 0;
}

size_t Prose::SizeAfter(size_t at, const RE2& pattern) const {
  std::string_view part;
  const size_t end = std::min(text_.size(), at + kContextBytes);
  return pattern.Match(text_, at, end, RE2::ANCHOR_START, &part, 1) ? part.size() : 0;
}

std::string_view Prose::Between(size_t begin, size_t end) const {
  return text_.substr(begin, end - begin);
}

std::string Prose::WordsIn(Span span) const {
  static const RE2 space(kSpace);
  std::string words(Between(span.first, span.second));
  RE2::GlobalReplace(&words, space, " ");
  return words;
}

void Prose::Mask(Span span) {
  for (size_t at = span.first; at < span.second; ++at) is_masked_[at] = true;
}

}  // namespace tablecheck::report
