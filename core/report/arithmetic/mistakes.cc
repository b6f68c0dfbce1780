#include "core/report/arithmetic/mistakes.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"

namespace tablecheck::report {
namespace {

class MistakeNamer {
 public:
  MistakeNamer(const Network& network, const Formulas& formulas, Account& account)
      : network_(network),
        formulas_(formulas),
        report_(account.report),
        findings_(account.findings) {}

  void Run() && {
    for (FigureId id = 0; id < findings_.size(); ++id) {
      Work::PollSometimes();
      if (findings_[id].status == kWrong) Explain(id);
    }
    for (FigureId id = 0; id < findings_.size(); ++id) {
      Finding& finding = findings_[id];
      if (finding.carried_from != kNoFigure) finding.carried_from = RootOf(id);
      if (finding.status != kUnchecked || finding.is_claimed) continue;
      if (const auto rest = formulas_.left_out.find(id); rest != formulas_.left_out.end()) {
        finding.reason = "its formula leaves out " + report_.PlaceOf(rest->second);
      } else if (const FigureId source = FirstWrongOf(ReferencesOf(id)); source != kNoFigure) {
        finding.reason = "its formula uses the wrong figure at " + report_.PlaceOf(source);
      }
    }
    for (const Block& block : report_.blocks) FindTypedOver(block);
  }

 private:
  std::span<const FigureId> ReferencesOf(FigureId id) const {
    const auto found = formulas_.references.find(id);
    return found != formulas_.references.end() ? found->second : std::span<const FigureId>();
  }
  FigureId FirstWrongOf(std::span<const FigureId> figures) const {
    const auto found =
        std::ranges::find(figures, kWrong, [&](FigureId id) { return findings_[id].status; });
    return found != figures.end() ? *found : kNoFigure;
  }
  // Figures that each seem to come from the next share no root.
  FigureId RootOf(FigureId id) const {
    FigureId root = id;
    for (size_t steps = 0; findings_[root].carried_from != kNoFigure; ++steps) {
      root = findings_[root].carried_from;
      if (root == id || steps == findings_.size()) return kNoFigure;
    }
    return root;
  }

  void Name(FigureId id, std::string_view cause, std::string reason) {
    findings_[id].causes = {std::string(cause)};
    findings_[id].reason = std::move(reason);
    findings_[id].shares_mistake_of = kNoFigure;
  }

  // The parts that it lacks, by its formula or else by its value.
  std::vector<FigureId> LeftOutOf(const Relation& total) const {
    std::vector<FigureId> lacked;
    const std::span<const FigureId> references = ReferencesOf(total.target);
    if (!references.empty()) {
      const std::set taken(references.begin(), references.end());
      std::ranges::copy_if(total.inputs, std::back_inserter(lacked),
                           [&](FigureId id) { return !taken.contains(id); });
      return lacked.size() < total.inputs.size() ? lacked : std::vector<FigureId>();
    }
    for (const FigureId end : {total.inputs.back(), total.inputs.front()}) {
      const auto rest =
          total.Evaluate([&](FigureId id) { return id == end ? Span() : network_.shown[id]; });
      if (total.inputs.size() > 2 && rest->Meets(network_.shown[total.target])) return {end};
    }
    return lacked;
  }

  void Explain(FigureId id) {
    const bool has_formula = !report_.PassageOf(id).formula.text.empty();
    std::vector<FigureId> lacked;
    if (const auto rest = formulas_.left_out.find(id); rest != formulas_.left_out.end()) {
      lacked = rest->second;
    }
    FigureId source = FirstWrongOf(ReferencesOf(id));
    for (const Relation* relation : network_.giving[id]) {
      if (!network_.Holds(*relation)) {
        if (relation->kind == Relation::Kind::kTotal && lacked.empty()) {
          lacked = LeftOutOf(*relation);
        }
      } else if (!has_formula && source == kNoFigure) {
        source = FirstWrongOf(relation->inputs);
      }
    }
    if (!lacked.empty() && (has_formula || source == kNoFigure)) {
      Name(id, kSumStopsShort, "its sum leaves out " + report_.PlaceOf(lacked));
      // One formula that was filled across is one mistake.
      const Passage& cell = report_.PassageOf(id);
      const Passage& part = report_.PassageOf(lacked[0]);
      const auto key = cell.row == part.row ? std::tuple(cell.sheet, -cell.column, part.column)
                                            : std::tuple(cell.sheet, cell.row, part.row);
      findings_[id].shares_mistake_of = short_sums_.try_emplace(key, id).first->second;
    } else if (source != kNoFigure) {
      findings_[id].carried_from = source;
      findings_[id].causes.clear();
      findings_[id].reason.clear();
    }
  }

  void FindTypedOver(const Block& block) {
    const size_t width = block.axes[kColumns].lines.size();
    const auto has_formula = [&](FigureId id) {
      return !report_.PassageOf(id).formula.text.empty();
    };
    std::vector<int> leads(width);  // Of formulas over values, in each column.
    for (size_t i = 0; i < block.figures.size(); ++i) {
      if (block.figures[i] != kNoFigure) leads[i % width] += has_formula(block.figures[i]) ? 1 : -1;
    }
    for (size_t i = 0; i < block.figures.size(); ++i) {
      const FigureId id = block.figures[i];
      if (id != kNoFigure && findings_[id].status == kWrong &&
          findings_[id].carried_from == kNoFigure && !has_formula(id) && leads[i % width] > 0) {
        Name(id, kTypedOver, "it is a typed value, in a column of formulas");
      }
    }
  }

  const Network& network_;
  const Formulas& formulas_;
  const Report& report_;
  std::vector<Finding>& findings_;
  std::map<std::tuple<size_t, int, int>, FigureId> short_sums_;
};

}  // namespace

void NameMistakes(const Network& network, const Formulas& formulas, Account& account) {
  MistakeNamer(network, formulas, account).Run();
}

}  // namespace tablecheck::report
