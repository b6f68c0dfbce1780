#include "core/report/read/document.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/readers/csv/csv_tokenizer.h"
#include "core/readers/csv/header_search.h"
#include "core/readers/csv/other_formats.h"
#include "core/readers/text_input.h"
#include "core/sql/syntax/tokens.h"
#include "core/values/tidy_text.h"

namespace tablecheck::report {
namespace {

absl::Status TooManyPassages() {
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("a report may have at most ", kMaxPassages, " cells and paragraphs"));
}

class DocumentReader {
 public:
  DocumentReader(const TableFile& file, Notes& notes)
      : file_(file), notes_(notes), document_{file.name, file.format} {
    if (file.format == v1::TABLE_FORMAT_CSV && absl::EndsWithIgnoreCase(file.name, ".txt")) {
      document_.format = v1::TABLE_FORMAT_MARKDOWN;
    }
  }

  absl::StatusOr<Document> Read(const InputFiles& tables) && {
    if (!file_.has_lines() || !file_.open_bytes) {
      return Refusal(kInvalidValue, "", "a report is a workbook, CSV, Markdown or plain text");
    }
    TC_ASSIGN_OR_RETURN(ByteSource bytes, file_.open_bytes());
    if (document_.format == v1::TABLE_FORMAT_XLSX) {
      TC_RETURN_IF_ERROR(ReadWorkbook(bytes, tables));
    } else {
      Listing listing;
      Columns columns(listing);
      TC_ASSIGN_OR_RETURN(
          const std::string text,
          ReadWholeText(std::move(bytes), {columns, notes_, file_.options.text, Work::resources()},
                        kMaxTextBytes, "a report"));
      TC_RETURN_IF_ERROR(document_.is_text() ? ReadText(text) : ReadCsv(text));
    }
    if (document_.passages.size() > kMaxPassages) return TooManyPassages();
    TC_RETURN_IF_ERROR(SettleDecimalMark());
    for (Passage& cell : document_.passages) {
      if (cell.kind != Passage::Kind::kCell) continue;
      Work::PollSometimes();
      cell.number = ReadNumberCell(cell.text, document_.decimal_comma && !cell.shift);
      if (cell.is_error) cell.number = Mention{0, cell.text.size(), 0, cell.text.size()};
    }
    return std::move(document_);
  }

 private:
  void AddCell(Passage cell) {
    const size_t spaces = cell.text.find_first_not_of(' ');
    cell.indent += static_cast<int>(std::min<size_t>(spaces, 16));
    if (cell.offsets.empty()) cell.text = Tidied(cell.text);
    if (cell.text.empty()) return;
    cell.sheet = document_.sheets.size() - 1;
    document_.sheets.back().cells.push_back(document_.passages.size());
    document_.passages.push_back(std::move(cell));
  }

  bool IsTable(std::string_view sheet, const InputFiles& tables) const {
    return std::ranges::any_of(tables.tables, [&](const auto& table) {
      return std::ranges::any_of(table.second, [&](const TableFile& file) {
        const auto book = [](std::string_view name) {
          name = name.substr(0, name.rfind('#'));
          return name.substr(name.rfind('/') + 1);
        };
        return file.size == file_.size && book(file.name) == book(file_.name) &&
               NamesAreAlike(file.sheet, sheet);
      });
    });
  }

  absl::Status ReadWorkbook(const ByteSource& bytes, const InputFiles& tables) {
    Spool spool;
    size_t size = 0;
    TC_ASSIGN_OR_RETURN(
        const Extent extent, spool.Append([&](std::span<char> buffer) -> absl::StatusOr<size_t> {
          TC_ASSIGN_OR_RETURN(const size_t more, bytes(buffer));
          size += more;
          if (size <= kMaxWorkbookBytes) return more;
          return Refusal(
              kLimitExceeded, "",
              absl::StrCat("a report's workbook may have at most ", kMaxWorkbookBytes, " bytes"));
        }));
    const auto is_wanted = [&](std::string_view sheet) {
      return file_.sheet.empty() ? !IsTable(sheet, tables) : NamesAreAlike(sheet, file_.sheet);
    };
    TC_ASSIGN_OR_RETURN(
        std::vector<ShownSheet> sheets,
        ReadShownSheets(spool.descriptor(), extent, is_wanted, kMaxPassages, 8 * kMaxTextBytes));
    if (sheets.empty() && !file_.sheet.empty()) {
      return Refusal(kUnknownTable, "", "there is no sheet " + Quote(file_.sheet));
    }
    for (ShownSheet& sheet : sheets) {
      if (sheet.is_hidden) {
        notes_.Add(absl::StrCat("The hidden sheet ", Quote(sheet.name), " was not read."));
        continue;
      }
      document_.sheets.push_back({sheet.name, {}, std::move(sheet.merged)});
      for (ShownCell& cell : sheet.cells) AddCell({std::move(cell)});
    }
    return absl::OkStatus();
  }

