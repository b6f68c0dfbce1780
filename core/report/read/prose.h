// A text in which patterns are sought, and the parts of it that are already taken.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "re2/re2.h"

namespace tablecheck::report {

// Each space in the pattern stands for any.
std::string Spaced(std::string_view pattern);

class Prose {
 public:
  using Span = std::pair<size_t, size_t>;

  explicit Prose(std::string_view text) : text_(text), is_masked_(text.size()) {}

  std::string_view text() const { return text_; }
  Span SpanOf(std::string_view part) const;
  std::string_view Between(size_t begin, size_t end) const;
  // With a plain space for each line's end or space of another kind.
  std::string WordsIn(Span span) const;

  void ForEach(const RE2& pattern, absl::FunctionRef<void(Span)> visit) const;
  // The size of what `pattern`, which ends in $, matches before that place.
  size_t SizeBefore(size_t at, const RE2& pattern, size_t limit = 0) const;
  size_t SizeAfter(size_t at, const RE2& pattern) const;

  void Mask(Span span);
  bool IsMasked(size_t at) const { return is_masked_[at]; }

 private:
  std::string_view text_;
  std::vector<bool> is_masked_;
};

}  // namespace tablecheck::report
