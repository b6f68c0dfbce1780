#include "core/tables/column_cells.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/readers/odd_cells.h"
#include "core/values/tidy_text.h"

namespace tablecheck {
namespace {

void KeepLeast(std::optional<std::string>& least, std::string_view text) {
  constexpr size_t kMaxBytes = 256;
  text = text.substr(0, kMaxBytes);
  if (!least || text < *least) least = text;
}

bool IsAmong(std::span<const std::string> tokens, std::string_view text) {
  return std::ranges::find(tokens, text) != tokens.end();
}

}  // namespace

void OddCells::Merge(const OddCells& other) {
  has_bare_blanks |= other.has_bare_blanks;
  has_quoted_blanks |= other.has_quoted_blanks;
  has_both_blanks |= other.has_both_blanks;
  has_dashes |= other.has_dashes;
  for (const auto member : {&OddCells::mark, &OddCells::null_word, &OddCells::untidy}) {
    if (const std::optional<std::string>& text = other.*member) KeepLeast(this->*member, *text);
  }
}

void OddCells::EndFile() {
  has_both_blanks |= has_bare_blanks && has_quoted_blanks;
  has_bare_blanks = has_quoted_blanks = false;
}

Cell ColumnCells::ReadOdd(const Cell& cell, const TableFile& file, OddCells& seen,
                          TextStore& store) const {
  const Reading& reading = file.options.reading;
  const std::string_view text = cell.text();
  const std::string_view bare = absl::StripAsciiWhitespace(text);
  if (IsAmong(reading.null_tokens, text)) return {};
  if (file.has_lines() && IsAmong(reading.null_tokens, bare)) return {};
  if (file.has_lines() && !kept_marks.contains(bare)) {
    const bool is_named_value = IsAmong(reading.no_null_tokens, bare);
    if (bare == "-") {
      seen.has_dashes |= !is_named_value;
      if (holds_numbers && (is_named_value || reading.readings.Takes(Doubt::kDashes))) {
        return Cell::Text("0");
      }
    }
    if (!is_named_value && (bare == "-" || IsMissingMark(bare))) {
      KeepLeast(seen.mark, bare);
      if (IsNullWord(bare)) KeepLeast(seen.null_word, bare);
      if (holds_values || (IsNullWord(bare) && reading.readings.Takes(Doubt::kNullWords))) {
        return {};
      }
    }
  }
  if (IsTidy(text)) return cell;
  if (file.has_lines() && !reading.has_tidy_text &&
      (survey.type() == Type::kText || Classify(bare) >= CellClass::kCode)) {
    KeepLeast(seen.untidy, text);
  }
  if (!reading.tidies_text()) return cell;
  const std::string_view tidy = store.emplace_back(Tidied(text));
  return tidy.empty() && file.has_lines() && !keeps_empty_text ? Cell() : Cell::Text(tidy);
}

Vector ColumnCells::Read(const Vector& cells, const TableFile& file, OddCells& seen) const {
  if (!HasCells(cells.type) || (!file.has_lines() && !file.options.reading.tidies_text())) {
    return cells;
  }
  const Vector flat = cells.Flat();
  const Buffer<Cell>& written = flat.Get<Cell>();
  Buffer<Cell> read(written.size());
  const auto owner =
      std::make_shared<std::pair<TextStore, std::shared_ptr<const void>>>(TextStore(), flat.owner);
  for (size_t row = 0; row < read.size(); ++row) {
    const Cell& cell = read[row] = written[row];
    if (cell.kind() != Cell::Kind::kText) continue;
    if (cell.text().empty()) {
      seen.has_quoted_blanks |= file.has_lines();
      if (file.has_lines() && !keeps_empty_text) read[row] = {};
    } else if (MayBeOdd(cell.text()) || (!holds_values && MayBeUnnormalized(cell.text()))) {
      read[row] = ReadOdd(written[row], file, seen, owner->first);
    }
  }
  Vector result = Vector::OfCells(cells.type, read);
  result.owner = owner->first.empty() ? flat.owner : owner;
  return result;
}

// PostgreSQL writes "" for empty text and nothing for null. Others quote every field, or none. In a
// file of one column, quotes are what keeps a null from being an empty line.
bool ColumnCells::TellsEmptyText(bool has_peers) const {
  return has_peers && odd.has_both_blanks && HasCells(survey.type());
}

bool ColumnCells::HasOnlyValues() const {
  const Type type = survey.WithoutMarks().type();
  return !stands_for_text && (type == Type::kNumber || IsTemporal(type));
}

void ColumnCells::SettleRules(bool has_peers, const Readings& readings) {
  holds_values = HasOnlyValues();
  holds_numbers = holds_values && survey.WithoutMarks().type() == Type::kNumber;
  if (odd.mark && (holds_values || readings.Takes(Doubt::kNullWords))) {
    survey = survey.WithoutMarks();
  }
  keeps_empty_text = TellsEmptyText(has_peers);
}

void ColumnCells::KeepAsText(std::string_view cell) {
  if (!LooksLikeNull(cell) || !kept_marks.emplace(cell).second) return;
  if (odd.null_word == cell) odd.null_word.reset();
  if (cell == "-") odd.has_dashes = false;
  if (odd.mark != cell) return;
  odd.mark.reset();
  const Cell mark = Cell::Text(cell);
  survey.Add({&mark, 1});
}

bool ColumnCells::needs_survey() const {
  return (odd.mark || odd.has_both_blanks) && !survey.WithoutMarks().is_surely_text();
}

bool ColumnCells::Verify(bool has_peers) {
  const bool were_marks_right = !odd.mark || holds_values == HasOnlyValues();
  if (!were_marks_right) {
    holds_values = !holds_values;
    holds_numbers = holds_values && survey.WithoutMarks().type() == Type::kNumber;
    if (holds_values) survey = survey.WithoutMarks();
    is_whole = false;
  }
  const bool tells_empty_text = TellsEmptyText(has_peers);
  return std::exchange(keeps_empty_text, tells_empty_text) == tells_empty_text && were_marks_right;
}

void ColumnCells::Report(std::string_view column, bool is_claim, const Reading& reading,
                         Notes& notes) const {
  const std::string place =
      absl::StrCat(is_claim ? "in the claim's column " : "in column ", Quote(column), ", ");
  const auto raise = [&](Doubt kind, std::string_view cell, std::string_view doubt) {
    notes.Raise({kind, absl::StrCat(place, Quote(cell), doubt), Quote(cell),
                 /*can_stand_alone=*/kind != Doubt::kDashes, is_claim});
  };

  if (holds_numbers && odd.has_dashes) raise(Doubt::kDashes, "-", " may stand for null or for 0");
  if (holds_values && odd.mark && !(odd.mark == "-" && reading.readings.Takes(Doubt::kDashes))) {
    notes.Add(absl::StrCat("In column ", Quote(column), ", cells like ", Quote(*odd.mark),
                           " were read as null."));
  }
  if (!holds_values && odd.null_word) {
    raise(Doubt::kNullWords, *odd.null_word, " may stand for null");
  }
  if (odd.untidy) {
    raise(Doubt::kUntidyText, *odd.untidy,
          " has outer spaces, a no-break space or an unusual Unicode form");
  }
}

}  // namespace tablecheck
