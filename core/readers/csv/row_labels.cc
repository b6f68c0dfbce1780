#include "core/readers/csv/row_labels.h"

#include <emmintrin.h>

#include <bit>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/csv/first_lines.h"
#include "core/values/spellings.h"

namespace tablecheck {

RowLabel LabelOf(CsvTokenizer& tokens, size_t first_field, size_t width) {
  RowLabel label = RowLabel::kEmpty;
  bool has_others = false;  // Dates and dashes, which are no labels either.
  for (size_t field = first_field; field < first_field + width; ++field) {
    const std::string_view text = absl::StripAsciiWhitespace(tokens.Value(field));
    if (text.empty()) {
      if (label == RowLabel::kEmpty && tokens.IsQuoted(field)) label = RowLabel::kData;
    } else if (ScanShortDecimal(text) || CouldBeNumber(text) ||
               SignedText::Split(text).digits == "0") {
      label = RowLabel::kNumbers;
    } else if (text == "-" || IsValueLike(text)) {
      has_others = true;
    } else {
      // A total needs a second column to stand in.
      return width > 1 && StartsAsTotal(text) ? RowLabel::kTotal : RowLabel::kData;
    }
  }
  return has_others ? RowLabel::kData : label;
}

size_t FindTotalWord(std::string_view text, size_t from) {
  const auto is_at = [&](size_t at) {
    return absl::StartsWithIgnoreCase(text.substr(at), "total");
  };
  const auto matches = [&](size_t at, char letter) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + at));
    return _mm_cmpeq_epi8(_mm_or_si128(bytes, _mm_set1_epi8(' ')), _mm_set1_epi8(letter));
  };
  // "t..al" is rare enough.
  const auto candidates = [&](size_t at) {
    return _mm_and_si128(_mm_and_si128(matches(at, 't'), matches(at + 3, 'a')),
                         matches(at + 4, 'l'));
  };
  // The C library finds one byte several times faster, and many tables have no such letter.
  if (from == 0 && !absl::StrContains(text, 'l') && !absl::StrContains(text, 'L')) {
    return text.size();
  }
  for (; from + 36 <= text.size(); from += 32) {
    if (_mm_movemask_epi8(_mm_or_si128(candidates(from), candidates(from + 16))) == 0) continue;
    for (size_t at = from; at < from + 32; ++at) {
      if ((text[at] | ' ') == 't' && is_at(at)) return at;
    }
  }
  while (from < text.size() && !is_at(from)) ++from;
  return from;
}

void RowLabels::Merge(const RowLabels& other) {
  row_count += other.row_count;
  total_count += other.total_count;
  empty_count += other.empty_count;
  if (other.last && (!last || other.last->piece_line > last->piece_line)) last = other.last;
  if (other.stated) stated = other.stated;
}

absl::Status RowLabels::Settle(size_t width, const ReadContext& context) const {
  if (stated && (stated->rows < row_count || stated->rows > row_count + empty_count)) {
    return Within(stated->place,
                  Refusal(kMalformedTable, "",
                          absl::StrCat("the footer counts ", stated->rows, " rows, but there are ",
                                       row_count, "; if none is lost, drop it with"),
                          {{"footer_lines", absl::StrCat(context.text.footer_lines + 1)}}));
  }
  const std::optional<bool> skip_totals = context.text.skip_total_rows;
  const bool ends_in_total = last && last->is_total;
  if (ends_in_total && !skip_totals.has_value()) {
    return Within(
        last->place,
        Refusal(kAmbiguousInput, "",
                "the last row is labelled as a total, which would count everything twice; say",
                {{"total_row", "skip"}, {"total_row", "keep"}}));
  }
  Notes& notes = context.notes;
  const bool has_inner_totals = total_count > (ends_in_total ? 1 : 0);
  if (skip_totals == true && has_inner_totals) {
    notes.Add("Rows labelled as totals were left out, though some are not last and could be data.",
              kTotalRow);
  } else if (skip_totals == true && ends_in_total) {
    notes.Add("The last row is labelled as a total, and was left out.");
  } else if (has_inner_totals && !(context.text.is_claim && skip_totals == false)) {
    notes.Add("Rows labelled as totals were read like any other; `total_row` can skip them.",
              kTotalRow);
  }
  if (last && last->lacks_label && row_count > 1 && skip_totals != false &&
      !context.text.is_claim) {
    notes.Add(
        "The last row has only numbers, like a total with no label, and was read like any other; "
        "`footer_lines` can drop it.",
        kTotalRow);
  }
  if (empty_count > 0 && !(stated && stated->rows == row_count)) {
    notes.Add(width == 1 ? "Empty lines in a one-column file were skipped; they could be nulls."
                         : "Rows with every field empty were skipped; they could be nulls.",
              kEmptyRows);
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
