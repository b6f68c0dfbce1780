#include "core/base/simd.h"
#include "core/readers/text_input.h"

#define HWY_TARGET_INCLUDE "core/readers/line_ends.cc"
#include <hwy/foreach_target.h>
// It must come second.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tablecheck::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

int64_t CountEndsOfLines(std::string_view text) {
  const hn::ScalableTag<uint8_t> lanes;
  const auto* const bytes = reinterpret_cast<const uint8_t*>(text.data());
  const auto feed = hn::Set(lanes, '\n');
  size_t count = 0;
  size_t at = 0;
  for (; at + hn::Lanes(lanes) < text.size(); at += hn::Lanes(lanes)) {
    const auto own = hn::LoadU(lanes, bytes + at);
    const auto is_lone_return = hn::AndNot(hn::Eq(hn::LoadU(lanes, bytes + at + 1), feed),
                                           hn::Eq(own, hn::Set(lanes, '\r')));
    count += hn::CountTrue(lanes, hn::Or(hn::Eq(own, feed), is_lone_return));
  }
  for (; at < text.size(); ++at) {
    if (IsLineEnd(text[at]) && !text.substr(at).starts_with("\r\n")) ++count;
  }
  return static_cast<int64_t>(count);
}

}  // namespace tablecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tablecheck {

HWY_EXPORT(CountEndsOfLines);

int64_t CountLineEnds(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(CountEndsOfLines)(text);
}

}  // namespace tablecheck
#endif