  absl::Status ReadCsv(std::string_view text) {
    TC_RETURN_IF_ERROR(CheckIsNotAnotherFormat(text));
    const TextOptions& options = file_.options.text;
    const auto for_each_field = [&](CsvTokenizer& tokens, size_t max_rows, auto visit) {
      tokens.Split(text, max_rows);
      for (size_t row = 0, field = 0; row < tokens.row_count(); ++row) {
        for (size_t column = 0, width = tokens.Width(row, field); column < width; ++column) {
          visit(static_cast<int>(row + 1), static_cast<int>(column + 1), tokens.Value(field++));
        }
      }
    };
    // The delimiter is the one that leaves the most fields whole, as numbers or as words.
    std::pair<int64_t, char> best{INT64_MIN, ','};
    const std::string delimiters = PossibleDelimiters(options);
    for (const char delimiter : delimiters) {
      CsvTokenizer tokens(delimiter, options.quotes != Quotes::kNone);
      int64_t score = 0;
      for_each_field(tokens, kHeaderSearchLines, [&](int, int column, std::string_view field) {
        if (column > 1 && CouldBeNumber(field)) ++score;
        if (field.find_first_of(";\t|") != std::string_view::npos) --score;
      });
      if (score > best.first && (!tokens.stray_quote() || delimiter == delimiters[0])) {
        best = {score, delimiter};
      }
    }
    has_semicolons_ = best.second == ';';
    document_.sheets.emplace_back();
    CsvTokenizer tokens(best.second, options.quotes != Quotes::kNone);
    for_each_field(tokens, SIZE_MAX, [&](int row, int column, std::string_view field) {
      if (document_.passages.size() > kMaxPassages) return;
      AddCell({{.row = row, .column = column, .text = std::string(field)}});
    });
    const size_t end = tokens.stray_quote().value_or(tokens.RowStart(tokens.row_count()));
    if (end == text.size()) return absl::OkStatus();
    return Within(TextPiece{text}.Place(end),
                  Refusal(kMalformedTable, "",
                          "a quote is not closed where its field ends; mend it, or if quotes are "
                          "plain text, use",
                          {{"quotes", "none"}}));
  }

  absl::Status ReadText(const std::string& text) {
    document_.source = text;
    document_.line_starts = {0};
    uint32_t characters = 0;
    for (size_t at = 0; at <= text.size(); ++at) {
      document_.characters_before.push_back(characters);
      if ((text[at] & 0xC0) != 0x80) ++characters;
      if (IsLineEnd(text[at]) && text.compare(at, 2, "\r\n") != 0) {
        document_.line_starts.push_back(at + 1);
      }
    }
    TC_ASSIGN_OR_RETURN(std::vector<MarkdownPart> parts, ReadMarkdown(text));
    int header_line = 0;
    for (MarkdownPart& part : parts) {
      if (part.text.empty()) continue;
      const int line = document_.LineAndCharacterAt(part.offsets[0]).first;
      Passage passage{{.row = line, .column = part.column + 1, .text = std::move(part.text)},
                      part.kind};
      passage.offsets = std::move(part.offsets);
      passage.is_program = IsOneOf(
          part.language, "sql python py r sh bash shell js javascript ts typescript java go cpp");
      if (part.kind != Passage::Kind::kCell) {
        document_.passages.push_back(std::move(passage));
        continue;
      }
      if (std::exchange(last_table_, part.table) != part.table) {
        document_.sheets.emplace_back();
        header_line = line - (part.row > 0 ? part.row + 1 : 0);
      }
      passage.row = header_line + (part.row > 0 ? part.row + 1 : 0);
      AddCell(std::move(passage));
    }
    return absl::OkStatus();
  }

  absl::Status SettleDecimalMark() {
    document_.decimal_comma = file_.options.reading.spelling.numbers.decimal_comma;
    int64_t commas = 0;
    int64_t points = 0;
    const Passage* open = nullptr;
    for (const Passage& cell : document_.passages) {
      if (cell.kind != Passage::Kind::kCell || cell.shift || !CouldBeNumber(cell.text)) continue;
      const SignedText parts = SignedText::Split(cell.text);
      if (parts.HasTwoReadings() && open == nullptr) open = &cell;
      commas += Respell(parts.digits, {false, true}) ? 0 : 1;
      points += Respell(parts.digits, {true, true}) ? 0 : 1;
    }
    const bool is_given =
        document_.decimal_comma || file_.options.reading.spelling.numbers.thousands;
    if (is_given) return absl::OkStatus();
    document_.decimal_comma = commas > 0 && points == 0;
    if (open == nullptr || (commas == 0) != (points == 0) || (commas == 0 && !has_semicolons_)) {
      return absl::OkStatus();
    }
    return ForFile(
        "claimed",
        Refusal(
            kAmbiguousInput, "",
            absl::StrCat("row ", open->row, ": ", Quote(open->text),
                         " may have a decimal mark or a separator of thousands; say which with"),
            {{"decimal_comma"}, {"thousands"}}));
  }

  const TableFile& file_;
  Notes& notes_;
  Document document_;
  bool has_semicolons_ = false;
  int last_table_ = -1;
};

}  // namespace

absl::StatusOr<Document> Document::Read(const TableFile& file, const InputFiles& tables,
                                        Notes& notes) {
  absl::StatusOr<Document> document = DocumentReader(file, notes).Read(tables);
  TC_RETURN_IF_ERROR(file.Placed(document.status()));
  return document;
}

std::pair<int, int> Document::LineAndCharacterAt(size_t offset) const {
  offset = std::min(offset, source.size());
  const auto next = std::ranges::upper_bound(line_starts, offset);
  return {static_cast<int>(next - line_starts.begin()),
          static_cast<int>(characters_before[offset] - characters_before[next[-1]] + 1)};
}

}  // namespace tablecheck::report
