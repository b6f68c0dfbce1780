#include "core/report/account/claims.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/check/claim/column_pairing.h"

namespace tablecheck::report {
namespace {

using query::LaidOutClaim;

// By its text alone, as for max(0.149).
bool NamesNoData(const Expression& value) {
  using enum Expression::Kind;
  if (value.kind == kColumn || value.kind == kStar || value.query != nullptr) return false;
  if (value.kind == kCall &&
      (value.arguments.empty() || value.clauses->filter || value.clauses->window ||
       value.clauses->within_group || IsOneOf(value.text, "count sum total"))) {
    return false;
  }
  return std::ranges::all_of(value.arguments, NamesNoData);
}

bool CanBeMeasure(const query::Column& column) {
  return column.type() == Type::kNumber || column.type() == Type::kUntyped;
}

class PartClaimer {
 public:
  PartClaimer(const Report& report, const query::Answer& answer, const query::Question& question)
      : report_(report), answer_(answer), question_(question) {}

  absl::StatusOr<PartClaim> OneByOne(std::vector<FigureId> figures) && {
    std::vector<size_t> measures;
    for (size_t i = 0; i < answer_.columns.size(); ++i) {
      if (CanBeMeasure(answer_.columns[i])) measures.push_back(i);
    }
    if (figures.size() != measures.size()) {
      std::erase_if(figures, [&](FigureId id) {
        return report_.figures[id].listing == Figure::Listing::kIfClaimed;
      });
    }
    if (figures.size() != measures.size() || answer_.result.count != 1) {
      return Refusal(
          kWrongLength, "",
          absl::StrCat("it has ", Counted(std::ssize(figures), "figure", "figures"),
                       ", and the result has ",
                       Counted(static_cast<int64_t>(answer_.result.count), "row", "rows"), " of ",
                       Counted(std::ssize(measures), "number", "numbers"),
                       "; select one row, with a number for each figure"));
    }
    made_.claim.rows.emplace_back();
    for (size_t i = 0; i < figures.size(); ++i) AddSeries({&figures[i], 1}, measures[i]);
    return std::move(made_);
  }

  absl::StatusOr<PartClaim> AsTable(const Part& part, bool is_partial) && {
    const Block& block = *part.block;
    std::vector<size_t> measures;
    for (size_t i = 0; i < answer_.columns.size(); ++i) {
      if (!TakeAsKey(block, i, measures.empty()) && CanBeMeasure(answer_.columns[i])) {
        measures.push_back(i);
      }
    }
    const auto is_value = [&](size_t key, const std::string& label) {
      return query::CountAmongValues({&label, 1},
                                     answer_.columns[made_.claim.fields[key].position]) > 0;
    };
    const Arrangement arranged = Arrangement::Of(block, keys_, is_value, part.figures);
    if (keys_.empty() && answer_.result.count != 1) {
      return Refusal(kWrongLength, "",
                     absl::StrCat("the result has ", answer_.result.count,
                                  " rows, and no column of it has the table's labels"));
    }
    for (size_t group = 0; group < arranged.groups.size(); ++group) {
      LaidOutClaim::Row& row = made_.claim.rows.emplace_back();
      for (const Label& label : arranged.groups[group]) {
        row.entries.push_back({label.kind == Label::Kind::kTotal ? "Total" : label.text});
        if (label.kind == Label::Kind::kNull) row.entries.back().text.reset();
      }
      if (arranged.IsTotal(group) || IsOnlyOfPercentages(arranged, group)) {
        row.absence = LaidOutClaim::Row::Absence::kClaimsNothing;
      }
    }
    TC_ASSIGN_OR_RETURN(const query::Positions series, PairSeries(arranged, measures));
    for (size_t i = 0; i < measures.size(); ++i) {
      if (series[i]) AddSeries(arranged.figures[*series[i]], measures[i]);
    }
    made_.claim.MarkEmptyGroups(answer_);
    for (LaidOutClaim::Row& row : made_.claim.rows) {
      if (is_partial && row.absence == LaidOutClaim::Row::Absence::kIsWrong) {
        row.absence = LaidOutClaim::Row::Absence::kClaimsNothing;
      }
    }
    return std::move(made_);
  }

 private:
  // As a cross-tab's column of shares is, among columns of amounts.
  bool IsOnlyOfPercentages(const Arrangement& arranged, size_t group) const {
    return std::ranges::all_of(arranged.figures, [&](const std::vector<FigureId>& series) {
      return series[group] != kNoFigure && series[0] != kNoFigure &&
             report_.figures[series[group]].is_percent && !report_.figures[series[0]].is_percent;
    });
  }

