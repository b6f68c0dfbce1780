// Reads a Markdown table as CSV, so that one reader holds the rules of layout.
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/readers/byte_stream.h"
#include "core/readers/markdown/markdown.h"
#include "core/readers/text_input.h"
#include "re2/re2.h"

namespace tablecheck {

OpenedReader OpenMarkdown(ByteSource bytes, const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(const std::string source,
                      ReadWholeText(std::move(bytes), context, kMaxMarkdownBytes, "Markdown"));
  TC_ASSIGN_OR_RETURN(const std::vector<MarkdownPart> parts, ReadMarkdown(source));
  std::string csv;
  int header_line = 0;
  for (const MarkdownPart& part : parts) {
    if (part.kind != MarkdownPart::Kind::kCell) continue;
    if (part.table > 0) {
      return Refusal(kAmbiguousInput, "",
                     "it has several tables; keep one, or check all of it as a report");
    }
    // Each row keeps the number of its line.
    if (header_line == 0 && !part.offsets.empty()) {
      header_line = 1 + static_cast<int>(CountLineEnds({source.data(), part.offsets[0]}));
      csv.insert(0, header_line - 1, '\n');
    }
    if (part.column == 0 && part.row > 0) csv += part.row == 1 ? "\n\n" : "\n";
    if (part.column > 0) csv += ',';
    if (part.text.empty()) continue;
    absl::StrAppend(&csv, "\"", absl::StrReplaceAll(part.text, {{"\"", "\"\""}}), "\"");
  }
  if (header_line == 0) return Refusal(kMalformedTable, "", "this Markdown has no table");
  TextOptions options = context.text;
  options.encoding.clear();
  options.delimiter = ',';
  options.quotes = Quotes::kDouble;
  options.header_line = header_line;
  options.shares_header_line = false;
  options.unit_lines = 1 + options.unit_lines.value_or(0);
  const auto text = std::make_shared<std::string>(csv + "\n");
  return OpenCsv([text, rest = BytesOf(*text)](std::span<char> buffer) { return rest(buffer); },
                 options, context);
}

OpenedReader OpenMarkdownOrCsv(ByteSource bytes, const ReadContext& context) {
  std::string start(4 << 10, '\0');
  TC_ASSIGN_OR_RETURN(bytes, Peeked(std::move(bytes), start));
  // With neither outer bars nor spaces or colons, it is what sqlcmd draws under its header.
  static const RE2 table(R"((?:[^\r\n]*\|[^\r\n]*\r?\n *(?:\| *:?-+|:?-+(?::| )+\||:-+\|)|)"
                         R"([^\r\n]* \| [^\r\n]*\r?\n-+\|)[-:| ]*\r?\n)",
                         RE2::Latin1);
  std::string_view lines = start;
  const bool is_markdown = !context.text.delimiter && RE2::Consume(&lines, table);
  return is_markdown ? OpenMarkdown(std::move(bytes), context) : OpenCsv(std::move(bytes), context);
}

}  // namespace tablecheck
