#include "core/readers/csv/blocks.h"

#include <algorithm>
#include <array>
#include <bit>

#include "absl/strings/match.h"
#include "core/base/simd.h"
#include "core/readers/text_input.h"

#define HWY_TARGET_INCLUDE "core/readers/csv/blocks.cc"
#include <hwy/foreach_target.h>
// It must come second.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tablecheck::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kBlockBytes = 64;
using BlockLanes = hn::CappedTag<uint8_t, kBlockBytes>;

// One bit for each byte of a block, the first byte lowest.
using Mask = uint64_t;

// Of the bytes that are `wanted` once they have the bits of `forced` too.
HWY_INLINE Mask FindInBlock(const char* block, char wanted, uint8_t forced = 0) {
  const BlockLanes lanes;
  Mask found = 0;
  for (size_t at = 0; at < kBlockBytes; at += hn::Lanes(lanes)) {
    const auto bytes = hn::Or(hn::LoadU(lanes, reinterpret_cast<const uint8_t*>(block + at)),
                              hn::Set(lanes, forced));
    found |= hn::BitsFromMask(lanes, hn::Eq(bytes, hn::Set(lanes, static_cast<uint8_t>(wanted))))
             << at;
  }
  return found;
}

// Each bit becomes the parity of those up to and including it.
HWY_INLINE Mask PrefixXor(Mask bits) {
  bits ^= bits << 1;
  bits ^= bits << 2;
  bits ^= bits << 4;
  bits ^= bits << 8;
  bits ^= bits << 16;
  return bits ^ (bits << 32);
}

// Follows the quoting from one block to the next.
class Quoting {
 public:
  struct Masks {
    Mask inside;         // From each opening quote to just before its closing one.
    Mask after_closing;  // The first of a doubled quote counts as closing.
  };

  HWY_INLINE Masks Next(Mask quotes, Mask separators) {
    const Mask after_separator = separators << 1 | ended_in_separator_;
    while (true) {
      const Mask inside = PrefixXor(quotes) ^ ended_inside_;
      const Mask closing = quotes & ~inside;
      const Mask after_closing = closing << 1 | ended_in_closing_;
      const Mask plain = quotes & inside & ~after_separator & ~after_closing;
      if (plain == 0) {
        ended_inside_ = -(inside >> 63);
        ended_in_closing_ = closing >> 63;
        ended_in_separator_ = separators >> 63;
        return {inside, after_closing};
      }
      // Only the first is sure to be plain text, since the parity after it was wrong.
      quotes ^= plain & -plain;
    }
  }

 private:
  Mask ended_inside_ = 0;  // All bits or none.
  Mask ended_in_closing_ = 0;
  Mask ended_in_separator_ = 1;
};

// Appends the offset after each bit. Working in runs spares most of the branches that cannot be
// predicted, and leaves junk in up to kRun places past the new end.
template <int kRun>
HWY_INLINE uint32_t* AppendStarts(Mask ends, size_t block_start, uint32_t* starts) {
  const auto first = static_cast<uint32_t>(block_start + 1);
  uint32_t* const end = starts + std::popcount(ends);
  do {
#pragma GCC unroll 8
    for (int i = 0; i < kRun; ++i) {
      *starts++ = first + std::countr_zero(ends);
      ends &= ends - 1;
    }
  } while (ends != 0);
  return end;
}

std::optional<size_t> FindAfterStrayQuote(const CsvSplit::Task& task, size_t block_start,
                                          Mask after_closing) {
  for (; after_closing != 0; after_closing &= after_closing - 1) {
    const size_t end = block_start + std::countr_zero(after_closing);
    const size_t next = task.text.find_first_not_of(' ', end);
    if (next != std::string_view::npos && task.text[next] != task.delimiter &&
        !IsLineEnd(task.text[next])) {
      return end;
    }
  }
  return std::nullopt;
}

CsvSplit SplitBlocks(const CsvSplit::Task& task) {
  const std::string_view text = task.text;
  const char delimiter = task.delimiter;
  const bool has_quotes = task.takes_quotes && absl::StrContains(text, '"');
  const bool has_cr = absl::StrContains(text, '\r');
  CsvSplit split{.has_cr = has_cr, .has_quotes = has_quotes};
  task.field_starts[0] = task.row_starts[0] = 0;
  uint32_t* next_field = task.field_starts + 1;
  uint32_t* next_row = task.row_starts + 1;
  const uint32_t* const enough_rows = next_row + std::min(task.max_rows, text.size());
  Quoting quoting;
  std::array<char, kBlockBytes + 1> tail = {};
  for (size_t start = 0; start < text.size() && next_row < enough_rows; start += kBlockBytes) {
    const char* block = &text[start];
    Mask in_text = ~Mask{0};
    if (text.size() - start <= kBlockBytes) [[unlikely]] {
      in_text >>= kBlockBytes - text.copy(tail.data(), kBlockBytes, start);
      block = tail.data();
    }
    const Mask delimiters = FindInBlock(block, delimiter) & in_text;
    Mask row_ends = FindInBlock(block, '\n');
    const Mask crs = has_cr ? FindInBlock(block, '\r') : 0;
    Mask outside = ~Mask{0};
    if (has_quotes) {
      const Mask quotes = FindInBlock(block, '"');
      const Mask separators = delimiters | row_ends | crs;
      const auto [inside, after_closing] = quoting.Next(quotes, separators);
      outside = ~inside;
      if (const Mask inner = after_closing & ~separators & in_text; inner != 0) {
        split.has_inner_quotes = true;
        if (!split.after_stray_quote) {
          split.after_stray_quote = FindAfterStrayQuote(task, start, inner & ~quotes);
        }
      }
    }
    if (has_cr) row_ends |= crs & ~(row_ends >> 1 | Mask{block[kBlockBytes] == '\n'} << 63);
    next_field = AppendStarts<7>((delimiters | row_ends) & outside, start, next_field);
    next_row = AppendStarts<3>(row_ends & outside, start, next_row);
  }
  split.field_count = next_field - task.field_starts - 1;
  split.row_count = std::min<size_t>(next_row - task.row_starts - 1, task.max_rows);
  return split;
}

size_t FindTotalInBlocks(std::string_view text, size_t from) {
  const auto is_at = [&](size_t at) {
    return absl::StartsWithIgnoreCase(text.substr(at), "total");
  };
  for (; from + kBlockBytes + 4 <= text.size(); from += kBlockBytes) {
    const char* const block = &text[from];
    // "t..al" is rare enough.
    Mask starts = FindInBlock(block + 4, 'l', ' ');
    if (starts != 0) starts &= FindInBlock(block, 't', ' ') & FindInBlock(block + 3, 'a', ' ');
    for (; starts != 0; starts &= starts - 1) {
      if (is_at(from + std::countr_zero(starts))) return from + std::countr_zero(starts);
    }
  }
  while (from < text.size() && !is_at(from)) ++from;
  return from;
}

}  // namespace tablecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tablecheck {

HWY_EXPORT(SplitBlocks);
HWY_EXPORT(FindTotalInBlocks);

CsvSplit SplitCsv(const CsvSplit::Task& task) { return HWY_DYNAMIC_DISPATCH(SplitBlocks)(task); }

size_t FindTotalWord(std::string_view text, size_t from) {
  return HWY_DYNAMIC_DISPATCH(FindTotalInBlocks)(text, from);
}

}  // namespace tablecheck
#endif