  // A column is the key whose labels it has most of, or else the next in order.
  bool TakeAsKey(const Block& block, size_t position, bool precedes_measures) {
    const query::Column& column = answer_.columns[position];
    const bool is_grouped = column.is_key || std::ranges::count(answer_.key_columns, position) > 0;
    const bool is_key = is_grouped || !CanBeMeasure(column);
    if (!is_key && (!precedes_measures || position + 1 == answer_.columns.size() ||
                    !answer_.key_columns.empty() || answer_.result.count == 1)) {
      return false;
    }
    std::optional<LevelAt> best;
    double best_share = is_key ? 0 : 0.5;
    for (const LevelAt level : LevelsOf(block)) {
      if (std::ranges::count(keys_, level) > 0) continue;
      const std::vector<std::string> labels = LabelsOf(block, level);
      const double share = static_cast<double>(query::CountAmongValues(labels, column)) /
                           static_cast<double>(std::max<size_t>(labels.size(), 1));
      const bool is_default =
          !best && is_key && answer_.result.count > 1 && labels.size() > 1 &&
          (is_grouped || keys_.empty()) &&
          (level.axis == kRows || position + 2 == answer_.columns.size() || keys_.empty());
      if (share > best_share || is_default) best = level;
      best_share = std::max(best_share, share);
    }
    if (!best) return is_grouped;
    keys_.push_back(*best);
    made_.claim.fields.push_back({position, /*is_key=*/true});
    std::ranges::copy(block.axes[best->axis].levels[best->level].doubtful_labels,
                      std::back_inserter(made_.labels));
    return true;
  }

  // By name if either side has all of the other's. Otherwise in order, if need be without shares.
  absl::StatusOr<query::Positions> PairSeries(const Arrangement& arranged,
                                              std::span<const size_t> measures) const {
    std::vector<std::string> wanted;
    for (const size_t measure : measures) wanted.push_back(answer_.columns[measure].name);
    query::Positions positions = query::ByName(wanted, arranged.series);
    const size_t named = std::ranges::count_if(positions, &std::optional<size_t>::has_value);
    if (named > 0 && named == std::min(wanted.size(), arranged.series.size())) return positions;
    std::vector<std::string> names;
    std::vector<size_t> kept;
    for (size_t i = 0; i < arranged.series.size(); ++i) {
      const bool is_share = std::ranges::any_of(arranged.figures[i], [&](FigureId id) {
        return id != kNoFigure && report_.figures[id].is_percent;
      });
      const bool is_total = MeansTotal(arranged.series[i]);
      if ((is_share || is_total) && arranged.series.size() > wanted.size()) continue;
      names.push_back(arranged.series[kept.emplace_back(i)]);
    }
    if (wanted.empty()) return Refusal(kWrongType, "", "the result has no column of numbers");
    TC_ASSIGN_OR_RETURN(positions, query::PairNames(wanted, names, /*has_order=*/true));
    for (std::optional<size_t>& position : positions) position = kept[position.value()];
    return positions;
  }

  void AddSeries(std::span<const FigureId> series, size_t position) {
    const query::Column& column = answer_.columns[position];
    const bool is_constant =
        column.is_constant || (column.expression != nullptr && NamesNoData(*column.expression));
    LaidOutClaim::Field& field = made_.claim.fields.emplace_back(position);
    for (size_t row = 0; row < series.size(); ++row) {
      LaidOutClaim::Entry& entry = made_.claim.rows[row].entries.emplace_back();
      if (series[row] == kNoFigure) continue;
      const Figure& figure = report_.figures[series[row]];
      if (!figure.number.value || (!figure.is_plain() && !keys_.empty())) continue;
      entry = {figure.AsClaim(), series[row]};
      if (is_constant) made_.constants.push_back(series[row]);
      if (!figure.is_plain() || figure.is_printed_float) {
        field.closeness = figure.ClosenessWith(question_.closeness.tolerance);
      }
    }
  }

  const Report& report_;
  const query::Answer& answer_;
  const query::Question& question_;
  std::vector<LevelAt> keys_;
  PartClaim made_;
};

}  // namespace

absl::StatusOr<PartClaim> PartClaim::Of(const Report& report, const Part& part,
                                        const query::Answer& answer,
                                        const query::Question& question, bool is_partial) {
  PartClaimer claimer(report, answer, question);
  // A lone number is the figure, whatever labels that has.
  const bool is_lone = part.figures.size() == 1 && answer.columns.size() == 1;
  return part.block != nullptr && !is_lone ? std::move(claimer).AsTable(part, is_partial)
                                           : std::move(claimer).OneByOne(part.figures);
}

}  // namespace tablecheck::report
