#include "core/report/page/page.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/report/reply.h"
#include "core/wire/json_mapping.h"

namespace tablecheck::report {
namespace {

// A sheet whose cells are far apart would otherwise be mostly blanks.
constexpr size_t kMaxShownColumns = 256;

std::string_view PagePart(std::string_view name) {
  const std::map<std::string_view, std::string_view> parts = {
#include "core/report/page_parts.inc"
  };
  return parts.at(name);
}

std::string Html(std::string_view text) {
  std::string html;
  for (bool is_first = true; const std::string_view line : absl::StrSplit(text, '\n')) {
    const std::string plain = Printable(absl::StrReplaceAll(line, {{"\t", " "}, {"\r", ""}}));
    absl::StrAppend(&html, std::exchange(is_first, false) ? "" : "\n",
                    absl::StrReplaceAll(
                        plain, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}));
  }
  return html;
}

std::string WordOf(Status status) {
  return EnumWord(*v1::ReportFigure::Status_descriptor()->FindValueByNumber(status));
}

class PageWriter {
 public:
  PageWriter(const Report& report, std::span<const FigureId> listed,
             const v1::CheckReportResponse& reply)
      : report_(report), document_(report.document), reply_(reply) {
    for (int i = 0; const FigureId id : listed) numbers_[id] = i++;
    for (const Block& block : report.blocks) {
      headings_.insert(block.headings.begin(), block.headings.end());
    }
  }

