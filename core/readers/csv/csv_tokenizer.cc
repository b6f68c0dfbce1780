#include "core/readers/csv/csv_tokenizer.h"

#include <emmintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/readers/odd_cells.h"
#include "core/readers/text_input.h"

namespace tablecheck {
namespace {

constexpr size_t kBlockBytes = 64;
constexpr int kMaxRun = 7;
constexpr size_t kNone = std::string_view::npos;

// One bit for each byte of a block, the first byte lowest.
using Mask = uint64_t;

class Block {
 public:
  explicit Block(const char* bytes) : bytes_(reinterpret_cast<const __m128i*>(bytes)) {}

  Mask Find(char byte) const {
    const __m128i wanted = _mm_set1_epi8(byte);
    const auto quarter = [&](int i) {
      const __m128i matches = _mm_cmpeq_epi8(_mm_loadu_si128(bytes_ + i), wanted);
      return Mask{static_cast<uint32_t>(_mm_movemask_epi8(matches))} << (16 * i);
    };
    return quarter(0) | quarter(1) | quarter(2) | quarter(3);
  }

 private:
  const __m128i* bytes_;
};

// Each bit becomes the parity of those up to and including it.
Mask PrefixXor(Mask bits) {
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

  Masks Next(Mask quotes, Mask separators) {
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
uint32_t* AppendStarts(Mask ends, size_t block_start, uint32_t* starts) {
  constexpr Mask kLastBit = Mask{1} << 63;
  const auto first = static_cast<uint32_t>(block_start + 1);
  uint32_t* const end = starts + std::popcount(ends);
  do {
#pragma GCC unroll 8
    for (int i = 0; i < kRun; ++i) {
      *starts++ = first + std::countr_zero(ends | kLastBit);
      ends &= ends - 1;
    }
  } while (ends != 0);
  return end;
}

size_t FindLastQuote(std::string_view text) {
  const void* found = text.empty() ? nullptr : memrchr(text.data(), '"', text.size());
  return found == nullptr ? kNone : static_cast<const char*>(found) - text.data();
}

// Quotes side by side.
struct QuoteRun {
  bool is_odd() const { return (end - start) % 2 == 1; }

  size_t start = 0;
  size_t end = 0;
};

std::optional<QuoteRun> FindLastQuoteRun(std::string_view text) {
  const size_t last = FindLastQuote(text);
  if (last == kNone) return std::nullopt;
  return QuoteRun{text.find_last_not_of('"', last) + 1, last + 1};
}

}  // namespace

// An odd run of quotes that does not follow a separator either closes a field or is plain text. So
// what follows it is outside quotes, whatever came before, and up to the next such run parity
// tells.
size_t WholeCsvRowsSize(std::string_view text, char delimiter) {
  text = text.substr(0, WholeLinesSize(text));
  while (!text.empty()) {
    bool is_inside = false;
    std::optional<QuoteRun> run = FindLastQuoteRun(text);
    for (; run; run = FindLastQuoteRun(text.substr(0, run->start))) {
      if (!run->is_odd()) continue;
      const char before = run->start == 0 ? delimiter : text[run->start - 1];
      if (before != delimiter && !IsLineEnd(before)) break;
      is_inside = !is_inside;
    }
    const QuoteRun known = run.value_or(QuoteRun());
    for (size_t size = text.size(); size > known.end; --size) {
      if (text[size - 1] == '"') is_inside = !is_inside;
      if (!is_inside && IsLineEnd(text[size - 1])) return size;
    }
    text = text.substr(0, known.start);
  }
  return 0;
}

void CsvTokenizer::Split(std::string_view text, size_t max_rows) {
  if (const size_t most = text.size() + 2 + kMaxRun; field_starts_.size() < most) {
    field_starts_ = Buffer<uint32_t>(most + most / 8);
    row_starts_ = Buffer<uint32_t>(most + most / 8);
  }
  text_ = text;
  unescaped_.release();
  stray_quote_.reset();
  has_inner_quotes_ = false;
  const bool has_quotes = has_quotes_ = takes_quotes_ && text.find('"') != kNone;
  const bool has_cr = has_cr_ = text.find('\r') != kNone;
  const char delimiter = delimiter_;

  field_starts_[0] = row_starts_[0] = 0;
  uint32_t* next_field = &field_starts_[1];
  uint32_t* next_row = &row_starts_[1];
  const uint32_t* const enough_rows = next_row + std::min(max_rows, text.size());
  Quoting quoting;
  std::array<char, kBlockBytes + 1> tail = {};
  for (size_t start = 0; start < text.size() && next_row < enough_rows; start += kBlockBytes) {
    const char* bytes = &text[start];
    Mask in_text = ~Mask{0};
    if (text.size() - start <= kBlockBytes) [[unlikely]] {
      in_text >>= kBlockBytes - text.copy(tail.data(), kBlockBytes, start);
      bytes = tail.data();
    }
    const Block block(bytes);
    const Mask delimiters = block.Find(delimiter) & in_text;
    Mask row_ends = block.Find('\n');
    const Mask crs = has_cr ? block.Find('\r') : 0;
    Mask outside = ~Mask{0};
    if (has_quotes) {
      const Mask quotes = block.Find('"');
      const Mask separators = delimiters | row_ends | crs;
      const auto [inside, after_closing] = quoting.Next(quotes, separators);
      outside = ~inside;
      if (const Mask inner = after_closing & ~separators & in_text; inner != 0) {
        has_inner_quotes_ = true;
        if (!stray_quote_) stray_quote_ = FindStrayQuote(start, inner & ~quotes);
      }
    }
    if (has_cr) row_ends |= crs & ~(row_ends >> 1 | Mask{bytes[kBlockBytes] == '\n'} << 63);
    next_field = AppendStarts<kMaxRun>((delimiters | row_ends) & outside, start, next_field);
    next_row = AppendStarts<3>(row_ends & outside, start, next_row);
  }
  field_count_ = next_field - &field_starts_[1];
  row_count_ = std::min<size_t>(next_row - &row_starts_[1], max_rows);
}

std::optional<size_t> CsvTokenizer::FindStrayQuote(size_t block_start,
                                                   uint64_t after_closing) const {
  for (; after_closing != 0; after_closing &= after_closing - 1) {
    const size_t end = block_start + std::countr_zero(after_closing);
    const size_t next = text_.find_first_not_of(' ', end);
    if (next == kNone || text_[next] == delimiter_ || IsLineEnd(text_[next])) continue;
    // The quotes between the opening and the closing one come in pairs.
    QuoteRun run = FindLastQuoteRun(text_.substr(0, end - 1)).value();
    while (!run.is_odd()) run = FindLastQuoteRun(text_.substr(0, run.start)).value();
    return run.start;
  }
  return std::nullopt;
}

std::string_view CsvTokenizer::Unquoted(std::string_view field) {
  field.remove_prefix(1);
  size_t quote = field.find('"');
  if (quote + 1 == field.size()) return field.substr(0, quote);
  char* const value = static_cast<char*>(unescaped_.allocate(field.size(), 1));
  size_t size = 0;
  for (; field.substr(quote + 1).starts_with('"'); quote = field.find('"')) {
    size += field.copy(value + size, quote + 1);
    field.remove_prefix(quote + 2);
  }
  size += field.copy(value + size, quote);
  size += field.copy(value + size, kNone, quote + 1);
  return {value, size};
}

std::string_view CsvTokenizer::Value(size_t field) {
  const std::string_view text = Between(field_starts_[field], field_starts_[field + 1]);
  return IsQuoted(field) ? Unquoted(text) : text;
}

CsvTokenizer::Seen CsvTokenizer::ReadColumn(std::span<const uint32_t> first_fields, size_t column,
                                            Cell* cells) {
  const char* const text = text_.data();
  const uint32_t* const starts = field_starts_.data() + column;
  const auto read = [&](auto value_between) {
    Seen seen;
    for (const size_t first : first_fields) {
      const std::string_view value = value_between(starts[first], starts[first + 1]);
      if (value.empty() && text[starts[first]] != '"') {
        *cells++ = Cell();
        seen.has_nulls = true;
        continue;
      }
      *cells++ = Cell::Text(value);
      if (value.empty() || MayBeOdd(value)) [[unlikely]] {
        seen.has_odd_cells = true;
      }
    }
    return seen;
  };
  if (!has_quotes_ && !has_cr_) {
    return read([&](size_t start, size_t next) {
      return std::string_view(text + start, next - start - 1);
    });
  }
  if (!has_quotes_) return read([&](size_t start, size_t next) { return Between(start, next); });
  if (!has_inner_quotes_) {
    return read([&](size_t start, size_t next) {
      const size_t quotes = text[start] == '"' ? 1 : 0;
      return std::string_view(text + start + quotes, Between(start, next).size() - 2 * quotes);
    });
  }
  return read([&](size_t start, size_t next) {
    return text[start] == '"' ? Unquoted(Between(start, next)) : Between(start, next);
  });
}

}  // namespace tablecheck
