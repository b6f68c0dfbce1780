#include "client/cli/page.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/cli/advice.h"
#include "core/check/ask/options.h"
#include "core/wire/json_mapping.h"
#include "core/wire/json_writer.h"

namespace tablecheck::cli {
namespace {

struct Figure {
  size_t point() const { return std::min(text.find('.'), text.size()); }
  size_t places() const { return text.size() - std::min(point() + 1, text.size()); }

  std::string_view name;
  std::string text;
  std::string remark;
};

// `exact` is "n" or "n/d". A decimal that ends is padded to `places`, as amounts are written.
Figure ExactFigure(std::string_view name, const std::string& exact, size_t places) {
  const auto read = ClaimedNumber::Read(Cell::Text(exact), {});
  if (!read.ok() || !read->value) return {name, Printable(exact)};
  const Rational value = read->value->ToRational();
  Figure figure{name, ToDecimalText(value)};
  if (Round(value, static_cast<int>(figure.places()), Rounding::kDown) != value) {
    figure.remark = "  exactly " + Printable(exact);
  } else if (const size_t shown = figure.places(); shown < places) {
    absl::StrAppend(&figure.text, shown == 0 ? "." : "", std::string(places - shown, '0'));
  }
  return figure;
}

// The flags that change what it takes for a claim to hold.
std::vector<std::string> FlagsInForce(const v1::QueryQuestion& question) {
  std::vector<std::string> flags;
  if (question.has_dialect()) flags.push_back("--dialect " + question.dialect());
  if (question.has_round()) {
    const std::string rule(
        EnumWord(*v1::Rounding_descriptor()->FindValueByNumber(question.round())));
    flags.push_back("--round " + absl::StrReplaceAll(rule, {{"_", "-"}}));
  }
  if (question.has_places()) flags.push_back(absl::StrCat("--places ", question.places()));
  if (question.has_tolerance()) flags.push_back("--tolerance " + question.tolerance());
  if (question.has_time_zone()) flags.push_back("--time-zone " + question.time_zone());
  return flags;
}

}  // namespace

std::string CellText(const google::protobuf::Value& cell) {
  if (cell.has_string_value()) return JsonString(cell.string_value());
  if (cell.has_number_value()) return absl::StrFormat("%.0f", cell.number_value());
  if (cell.has_bool_value()) return cell.bool_value() ? "true" : "false";
  return "null";
}

Page::Page(size_t label_width, const google::protobuf::Message& question,
           const google::protobuf::Message& reply)
    : label_width_(label_width) {
  CopyAlikeFields(question, question_);
  CopyAlikeFields(reply, reply_);
}

void Page::Gap() {
  if (!out_.empty() && !out_.ends_with("\n\n")) out_ += "\n";
}

void Page::Paragraph(std::string_view text) { absl::StrAppend(&out_, text, "\n"); }

void Page::Line(std::string_view label, Style style, std::string_view text) {
  absl::StrAppend(&out_, label.empty() ? "" : Styled(style, label),
                  std::string(std::max(label_width_, label.size() + 1) - label.size(), ' '), text,
                  "\n");
}

// Numbers have their decimal points one above the other.
void Page::Figures(const v1::QueryDiscrepancy& wrong) {
  if (wrong.has_computed() && !wrong.has_computed_decimal()) {
    Line("", {},
         "claimed     " + (wrong.has_claimed() ? Printable(JsonString(wrong.claimed())) : "null"));
    return Line("", {}, "computed    " + Printable(JsonString(wrong.computed())));
  }
  std::vector<Figure> figures = {
      {"claimed", wrong.has_claimed() ? Printable(wrong.claimed()) : "null"}};
  const size_t places =
      wrong.claimed().find_first_of("eEkKMB") != std::string::npos ? 0 : figures[0].places();
  const bool is_rounded = wrong.has_computed_decimal() && !wrong.has_computed();
  figures.push_back(
      is_rounded
          ? Figure{"computed", Printable(wrong.computed_decimal()), "  rounded"}
          : ExactFigure("computed", wrong.has_computed() ? wrong.computed() : "null", places));
  if (wrong.has_difference()) {
    std::string& text =
        figures.emplace_back(ExactFigure("difference", wrong.difference(), places)).text;
    if (!text.starts_with('-')) text.insert(0, "+");
  }
  const size_t point = std::ranges::max(figures, {}, &Figure::point).point();
  for (const Figure& figure : figures) {
    Line("", {},
         absl::StrCat(absl::StrFormat("%-12s", figure.name),
                      std::string(point - figure.point(), ' '), figure.text,
                      figure.remark.empty() ? "" : Styled(Style::kQuiet, figure.remark)));
  }
}

void Page::Causes(const v1::QueryDiscrepancy& wrong) {
  using Audit = v1::AuditDiscrepancy;
  for (const int cause : wrong.likely_causes()) {
    // Rounding is the likelier of the two, and their fixes contradict each other.
    if (cause == Audit::CAUSE_TRUNCATED && wrong.likely_causes(0) == Audit::CAUSE_ROUNDED) continue;
    const Advice advice = AdviceFor(cause, wrong, question_);
    Line("", {},
         Styled(Style::kHint, absl::StrCat("Consistent with ", Printable(advice.mistake), ".")));
    Line("", {}, Printable(NoteWithFlags(advice.fix)));
  }
}

void Page::Remark(std::string_view label, std::string_view text) {
  absl::StrAppend(&out_, Styled(Style::kHint, label), " ", Printable(text), "\n");
}

std::string Page::Finish(int64_t unlisted_count, std::string_view verdict,
                         std::string_view counts) && {
  Gap();
  if (unlisted_count > 0) {
    absl::StrAppend(&out_, Counted(unlisted_count, "is", "are"),
                    " not shown; --max-discrepancies lists more.\n");
  }
  if (reply_.has_sufficient_tolerance()) {
    Remark("Note:",
           absl::StrCat("Every discrepancy is as small as floating-point error; --tolerance ",
                        reply_.sufficient_tolerance(), " accepts them all."));
  }
  for (const std::string& note : reply_.notes()) Remark("Note:", NoteWithFlags(note));
  if (!reply_.warnings().empty()) {
    Remark("Warning:",
           absl::StrJoin(reply_.warnings(), ", ") + "; --strict would give no verdict.");
  }
  if (const std::vector<std::string> flags = FlagsInForce(question_); !flags.empty()) {
    absl::StrAppend(&out_, "Checked with ", Printable(absl::StrJoin(flags, " ")), ".\n");
  }
  absl::StrAppend(&out_, Styled(reply_.valid() ? Style::kGood : Style::kBad, verdict), " ",
                  Counted(reply_.rows_read(), "row read, ", "rows read, "), counts,
                  Counted(reply_.cells_checked(), "cell checked.\n", "cells checked.\n"));
  return std::move(out_);
}

}  // namespace tablecheck::cli