  std::string Write() && {
    const std::string name = Html(
        document_.name.empty() ? "Report" : document_.name.substr(document_.name.rfind('/') + 1));
    Add(R"(<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">)"
        R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
        R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; )"
        R"(script-src 'unsafe-inline'"><title>)",
        name, "</title><style>", PagePart("style"), "</style></head><body>");
    WriteHeader(name);
    Add("<main>");
    WriteRemarks();
    WritePassages();
    WriteBlocks();
    Add(R"(</main><aside id="detail" aria-live="polite"><p class="hint">Choose a figure to see its query, its )"
        R"(exact value and its cause. The arrow keys move between figures, and N goes to the next that is wrong )"
        R"(or unchecked.</p></aside><script>)",
        PagePart("script"), "</script></body></html>\n");
    return std::move(out_);
  }

 private:
  template <typename... Parts>
  void Add(const Parts&... parts) {
    absl::StrAppend(&out_, parts...);
  }

  void WriteHeader(std::string_view name) {
    const v1::CheckReportResponse::Counts& counts = reply_.counts();
    const std::string_view verdict =
        counts.wrong() > 0 ? "wrong" : (reply_.valid() ? "traced" : "unchecked");
    Add("<header><h1>", name, R"(</h1><p id="verdict" class=")", verdict, "\">",
        Html(CountsInWords(reply_)), R"(</p><ul class="key">)");
    for (const auto& [status, count, meaning] :
         {std::tuple(kHolds, counts.holds(), "a check gives it"),
          std::tuple(kTraced, counts.traced(), "a query that was found gives it"),
          std::tuple(kConsistent, counts.consistent(), "agrees with other figures"),
          std::tuple(kWrong, counts.wrong(), "↳ if it was carried from another"),
          std::tuple(kUnchecked, counts.unchecked(), "nothing is known")}) {
      if (count > 0) {
        Add(R"(<li><span class="mark )", WordOf(status), "\">", WordOf(status), "</span> ", meaning,
            "</li>");
      }
    }
    Add("</ul></header>");
  }

  void WriteRemarks() {
    const std::vector<Remark> remarks = RemarksOn(reply_);
    if (remarks.empty()) return;
    Add(R"(<section><h2>To look at</h2><ul class="remarks">)");
    for (const Remark& remark : remarks) {
      const std::string status = WordOf(reply_.figures(remark.figures[0]).status());
      Add(R"(<li><button type="button" class="mark )", status, R"(" data-to="f)", remark.figures[0],
          "\">", status, "</button><span>", Html(remark.words), "</span></li>");
    }
    Add("</ul></section>");
  }

  void WriteFigure(int number) {
    const v1::ReportFigure& figure = reply_.figures(number);
    const std::string status = WordOf(figure.status());
    Add(R"(<button type="button" id="f)", number, R"(" class="figure mark )", status,
        figure.has_carried_from() ? " carried" : "", R"(" aria-label=")", Html(figure.text()), ", ",
        status, "\"");
    for (const auto& [name, text] : std::initializer_list<std::pair<std::string_view, std::string>>{
             {"status", status},
             {"place", figure.place()},
             {"computed", figure.computed()},
             {"expected", figure.expected()},
             {"reason", figure.reason()},
             {"from", figure.carried_from()},
             {"block", figure.has_block() ? absl::StrCat("b", figure.block()) : ""}}) {
      if (!text.empty()) Add(" data-", name, "=\"", Html(text), "\"");
    }
    Add(">", Html(figure.text()), "</button>");
  }

  void WriteText(size_t index) {
    const std::string_view text = document_.passages[index].text;
    size_t at = 0;
    for (const FigureId id : report_.figures_in[index]) {
      const Figure& figure = report_.figures[id];
      const auto number = numbers_.find(id);
      if (number == numbers_.end()) continue;
      if (figure.begin > at) Add(Html(text.substr(at, figure.begin - at)));
      WriteFigure(number->second);
      at = std::max(at, figure.end);
    }
    Add(Html(text.substr(at)));
  }

  void WritePassages() {
    Add(R"(<section class="report">)");
    for (size_t i = 0; i < document_.passages.size(); ++i) {
      Work::PollSometimes();
      const Passage& passage = document_.passages[i];
      if (passage.kind == Passage::Kind::kCell) {
        if (document_.sheets[passage.sheet].cells[0] == i) {
          WriteSheet(document_.sheets[passage.sheet]);
        }
        continue;
      }
      constexpr std::array kTags = {"p", "h2", "p class=\"item\"", "pre"};
      const std::string_view tag = kTags.at(static_cast<size_t>(passage.kind));
      Add("<", tag, ">");
      WriteText(i);
      Add("</", tag.substr(0, tag.find(' ')), ">");
    }
    Add("</section>");
  }

  // Those that have cells, and one blank for each gap.
  std::vector<int> ShownColumnsOf(const Sheet& sheet) const {
    std::set<int> columns;
    for (const size_t index : sheet.cells) columns.insert(document_.passages[index].column);
    for (const int column : std::set(columns)) {
      if (column < *columns.rbegin()) columns.insert(column + 1);
    }
    return {columns.begin(), columns.end()};
  }

  void WriteSheet(const Sheet& sheet) {
    if (!sheet.name.empty()) Add("<h2>", Html(sheet.name), "</h2>");
    const std::vector<int> columns = ShownColumnsOf(sheet);
    const bool has_rulers = !document_.is_text();
    Add(R"(<div class="sheet"><table>)");
    if (has_rulers && columns.size() <= kMaxShownColumns) {
      Add(R"(<tr class="ruler"><th></th>)");
      for (const int column : columns) {
        Add("<th>", absl::StripSuffix(CellName("", 1, column), "1"), "</th>");
      }
      Add("</tr>");
    }
    std::map<std::pair<int, int>, int> merged_ends;
    for (const CellRange& range : sheet.merged) {
      merged_ends[{range.first_row, range.first_column}] = range.last_column;
    }
    const auto place_of = [&](int column) {
      return std::ranges::lower_bound(columns, column) - columns.begin();
    };
    for (size_t i = 0; i < sheet.cells.size();) {
      const int row = document_.passages[sheet.cells[i]].row;
      if (has_rulers && i > 0 && row > document_.passages[sheet.cells[i - 1]].row + 1) {
        Add(R"(<tr class="gap"><th></th></tr>)");
      }
      Add("<tr>", has_rulers ? absl::StrCat(R"(<th class="ruler">)", row, "</th>") : "");
      const auto is_in_row = [&](size_t at) {
        return at < sheet.cells.size() && document_.passages[sheet.cells[at]].row == row;
      };
      for (ptrdiff_t filled = 0; is_in_row(i); ++i) {
        const Passage& cell = document_.passages[sheet.cells[i]];
        const ptrdiff_t start = place_of(cell.column);
        if (start > filled) Add(R"(<td class="blank" colspan=")", start - filled, "\"></td>");
        const auto merged = merged_ends.find({row, cell.column});
        // Text runs on over the blanks beside it, as it does in a spreadsheet.
        const ptrdiff_t room = is_in_row(i + 1)
                                   ? place_of(document_.passages[sheet.cells[i + 1]].column)
                                   : std::ssize(columns);
        const bool is_heading = headings_.contains(sheet.cells[i]);
        filled = cell.number || is_heading ? start + 1 : room;
        if (merged != merged_ends.end()) filled = std::min(room, place_of(merged->second + 1));
        Add("<td colspan=\"", filled - start, "\" class=\"", cell.number ? "number" : "words",
            is_heading ? " heading" : "", "\">");
        WriteText(sheet.cells[i]);
        Add("</td>");
      }
      Add("</tr>");
    }
    Add("</table></div>");
  }

  void WriteBlocks() {
    if (reply_.blocks().empty() && reply_.notes().empty()) return;
    Add("<section><h2>What the figures are</h2>");
    for (int i = 0; const v1::ReportBlock& block : reply_.blocks()) {
      Add(R"(<div class="block" id="b)", i++, "\"><p><b>", Html(block.place()), "</b> ",
          block.words() == block.sql() ? "" : Html(block.words()), "</p>");
      if (block.has_refusal()) {
        Add(R"(<p class="refusal">Refused: )", Html(block.refusal()), "</p>");
      }
      if (block.has_sql()) Add("<pre>", Html(block.sql()), "</pre>");
      Add("</div>");
    }
    for (const std::string& note : reply_.notes()) Add(R"(<p class="hint">)", Html(note), "</p>");
    Add("</section>");
  }

  const Report& report_;
  const Document& document_;
  const v1::CheckReportResponse& reply_;
  std::map<FigureId, int> numbers_;  // In the reply.
  std::set<size_t> headings_;
  std::string out_;
};

}  // namespace

std::string PageOf(const Report& report, std::span<const FigureId> listed,
                   const v1::CheckReportResponse& reply) {
  return PageWriter(report, listed, reply).Write();
}

}  // namespace tablecheck::report
