#include "client/cli/report.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/cli/advice.h"
#include "client/cli/terminal.h"
#include "core/audit/question.h"
#include "core/base/error.h"
#include "core/verdict/causes.h"
#include "core/wire/json_mapping.h"
#include "core/wire/json_writer.h"

namespace tablecheck::cli {
namespace {

using Discrepancy = v1::AuditDiscrepancy;

struct Figure {
  size_t point() const { return std::min(text.find('.'), text.size()); }
  size_t places() const { return text.size() - std::min(point() + 1, text.size()); }

  std::string_view name;
  std::string text;
  std::string remark;
};

// `exact` is "n" or "n/d". A decimal that ends is padded to `places`, as amounts are written.
Figure ExactFigure(std::string_view name, const std::string& exact, size_t places) {
  const auto read = Claimed::Read(Cell::Text(exact), {});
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

// Lines of figures, with their decimal points one above the other.
std::vector<std::string> Figures(const Discrepancy& wrong) {
  std::vector<Figure> figures = {
      {"claimed", wrong.has_claimed() ? Printable(wrong.claimed()) : "null"}};
  const size_t places = absl::StrContainsIgnoreCase(wrong.claimed(), 'e') ? 0 : figures[0].places();
  figures.push_back(
      ExactFigure("computed", wrong.has_computed() ? wrong.computed() : "null", places));
  if (wrong.has_difference()) {
    std::string& text =
        figures.emplace_back(ExactFigure("difference", wrong.difference(), places)).text;
    if (!text.starts_with('-')) text.insert(0, "+");
  }
  const size_t point = std::ranges::max(figures, {}, &Figure::point).point();
  std::vector<std::string> lines;
  lines.reserve(figures.size());
  for (const Figure& figure : figures) {
    lines.push_back(absl::StrCat(
        absl::StrFormat("%-12s", figure.name), std::string(point - figure.point(), ' '),
        figure.text, figure.remark.empty() ? "" : Styled(Style::kQuiet, figure.remark)));
  }
  return lines;
}

std::string KeyText(const google::protobuf::Value& key) {
  if (key.has_string_value()) return JsonString(key.string_value());
  if (key.has_number_value()) return absl::StrFormat("%.0f", key.number_value());
  if (key.has_bool_value()) return key.bool_value() ? "true" : "false";
  return "null";
}

// The flags that change what it takes for a claim to hold.
std::vector<std::string> FlagsInForce(const v1::AuditQuestion& question) {
  std::vector<std::string> flags;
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

class Writer {
 public:
  Writer(const v1::AuditQuestion& message, const audit::Question& question,
         const v1::AuditTableResponse& reply)
      : message_(message), question_(question), reply_(reply) {}

  std::string Write() && {
    if (question_.is_grouped()) {
      for (const Discrepancy& discrepancy : reply_.discrepancies()) WriteDiscrepancy(discrepancy);
    } else {
      WriteClaims();
    }
    Gap();
    WriteRemarks();
    WriteSummary();
    return std::move(out_);
  }

 private:
  int64_t unlisted_count() const {
    return reply_.discrepancy_count() - reply_.discrepancies_size();
  }

  void Gap() {
    if (!out_.empty() && !out_.ends_with("\n\n")) out_ += "\n";
  }

  void Line(std::string_view label, Style style, std::string_view text) {
    const size_t width = question_.is_grouped() ? 12 : 7;
    absl::StrAppend(&out_, label.empty() ? "" : Styled(style, label),
                    std::string(width - label.size(), ' '), text, "\n");
  }

  // The reply lists the wrong claims in order, so those in between hold.
  void WriteClaims() {
    auto next = reply_.discrepancies().begin();
    for (size_t i = 0; i < question_.claims.size(); ++i) {
      const Claimed& claimed = question_.claims[i];
      const std::string aggregate = SpellAggregate(question_.plan, question_.measures[i]);
      const bool is_past_list = next == reply_.discrepancies().end();
      if (is_past_list && unlisted_count() > 0) return;
      if (!is_past_list && next->aggregate() == aggregate &&
          next->claimed() == (claimed.value ? claimed.text : "")) {
        WriteDiscrepancy(*next++);
      } else {
        Line("holds", Style::kGood, Printable(absl::StrCat(aggregate, " = ", claimed.text)));
      }
    }
  }

  std::string GroupName(const Discrepancy& discrepancy) const {
    std::vector<std::string> parts;
    for (const auto& value : discrepancy.group_key().values()) {
      if (std::ssize(parts) == message_.group_by_size()) break;
      parts.push_back(absl::StrCat(question_.claimed_columns[parts.size()], " = ", KeyText(value)));
    }
    return absl::StrJoin(parts, ", ");
  }

  void WriteDiscrepancy(const Discrepancy& discrepancy) {
    const std::string group = Printable(GroupName(discrepancy));
    const bool is_wrong_value = discrepancy.reason() == Discrepancy::REASON_VALUE_MISMATCH;
    const bool has_details = is_wrong_value || !discrepancy.likely_causes().empty();
    if (has_details) Gap();
    if (is_wrong_value) {
      Line("wrong", Style::kBad,
           absl::StrCat(Styled(Style::kStrong, Printable(discrepancy.aggregate())),
                        group.empty() ? "" : " for ", group));
      for (const std::string& line : Figures(discrepancy)) Line("", {}, line);
    } else if (discrepancy.reason() == Discrepancy::REASON_MISSING_GROUP) {
      Line("missing", Style::kBad, group + " is in the table but not claimed");
    } else if (discrepancy.reason() == Discrepancy::REASON_DUPLICATE_GROUP) {
      Line("duplicate", Style::kBad, group + " is claimed more than once");
    } else {
      Line("unexpected", Style::kBad,
           group + (message_.has_where() ? " is claimed but has no matching row"
                                         : " is claimed but not in the table"));
    }
    for (const int cause : discrepancy.likely_causes()) {
      // Rounding is the likelier of the two, and their fixes contradict each other.
      if (cause == Discrepancy::CAUSE_TRUNCATED &&
          discrepancy.likely_causes(0) == Discrepancy::CAUSE_ROUNDED) {
        continue;
      }
      const Advice advice = AdviceFor(cause, discrepancy, message_);
      Line("", {},
           Styled(Style::kHint, absl::StrCat("Consistent with ", Printable(advice.mistake), ".")));
      Line("", {}, Printable(advice.fix));
    }
    if (has_details) Gap();
  }

  std::string Verdict() const {
    const int64_t wrong = reply_.discrepancy_count();
    if (question_.is_grouped()) {
      if (!reply_.valid()) return Counted(wrong, "discrepancy.", "discrepancies.");
      return message_.partial() ? "Every claimed group holds." : "The claimed table holds.";
    }
    const int64_t claims = message_.claims_size();
    if (claims == 1) return reply_.valid() ? "The claim holds." : "The claim is wrong.";
    if (reply_.valid()) {
      return claims == 2 ? "Both claims hold." : absl::StrCat("All ", claims, " claims hold.");
    }
    return absl::StrCat(wrong, " of ", claims, " claims ", wrong == 1 ? "is" : "are", " wrong.");
  }

  void Remark(std::string_view label, std::string_view text) {
    absl::StrAppend(&out_, Styled(Style::kHint, label), " ", Printable(text), "\n");
  }

  void WriteRemarks() {
    if (unlisted_count() > 0) {
      absl::StrAppend(&out_, Counted(unlisted_count(), "is", "are"),
                      " not shown; --max-discrepancies lists more.\n");
    }
    if (reply_.has_sufficient_tolerance()) {
      Remark("Note:",
             absl::StrCat("Every discrepancy is as small as floating-point error; --tolerance ",
                          reply_.sufficient_tolerance(), " accepts them all."));
    }
    for (const std::string& note : reply_.notes()) Remark("Note:", note);
    if (!reply_.warnings().empty()) {
      Remark("Warning:",
             absl::StrJoin(reply_.warnings(), ", ") + "; --strict would give no verdict.");
    }
    if (const std::vector<std::string> flags = FlagsInForce(message_); !flags.empty()) {
      absl::StrAppend(&out_, "Checked with ", Printable(absl::StrJoin(flags, " ")), ".\n");
    }
  }

  // The last line, whatever else there is to say.
  void WriteSummary() {
    absl::StrAppend(
        &out_, Styled(reply_.valid() ? Style::kGood : Style::kBad, Verdict()), " ",
        Counted(reply_.rows_read(), "row read, ", "rows read, "),
        message_.has_where() ? Counted(reply_.rows_matched(), "matched, ", "matched, ") : "",
        Counted(reply_.cells_checked(), "cell checked.\n", "cells checked.\n"));
  }

  const v1::AuditQuestion& message_;
  const audit::Question& question_;
  const v1::AuditTableResponse& reply_;
  std::string out_;
};

}  // namespace

absl::StatusOr<std::string> Report(const v1::AuditQuestion& question,
                                   const v1::AuditTableResponse& reply) {
  TC_ASSIGN_OR_RETURN(const audit::Question parsed, audit::Question::Parse(question));
  return Writer(question, parsed, reply).Write();
}

}  // namespace tablecheck::cli
