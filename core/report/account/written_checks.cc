#include "core/report/account/written_checks.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "core/report/account/places.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

// The numbers that a query's filters and limits have.
class FilterLiterals {
 public:
  void AddQuery(const Query& query) {
    for (const Query::Named& named : query.with) AddQuery(*named.query);
    for (const Query& operand : query.operands) AddQuery(operand);
    const Select& select = query.select;
    for (const SelectItem& item : select.items) Add(item.value, /*filters=*/false);
    if (select.from) AddTable(*select.from);
    for (const auto* filter : {&select.where, &select.having, &select.qualify, &query.limit}) {
      if (*filter) Add(**filter, /*filters=*/true);
    }
  }

  bool Has(const Figure& figure) const {
    if (!figure.number.value) return false;
    const Rational value = figure.number.value->ToRational();
    return values_.contains(abs(value)) ||
           (figure.is_percent && values_.contains(abs(value) * 100));
  }

 private:
  void AddTable(const FromItem& item) {
    if (item.query != nullptr) AddQuery(*item.query);
    for (const FromItem& side : item.sides) AddTable(side);
    if (item.on) Add(*item.on, /*filters=*/true);
  }

  void Add(const Expression& value, bool filters) {
    using enum Expression::Kind;
    if (filters && (value.kind == kNumber || value.kind == kText)) {
      for (const Mention& mention : FindMentions(value.text, /*decimal_comma=*/false)) {
        if (mention.number.value) values_.insert(abs(mention.number.value->ToRational()));
      }
    }
    filters |= value.kind == kCompare || value.kind == kIn || value.kind == kBetween;
    for (const Expression& argument : value.arguments) Add(argument, filters);
    if (value.query != nullptr) AddQuery(*value.query);
    if (value.clauses != nullptr && value.clauses->filter) Add(*value.clauses->filter, true);
  }

  std::set<Rational> values_;
};

bool AreOfOneSentence(const Report& report, FigureId one, FigureId other) {
  static const RE2 stop(R"re([.!?]["”')]?(?:\s+[^\p{Ll}\s]|\s+$|\n)|\n\n)re");
  const auto [first, last] = std::minmax({report.figures[one].begin, report.figures[other].begin});
  return !RE2::PartialMatch(
      std::string_view(report.PassageOf(one).text).substr(first, last - first), stop);
}

}  // namespace

absl::Status RunWrittenChecks(const v1::ReportQuestion& question, const Judge& judge,
                              Account& account) {
  Report& report = account.report;
  std::vector<bool> is_quoted(report.figures.size());
  std::vector<FigureId> parameters;
  for (int number = 0; const v1::ReportCheck& check : question.checks()) {
    const absl::StatusOr<Part> part = PartOf(report, check);
    const std::vector<FigureId> figures = part.ok() ? part->figures : std::vector<FigureId>();
    FilterLiterals literals;
    const absl::StatusOr<Ruling> ruling =
        part.ok() ? judge.Rule(check, *part, [&](const Query& query) { literals.AddQuery(query); })
                  : part.status();
    TC_RETURN_IF_ERROR(Work::Check());
    // A typed request's size shows only as its rows are read.
    if (CauseOf(ruling.status()) == kInputTooLarge.word) return ruling.status();
    const int index = account.AddBlock(
        absl::StrCat(check.has_name() ? check.name() : check.sql(),
                     check.has_tolerance() ? ", within a tolerance of " + check.tolerance() : ""));
    v1::ReportBlock& block = account.blocks[index];
    block.set_sql(check.sql());
    block.set_check(number++);
    block.set_place(check.has_range() ? check.range() : Quote(check.quote()));
    if (ruling.ok()) {
      ruling->Enter(kHolds, index, account);
    } else {
      block.set_refusal(RefusalAsReason(ruling.status()));
    }
    for (const FigureId id : figures) {
      is_quoted[id] = true;
      if (!ruling.ok() && account.findings[id].status != kWrong) {
        account.findings[id] = {
            .is_claimed = true, .block = index, .reason = "its check was refused"};
      }
      if (id != figures.front() && id != figures.back()) continue;
      for (const FigureId other : report.figures_in[report.figures[id].passage]) {
        if (literals.Has(report.figures[other]) && AreOfOneSentence(report, id, other)) {
          parameters.push_back(other);
        }
      }
    }
  }
  for (const FigureId id : parameters) {
    if (!is_quoted[id]) report.figures[id].listing = Figure::Listing::kUnlisted;
  }
  int64_t ignored_count = 0;
  for (const std::string& text : question.ignore()) {
    std::vector<Occurrence> found = FindQuote(report, text);
    if (const auto range = found.empty() ? FindRange(report, text) : std::nullopt) found = {*range};
    for (const Occurrence& each : found) {
      for (const FigureId id : each.figures) {
        // What a check has found wrong stays so.
        if (account.findings[id].status == kWrong) continue;
        Figure::Listing& listing = report.figures[id].listing;
        ignored_count +=
            std::exchange(listing, Figure::Listing::kUnlisted) == Figure::Listing::kListed ? 1 : 0;
      }
    }
  }
  if (ignored_count > 0) {
    account.notes.Add(Counted(ignored_count, "number was", "numbers were") + " ignored, as asked.");
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::report
