#include "core/readers/csv/csv_tokenizer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/readers/odd_cells.h"
#include "core/readers/text_input.h"

namespace tablecheck {
namespace {

constexpr size_t kNone = std::string_view::npos;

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
  if (const size_t most = text.size() + CsvSplit::kSpareStarts; field_starts_.size() < most) {
    field_starts_ = Buffer<uint32_t>(most + most / 8);
    row_starts_ = Buffer<uint32_t>(most + most / 8);
  }
  text_ = text;
  unescaped_.release();
  stray_quote_.reset();
  split_ = SplitCsv(
      {text, delimiter_, takes_quotes_, max_rows, field_starts_.data(), row_starts_.data()});
  if (!split_.after_stray_quote) return;
  // The quotes between the opening and the closing one come in pairs.
  QuoteRun run = FindLastQuoteRun(text.substr(0, *split_.after_stray_quote - 1)).value();
  while (!run.is_odd()) run = FindLastQuoteRun(text.substr(0, run.start)).value();
  stray_quote_ = run.start;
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
  if (!split_.has_quotes && !split_.has_cr) {
    return read([&](size_t start, size_t next) {
      return std::string_view(text + start, next - start - 1);
    });
  }
  if (!split_.has_quotes) {
    return read([&](size_t start, size_t next) { return Between(start, next); });
  }
  if (!split_.has_inner_quotes) {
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
