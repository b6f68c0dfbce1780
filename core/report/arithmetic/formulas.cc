#include "core/report/arithmetic/formulas.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/sql/syntax/parser.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

constexpr size_t kMaxReferredCells = 2'000'000;  // By all of a report's formulas.

// The cells that one reference covers.
struct Referred {
  std::vector<FigureId> figures;
  bool is_known = true;  // It has no number that is not one of those.
  bool is_one_cell = true;
};

struct BlockPlace {
  const Block* block = nullptr;
  std::array<size_t, 2> lines{};
};

class FormulaReader {
 public:
  FormulaReader(const Report& report, Rules& rules)
      : report_(report), rules_(rules), places_(report.figures.size()) {
    for (const Block& block : report.blocks) {
      const size_t width = block.axes[kColumns].lines.size();
      for (size_t i = 0; i < block.figures.size(); ++i) {
        if (block.figures[i] != kNoFigure) {
          places_[block.figures[i]] = {&block, {i / width, i % width}};
        }
      }
    }
  }

  Formulas Run() && {
    for (FigureId id = 0; id < report_.figures.size(); ++id) {
      const Passage& cell = report_.PassageOf(id);
      if (cell.formula.text.empty() || !cell.number || !report_.figures[id].is_plain()) continue;
      Work::Poll();
      target_ = id;
      referred_.clear();
      // With a name for each reference, plain arithmetic reads as SQL.
      const std::string sql = NameReferences(cell);
      Parser parser(sql, Parser::Input::kExpression);
      const absl::StatusOr<Expression> tree = parser.ParseExpression();
      relation_ = {.kind = Relation::Kind::kFormula, .target = id};
      if (!tree.ok() || parser.tokens().Peek().kind != Token::Kind::kEnd || !Compile(*tree) ||
          relation_.inputs.empty() || formulas_.left_out.contains(id)) {
        continue;
      }
      relation_.steps.insert(relation_.steps.end(),
                             {{kConstant, 0, report_.figures[id].stored_shift}, {kMultiply}});
      relation_.rule = RuleOf(id);
      rules_.relations.push_back(std::move(relation_));
    }
    return std::move(formulas_);
  }

 private:
  using enum Relation::Step::Kind;

  size_t RuleOf(FigureId id) {
    const auto [rule, is_new] =
        block_rules_.try_emplace({places_[id].block, report_.PassageOf(id).sheet});
    if (is_new) rule->second = rules_.Add("what their formulas make of other figures");
    return rule->second;
  }

  std::string NameReferences(const Passage& cell) {
    static const RE2 reference(
        R"re((?s)(.*?)(?:("[^"]*")|(?:('(?:[^']|'')+'|[\pL\d_.\[\]]+)!)?(\$?)\b([A-Z]{1,3})(\$?)(\d{1,7})\b)re"
        R"re((?::(\$?)([A-Z]{1,3})(\$?)(\d{1,7})\b)?))re");
    std::string sql;
    std::string_view rest = cell.formula.text;
    std::string before;
    std::string text;
    std::string sheet;
    std::array<std::string, 8> parts;
    while (RE2::Consume(&rest, reference, &before, &text, &sheet, parts.data(), &parts[1],
                        &parts[2], &parts[3], &parts[4], &parts[5], &parts[6], &parts[7])) {
      absl::StrAppend(&sql, before, text.empty() ? absl::StrCat("r", referred_.size()) : "null");
      if (!text.empty()) continue;
      const auto corner = [&](size_t at) {
        if (parts[at + 1].empty()) at = 0;
        return std::pair(std::stoi(parts[at + 3]) + (parts[at + 2].empty() ? cell.formula.rows : 0),
                         static_cast<int>(ColumnOf(parts[at + 1])) +
                             (parts[at].empty() ? cell.formula.columns : 0));
      };
      if (sheet.starts_with('\'')) {
        sheet = absl::StrReplaceAll(sheet.substr(1, sheet.size() - 2), {{"''", "'"}});
      }
      const auto& sheets = report_.document.sheets;
      const auto found = sheet.empty() ? sheets.begin() + static_cast<ptrdiff_t>(cell.sheet)
                                       : std::ranges::find(sheets, sheet, &Sheet::name);
      referred_.push_back(found == sheets.end()
                              ? Referred{.is_known = false}
                              : CellsIn(*found, {corner(0).first, corner(0).second, corner(4).first,
                                                 corner(4).second}));
      std::ranges::copy(referred_.back().figures,
                        std::back_inserter(formulas_.references[target_]));
    }
    absl::StrAppend(&sql, rest);
    // Two minus signs would start a comment.
    return absl::StrReplaceAll(sql, {{"-", " - "}, {"/", " / "}});
  }

