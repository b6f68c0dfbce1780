// The account of a report's figures, for a person.
#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/advice.h"
#include "client/cli/report.h"
#include "client/cli/terminal.h"
#include "core/report/reply.h"

namespace tablecheck::cli {
namespace {

constexpr size_t kMaxPlaceWidth = 24;
constexpr size_t kMaxWordsOfBlock = 400;

std::string OnOneLine(const std::string& text) {
  return Printable(
      absl::StrJoin(absl::StrSplit(text, absl::ByAsciiWhitespace(), absl::SkipEmpty()), " "));
}

}  // namespace

std::string Report(const v1::CheckReportResponse& reply) {
  std::multimap<int, std::string> mistakes;  // By their blocks.
  std::string rest;
  for (const report::Remark& remark : report::RemarksOn(reply)) {
    const v1::ReportFigure& figure = reply.figures(remark.figures[0]);
    const std::string words = OnOneLine(NoteWithFlags(remark.words));
    if (figure.status() == report::kWrong) {
      mistakes.emplace(figure.block(),
                       absl::StrCat("  ", Styled(Style::kBad, "wrong"), "  ", words, "\n"));
    } else {
      absl::StrAppend(
          &rest,
          Styled(Style::kHint, figure.status() == report::kUnchecked ? "unchecked" : "consistent"),
          "  ", words, "\n");
    }
  }
  size_t width = 0;
  for (const v1::ReportBlock& block : reply.blocks()) {
    width = std::max(width, std::min(CountCodePoints(block.place()), kMaxPlaceWidth));
  }
  std::string text;
  for (int i = 0; i < reply.blocks_size(); ++i) {
    const v1::ReportBlock& block = reply.blocks(i);
    absl::StrAppend(&text, Styled(Style::kStrong, Printable(block.place())),
                    std::string(width + 2 - std::min(width, CountCodePoints(block.place())), ' '),
                    Shorten(OnOneLine(block.words()), kMaxWordsOfBlock), "\n");
    if (block.has_refusal()) {
      absl::StrAppend(&text, "  ", Styled(Style::kBad, "refused"), "  ",
                      OnOneLine(NoteWithFlags(block.refusal())), "\n");
    }
    for (auto [each, end] = mistakes.equal_range(i); each != end; ++each) text += each->second;
  }
  absl::StrAppend(&text, text.empty() ? "" : "\n", rest);
  for (const std::string& note : reply.notes()) {
    absl::StrAppend(&text, Styled(Style::kHint, "Note:"), " ", Printable(NoteWithFlags(note)),
                    "\n");
  }
  const Style style =
      reply.valid() ? Style::kGood : (reply.counts().wrong() > 0 ? Style::kBad : Style::kHint);
  return absl::StrCat(text, Styled(style, report::CountsInWords(reply) + "."), "\n");
}

}  // namespace tablecheck::cli
