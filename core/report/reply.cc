#include "core/report/reply.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/values/rounding.h"

namespace tablecheck::report {
namespace {

constexpr size_t kMaxNamedPlaces = 8;

void WriteFigure(const Account& account, FigureId id, bool has_tables, v1::ReportFigure& out) {
  const Report& report = account.report;
  const Finding& finding = account.findings[id];
  const Passage& passage = report.PassageOf(id);
  if (report.document.format == v1::TABLE_FORMAT_XLSX) {
    out.set_sheet(report.document.sheets[passage.sheet].name);
  }
  const auto [row, column] = report.RowAndColumnOf(id);
  out.set_row(row);
  out.set_column(column);
  out.set_text(report.TextOf(id));
  out.set_status(finding.status);
  out.set_place(report.PlaceOf(id));
  if (finding.block) out.set_block(*finding.block);
  if (finding.right) out.set_computed(ToDecimalText(*finding.right));
  if (finding.right && finding.status == kWrong) {
    out.set_expected(report.figures[id].Rewrite(passage.text, *finding.right));
  }
  for (const std::string& cause : finding.causes) out.add_likely_causes(cause);
  if (finding.carried_from != kNoFigure) out.set_carried_from(report.PlaceOf(finding.carried_from));
  if (finding.passes() || (finding.status == kConsistent && !has_tables)) return;
  if (!finding.reason.empty()) {
    out.set_reason(Printable(finding.reason));
  } else if (finding.status != kWrong) {
    const std::string_view reason = has_tables ? "no check claims it" : "no total bears it out";
    out.set_reason(report.figures[id].number.value ? reason : "it is no number");
  }
}

// In the order of their first figures. It gives the new position of each.
std::vector<int> WriteBlocks(const Account& account, std::span<const FigureId> listed,
                             v1::CheckReportResponse& reply) {
  std::vector<std::vector<FigureId>> figures(account.blocks.size());
  std::vector<int> order;
  for (const FigureId id : listed) {
    const std::optional<int> block = account.findings[id].block;
    if (!block) continue;
    if (figures[*block].empty()) order.push_back(*block);
    figures[*block].push_back(id);
  }
  for (int block = 0; block < std::ssize(figures); ++block) {
    if (figures[block].empty() && account.blocks[block].has_check()) order.push_back(block);
  }
  std::vector<int> numbers(figures.size());
  for (const int block : order) {
    numbers[block] = reply.blocks_size();
    v1::ReportBlock& out = *reply.add_blocks() = account.blocks[block];
    if (!figures[block].empty()) out.set_place(account.report.PlaceOf(figures[block]));
  }
  return numbers;
}

std::string PlacesOf(const v1::CheckReportResponse& reply, std::span<const int> figures,
                     bool with_text) {
  std::vector<std::string> places;
  for (const int index : figures.first(std::min(figures.size(), kMaxNamedPlaces))) {
    const v1::ReportFigure& figure = reply.figures(index);
    places.push_back(with_text ? absl::StrCat(figure.text(), " at ", figure.place())
                               : figure.place());
  }
  if (figures.size() > places.size()) {
    places.push_back(Counted(std::ssize(figures) - std::ssize(places), "more", "more"));
  }
  const std::string last = places.back();
  places.pop_back();
  return places.empty() ? last : absl::StrCat(absl::StrJoin(places, ", "), " and ", last);
}

std::string MistakeInWords(const v1::CheckReportResponse& reply, const Remark& remark) {
  const v1::ReportFigure& first = reply.figures(remark.figures[0]);
  std::string words = absl::StrCat(first.place(), " shows ", first.text());
  if (first.has_expected()) absl::StrAppend(&words, " and should be ", first.expected());
  if (remark.figures.size() > 1) {
    absl::StrAppend(&words, ", and likewise ",
                    PlacesOf(reply, std::span(remark.figures).subspan(1), /*with_text=*/false));
  }
  if (first.has_reason()) absl::StrAppend(&words, "; ", first.reason());
  if (!remark.carried.empty()) {
    absl::StrAppend(&words, "; carried into ",
                    PlacesOf(reply, remark.carried, /*with_text=*/false));
  }
  return words;
}

}  // namespace

std::vector<FigureId> ListedFigures(const Report& report) {
  std::vector<FigureId> listed;
  for (const std::vector<FigureId>& figures : report.figures_in) {
    std::ranges::copy_if(figures, std::back_inserter(listed), [&](FigureId id) {
      const Figure::Listing listing = report.figures[id].listing;
      return listing == Figure::Listing::kListed || listing == Figure::Listing::kUnlessKey;
    });
  }
  return listed;
}

v1::CheckReportResponse ReplyOf(const Account& account, std::span<const FigureId> listed,
                                bool has_tables) {
  v1::CheckReportResponse reply;
  std::map<Status, int64_t> counts;
  std::map<FigureId, int> mistakes;
  const std::vector<int> block_numbers = WriteBlocks(account, listed, reply);
  for (const FigureId id : listed) {
    v1::ReportFigure& out = *reply.add_figures();
    WriteFigure(account, id, has_tables, out);
    if (out.has_block()) out.set_block(block_numbers[out.block()]);
    ++counts[out.status()];
    if (out.status() != kWrong) continue;
    FigureId root = out.has_carried_from() ? account.findings[id].carried_from : id;
    if (account.findings[root].shares_mistake_of != kNoFigure) {
      root = account.findings[root].shares_mistake_of;
    }
    out.set_mistake(mistakes.try_emplace(root, mistakes.size() + 1).first->second);
  }
  v1::CheckReportResponse::Counts& out = *reply.mutable_counts();
  out.set_holds(counts[kHolds]);
  out.set_traced(counts[kTraced]);
  out.set_consistent(counts[kConsistent]);
  out.set_wrong(counts[kWrong]);
  out.set_unchecked(counts[kUnchecked]);
  reply.set_mistakes(std::ssize(mistakes));
  reply.set_rows_read(account.rows_read);

  for (const Note& note : account.notes.all()) reply.add_notes(note.text);
  if (listed.empty()) reply.add_notes("The report has no figures, so nothing was checked.");
  const bool is_accounted_for =
      has_tables
          ? out.holds() + out.traced() == std::ssize(listed)
          : account.has_checked_total && !account.has_open_contradiction && out.wrong() == 0 &&
                std::ranges::none_of(account.blocks, &v1::ReportBlock::has_check);
  if (!has_tables && !account.has_checked_total && out.wrong() == 0 && !listed.empty()) {
    reply.add_notes("No table was given, and the report has no total to check.");
  }
  reply.set_valid(is_accounted_for && !listed.empty() &&
                  std::ranges::none_of(account.blocks, &v1::ReportBlock::has_refusal));
  return reply;
}

std::string CountsInWords(const v1::CheckReportResponse& reply) {
  const v1::CheckReportResponse::Counts& counts = reply.counts();
  std::vector<std::string> parts;
  const auto add = [&](int64_t count, std::string_view one, std::string_view many) {
    if (count > 0) parts.push_back(Counted(count, one, many));
  };
  add(counts.holds(), "holds", "hold");
  add(counts.traced(), "traced", "traced");
  add(counts.consistent(), "consistent", "consistent");
  add(counts.wrong(), "wrong", "wrong");
  if (counts.wrong() > reply.mistakes()) {
    absl::StrAppend(&parts.back(), " from ", Counted(reply.mistakes(), "mistake", "mistakes"));
  }
  add(counts.unchecked(), "unchecked", "unchecked");
  return absl::StrCat(Counted(reply.figures_size(), "figure", "figures"), parts.empty() ? "" : ": ",
                      absl::StrJoin(parts, ", "));
}

std::vector<Remark> RemarksOn(const v1::CheckReportResponse& reply) {
  std::map<int, Remark> mistakes;
  std::vector<Remark> unchecked;
  std::map<std::pair<Status, std::string_view>, size_t> reasons;
  for (int i = 0; i < reply.figures_size(); ++i) {
    const v1::ReportFigure& figure = reply.figures(i);
    if (figure.status() == kWrong) {
      Remark& remark = mistakes[figure.mistake()];
      (figure.has_carried_from() ? remark.carried : remark.figures).push_back(i);
    } else if (figure.has_reason()) {
      const auto [number, is_new] =
          reasons.try_emplace({figure.status(), figure.reason()}, unchecked.size());
      (is_new ? unchecked.emplace_back() : unchecked[number->second]).figures.push_back(i);
    }
  }
  std::vector<Remark> remarks;
  for (auto& [number, remark] : mistakes) {
    // The figure that it came from may be a hidden one.
    if (remark.figures.empty()) std::swap(remark.figures, remark.carried);
    remark.words = MistakeInWords(reply, remark);
    remarks.push_back(std::move(remark));
  }
  for (Remark& remark : unchecked) {
    remark.words = absl::StrCat(PlacesOf(reply, remark.figures, /*with_text=*/true), "; ",
                                reply.figures(remark.figures[0]).reason());
    remarks.push_back(std::move(remark));
  }
  return remarks;
}

}  // namespace tablecheck::report