  Referred CellsIn(const Sheet& sheet, const CellRange& range) {
    const std::vector<Passage>& passages = report_.document.passages;
    Referred referred{.is_one_cell = range.first_row == range.last_row &&
                                     range.first_column == range.last_column};
    const auto place_of = [&](size_t each) {
      return std::pair(passages[each].row, passages[each].column);
    };
    const auto from = [&](int row) {
      return std::ranges::lower_bound(sheet.cells, std::pair(row, range.first_column), {},
                                      place_of);
    };
    for (auto each = from(range.first_row);
         each != sheet.cells.end() && passages[*each].row <= range.last_row;) {
      const Passage& cell = passages[*each];
      if (++referred_count_ > kMaxReferredCells) return {.is_known = false};
      if (!range.Has(cell.row, cell.column)) {
        each = from(cell.row + (cell.column > range.last_column ? 1 : 0));
        continue;
      }
      const std::vector<FigureId>& figures = report_.figures_in[*each++];
      if (!cell.shift && !cell.is_error && !referred.is_one_cell) continue;
      const bool is_figure =
          cell.number && figures.size() == 1 && report_.figures[figures[0]].is_plain();
      if (is_figure) referred.figures.push_back(figures[0]);
      // A format may show zero as a dash.
      referred.is_known &= is_figure || (cell.shift && !cell.number && !cell.is_error);
    }
    return referred;
  }

  void Push(Relation::Step step) { relation_.steps.push_back(step); }

  const Referred* ReferredBy(const Expression& value) const {
    size_t index = 0;
    const bool is_reference =
        value.kind == Expression::Kind::kColumn && value.text.starts_with('r') &&
        absl::SimpleAtoi(value.text.substr(1), &index) && index < referred_.size();
    return is_reference && referred_[index].is_known ? &referred_[index] : nullptr;
  }

  void PushSum(std::span<const FigureId> figures) {
    Push({.kind = kConstant, .constant = 0});
    for (const FigureId id : figures) {
      Push({kInput, relation_.inputs.size(), -report_.figures[id].stored_shift});
      Push({kAdd});
      relation_.inputs.push_back(id);
    }
  }

  // Any other constant is an assumption that nothing checks.
  bool CompileConstant(const std::string& text) {
    if (!IsOneOf(text, "0 1 100 1000 1000000 1000000000")) return false;
    Push({.kind = kConstant, .constant = std::stoll(text)});
    return true;
  }

  bool CompileSum(std::span<const Expression> arguments, bool averages) {
    const size_t start = relation_.inputs.size();
    Push({.kind = kConstant, .constant = 0});
    for (const Expression& argument : arguments) {
      const Referred* const referred = ReferredBy(argument);
      if (referred == nullptr) return false;
      PushSum(referred->figures);
      Push({kAdd});
      if (arguments.size() == 1) NoteLeftOut(referred->figures);
    }
    if (!averages) return true;
    Push({.kind = kConstant, .constant = static_cast<int64_t>(relation_.inputs.size() - start)});
    Push({kDivide});
    return true;
  }

  bool Compile(const Expression& value) {
    if (const Referred* const referred = ReferredBy(value)) {
      PushSum(referred->figures);
      return referred->is_one_cell;
    }
    if (value.kind == Expression::Kind::kNumber) return CompileConstant(value.text);
    const std::vector<Expression>& arguments = value.arguments;
    if (value.kind != Expression::Kind::kCall || arguments.empty()) return false;
    if (IsOneOf(value.text, "sum average")) return CompileSum(arguments, value.text == "average");
    if (IsOneOf(value.text, "iferror round")) return Compile(arguments[0]);
    const size_t sign = std::string_view("+-*/").find(value.text);
    if (value.text.size() != 1 || sign == std::string_view::npos) return false;
    if (arguments.size() == 1) Push({.kind = kConstant, .constant = 0});
    if (!std::ranges::all_of(arguments, std::bind_front(&FormulaReader::Compile, this))) {
      return false;
    }
    Push({std::array{kAdd, kSubtract, kMultiply, kDivide}[sign]});
    return true;
  }

  void NoteLeftOut(std::span<const FigureId> summed) {
    if (summed.size() < 2) return;
    const BlockPlace& first = places_[summed[0]];
    const BlockPlace& last = places_[summed.back()];
    const size_t axis = first.lines[kRows] == last.lines[kRows] ? kColumns : kRows;
    if (first.block == nullptr || first.block != last.block ||
        first.lines[1 - axis] != last.lines[1 - axis]) {
      return;
    }
    const std::vector<Line>& lines = first.block->axes[axis].lines;
    std::vector<FigureId> rest;
    for (const auto& [end, step] :
         {std::pair(first.lines[axis], -1), std::pair(last.lines[axis], 1)}) {
      for (size_t line = end + step; line < lines.size() && !lines[line].is_total(); line += step) {
        const FigureId id = first.block->At(axis, line, first.lines[1 - axis]);
        if (id == target_) break;
        if (id == kNoFigure || report_.figures[id].number.value == Fraction()) continue;
        if (report_.figures[id].is_percent != report_.figures[summed[0]].is_percent) break;
        rest.push_back(id);
      }
    }
    if (!rest.empty() && 2 * rest.size() <= summed.size()) formulas_.left_out[target_] = rest;
  }

  const Report& report_;
  Rules& rules_;
  std::vector<BlockPlace> places_;  // For each figure.
  std::map<std::pair<const Block*, size_t>, size_t> block_rules_;
  Formulas formulas_;
  size_t referred_count_ = 0;
  // These are of the formula in hand.
  FigureId target_ = kNoFigure;
  std::vector<Referred> referred_;
  Relation relation_;
};

}  // namespace

Formulas Formulas::Read(const Report& report, Rules& rules) {
  return FormulaReader(report, rules).Run();
}

}  // namespace tablecheck::report
