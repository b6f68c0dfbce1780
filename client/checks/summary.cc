#include "client/checks/summary.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/cli/advice.h"
#include "client/cli/terminal.h"
#include "core/base/error.h"
#include "core/wire/envelope.h"
#include "core/wire/json_writer.h"

namespace tablecheck::cli {
namespace {

using Outcome = CheckResult::Outcome;

std::string_view WordFor(Outcome outcome) {
  constexpr std::array kWords = {"held", "failed", "refused"};
  return kWords.at(static_cast<size_t>(outcome));
}

int64_t FiguresOf(const CheckResult& result) {
  return result.reply.ok() ? result.reply->cells_checked() : 0;
}

std::vector<std::string_view> LinesOf(std::string_view report) {
  if (report.empty()) return {};
  return absl::StrSplit(absl::StripSuffix(report, "\n"), '\n');
}

// A report has the terminal's colours. Users' own escape characters are already written out.
std::string PlainReport(const CheckResult& result) {
  std::string plain;
  for (std::string_view line : LinesOf(result.report)) {
    for (size_t start = 0; (start = line.find("\x1b[")) != std::string_view::npos;) {
      plain += Printable(line.substr(0, start));
      line.remove_prefix(std::min(line.find('m', start), line.size() - 1) + 1);
    }
    absl::StrAppend(&plain, Printable(line), "\n");
  }
  return plain;
}

// XML 1.0 has no way to write U+FFFE or U+FFFF.
std::string XmlText(std::string_view printable) {
  return absl::StrReplaceAll(printable, {{"&", "&amp;"},
                                         {"<", "&lt;"},
                                         {">", "&gt;"},
                                         {"\"", "&quot;"},
                                         {"\xEF\xBF\xBE", "\\ufffe"},
                                         {"\xEF\xBF\xBF", "\\uffff"}});
}

std::string JunitDetail(const CheckResult& result) {
  if (result.report.empty()) return "";
  const std::string report = XmlText(PlainReport(result));
  if (!result.reply.ok()) {
    return absl::StrFormat("      <error type=\"%s\" message=\"%s\">%s</error>\n",
                           CauseOf(result.reply.status()), absl::StripSuffix(report, "\n"), report);
  }
  if (result.reply->valid()) return absl::StrCat("      <system-out>", report, "</system-out>\n");
  return absl::StrFormat("      <failure type=\"wrong\" message=\"%s\">%s</failure>\n",
                         Counted(result.reply->discrepancy_count(), "discrepancy", "discrepancies"),
                         report);
}

std::string MarkdownText(std::string_view text) {
  std::string escaped;
  for (const char byte : Printable(text)) {
    if (absl::ascii_ispunct(byte)) escaped += '\\';
    escaped += byte;
  }
  return escaped;
}

// Only as many backticks as opened it can close it.
std::string CodeBlock(std::string_view lines) {
  size_t longest = 2;
  for (size_t run = 0; const char byte : lines) {
    run = byte == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  const std::string fence(longest + 1, '`');
  return absl::StrCat(fence, "text\n", lines, fence, "\n");
}

}  // namespace

CheckTotals CheckTotals::Of(std::span<const CheckResult> results) {
  CheckTotals totals{std::ranges::count(results, Outcome::kHeld, &CheckResult::outcome),
                     std::ranges::count(results, Outcome::kFailed, &CheckResult::outcome),
                     std::ranges::count(results, Outcome::kRefused, &CheckResult::outcome)};
  for (const CheckResult& result : results) totals.figures += FiguresOf(result);
  return totals;
}

std::string CheckTotals::InWords() const {
  return absl::StrCat(Counted(held + failed + refused, "check", "checks"), ": ",
                      Counted(held, "held", "held"), ", ", Counted(failed, "failed", "failed"),
                      ", ", Counted(refused, "refused", "refused"), ". ",
                      Counted(figures, "figure", "figures"), " checked.");
}

std::string ForTerminal(const CheckResult& result) {
  constexpr size_t kIndent = 9;
  const std::string_view word = WordFor(result.outcome());
  std::string text =
      absl::StrCat(Styled(result.outcome() == Outcome::kHeld ? Style::kGood : Style::kBad, word),
                   std::string(kIndent - word.size(), ' '), Printable(result.name), "\n");
  for (const std::string_view line : LinesOf(result.report)) {
    absl::StrAppend(&text, std::string(line.empty() ? 0 : kIndent, ' '), line, "\n");
  }
  return text;
}

std::string AsJunit(std::string_view file, std::span<const CheckResult> results) {
  const CheckTotals totals = CheckTotals::Of(results);
  const std::string suite = XmlText(Printable(file));
  double seconds = 0;
  std::string cases;
  for (const CheckResult& result : results) {
    seconds += result.seconds;
    absl::StrAppendFormat(
        &cases,
        "    <testcase name=\"%s\" classname=\"%s\" file=\"%s\" line=\"%d\" time=\"%.3f\">\n"
        "%s    </testcase>\n",
        XmlText(Printable(result.name)), suite, suite, result.line, result.seconds,
        JunitDetail(result));
  }
  const std::string counts =
      absl::StrFormat(R"( tests="%d" failures="%d" errors="%d" time="%.3f">)", results.size(),
                      totals.failed, totals.refused, seconds);
  return absl::StrCat(kJunitStart, counts, "\n  <testsuite name=\"", suite, "\"", counts, "\n",
                      cases, "    <system-out>", totals.InWords(),
                      "</system-out>\n  </testsuite>\n</testsuites>\n");
}

std::string AsMarkdown(std::string_view file, std::span<const CheckResult> results) {
  std::string text =
      absl::StrCat(kMarkdownStart, MarkdownText(file), "\n\n", CheckTotals::Of(results).InWords(),
                   "\n\n| Check | Outcome | Figures |\n| --- | --- | ---: |\n");
  std::string reports;
  for (const CheckResult& result : results) {
    const std::string name = MarkdownText(result.name);
    const std::string_view word = WordFor(result.outcome());
    const std::string_view stress = result.outcome() == Outcome::kHeld ? "" : "**";
    absl::StrAppend(&text, "| ", name, " | ", stress, word, stress, " | ", FiguresOf(result),
                    " |\n");
    if (result.report.empty()) continue;
    absl::StrAppend(&reports, "\n### ", name, ": ", word, "\n\n", CodeBlock(PlainReport(result)));
  }
  return text + reports;
}

std::string AsJson(std::string_view file, std::span<const CheckResult> results) {
  const auto write = [](std::string* out, const CheckResult& result) {
    absl::StrAppendFormat(out, R"({"name":%s,"line":%d,"outcome":"%s",%s})",
                          JsonString(result.name), result.line, WordFor(result.outcome()),
                          result.account      ? R"("reply":)" + ToJson(*result.account)
                          : result.reply.ok() ? R"("reply":)" + ToJson(*result.reply)
                                              : R"("error":)" + ErrorJson(result.reply.status()));
  };
  const CheckTotals totals = CheckTotals::Of(results);
  return absl::StrFormat(R"({"file":%s,"checks":[%s],"totals":{"checks":%d,"held":%d,"failed":%d,)"
                         R"("refused":%d,"cells_checked":%d}})"
                         "\n",
                         JsonString(Printable(file)), absl::StrJoin(results, ",", write),
                         results.size(), totals.held, totals.failed, totals.refused,
                         totals.figures);
}

}  // namespace tablecheck::cli
