#include "core/audit/filter.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/readers/columns.h"
#include "core/sql/sql_scanner.h"

namespace tablecheck::audit {

namespace {

constexpr size_t kDateChars = 10;

bool StartsAsIsoDate(std::string_view text) {
  return text.size() >= 7 && text[4] == '-' &&
         std::ranges::all_of(text.substr(0, 4), absl::ascii_isdigit) &&
         absl::ascii_isdigit(text[5]) && absl::ascii_isdigit(text[6]);
}

// Whether text and time disagree on the order of a date and time, `cell`, and `literal`.
// `splits_days` is whether the comparison treats all of one day alike.
bool IsTimeMisordered(std::string_view cell, std::string_view literal, bool splits_days) {
  if (cell.size() <= kDateChars || literal.size() < kDateChars) return false;
  if (literal.size() > kDateChars) return cell[kDateChars] != literal[kDateChars];
  return !splits_days && cell.starts_with(literal);
}

}  // namespace

class Filter::Parser {
 public:
  Parser(std::string_view text, Plan& plan, std::vector<Step>& steps)
      : sql_(text), plan_(plan), steps_(steps) {}

  absl::Status ParseAll() {
    TC_RETURN_IF_ERROR(ParseOr(0));
    return sql_.AtEnd() ? absl::OkStatus() : sql_.Expected("AND, OR or the end");
  }

 private:
  static constexpr int kMaxNesting = 64;

  absl::Status ParseOr(int depth) {
    TC_RETURN_IF_ERROR(ParseAnd(depth));
    while (sql_.TakeKeyword("or")) {
      TC_RETURN_IF_ERROR(ParseAnd(depth));
      steps_.push_back({Operation::kOr});
    }
    return absl::OkStatus();
  }

  absl::Status ParseAnd(int depth) {
    TC_RETURN_IF_ERROR(ParseNot(depth));
    while (sql_.TakeKeyword("and")) {
      TC_RETURN_IF_ERROR(ParseNot(depth));
      steps_.push_back({Operation::kAnd});
    }
    return absl::OkStatus();
  }

  absl::Status ParseNot(int depth) {
    if (depth > kMaxNesting) {
      return Refusal(kLimitExceeded, "",
                     absl::StrCat("conditions may be nested at most ", kMaxNesting, " deep"));
    }
    if (sql_.TakeKeyword("not")) {
      TC_RETURN_IF_ERROR(ParseNot(depth + 1));
      steps_.push_back({Operation::kNot});
      return absl::OkStatus();
    }
    if (!sql_.TakeSymbol("(")) return ParseCondition();
    TC_RETURN_IF_ERROR(ParseOr(depth + 1));
    return sql_.TakeSymbol(")") ? absl::OkStatus() : sql_.Expected("a closing parenthesis");
  }

  absl::Status ParseCondition() {
    Step step{Operation::kCompare};
    TC_ASSIGN_OR_RETURN(const bool value_is_first, TakeLiteral(step.literal));
    if (value_is_first) {
      if (!TakeComparison(step)) return sql_.Expected("a comparison");
      std::swap(step.if_less, step.if_greater);
      TC_RETURN_IF_ERROR(ParseColumn(step));
      steps_.push_back(std::move(step));
      return absl::OkStatus();
    }
    TC_RETURN_IF_ERROR(ParseColumn(step));
    if (TakeComparison(step)) return ParseValue(step);
    const bool is_null_test = sql_.TakeKeyword("is");
    const bool negated = sql_.TakeKeyword("not");
    if (is_null_test) {
      if (!sql_.TakeKeyword("null")) return sql_.Expected("NULL");
      steps_.push_back({Operation::kIsNull, step.column});
    } else {
      TC_RETURN_IF_ERROR(ParseIn(step));
    }
    if (negated) steps_.push_back({Operation::kNot});
    return absl::OkStatus();
  }

  // SQL defines IN as equalities joined by OR.
  absl::Status ParseIn(Step& step) {
    if (!sql_.TakeKeyword("in")) {
      return sql_.Expected(
          "=, <>, <, <=, >, >=, IN or IS (a name with spaces needs double quotes)");
    }
    if (!sql_.TakeSymbol("(")) return sql_.Expected("a list in parentheses");
    step.if_equal = true;
    TC_RETURN_IF_ERROR(ParseValue(step));
    while (sql_.TakeSymbol(",")) {
      TC_RETURN_IF_ERROR(ParseValue(step));
      steps_.push_back({Operation::kOr});
    }
    return sql_.TakeSymbol(")") ? absl::OkStatus()
                                : sql_.Expected("a comma or a closing parenthesis");
  }

  absl::Status ParseColumn(Step& step) {
    const std::optional<std::string> name = sql_.TakeName();
    if (!name) return sql_.Expected("a column's name");
    step.column = plan_.AddColumn(*name);
    return absl::OkStatus();
  }

  absl::Status ParseValue(Step step) {
    TC_ASSIGN_OR_RETURN(const bool found, TakeLiteral(step.literal));
    if (!found) return sql_.Expected("a number, or text in single quotes like 'paid',");
    steps_.push_back(std::move(step));
    return absl::OkStatus();
  }

  bool TakeComparison(Step& step) {
    for (const std::string_view symbol : {"<=", ">=", "<>", "!=", "==", "=", "<", ">"}) {
      if (!sql_.TakeSymbol(symbol)) continue;
      const std::string_view outcomes = symbol == "!=" ? "<>" : symbol;
      step.if_less = absl::StrContains(outcomes, '<');
      step.if_equal = absl::StrContains(outcomes, '=');
      step.if_greater = absl::StrContains(outcomes, '>');
      return true;
    }
    return false;
  }

  absl::StatusOr<bool> TakeLiteral(Literal& literal) {
    if (std::optional<std::string> text = sql_.TakeText()) {
      literal = *std::move(text);
    } else if (const std::optional<std::string_view> number = sql_.TakeNumber()) {
      if (!Numeral::Scan(*number)) {
        return Refusal(
            kSyntaxError, "",
            absl::StrCat(Quote(*number), " is not a number; put text and dates in single quotes"));
      }
      TC_RETURN_IF_ERROR(ReadNumber(Cell::Text(*number), {}, literal.emplace<Decimal>()));
    } else if (sql_.TakeKeyword("true")) {
      literal = true;
    } else if (sql_.TakeKeyword("false")) {
      literal = false;
    } else {
      return sql_.TakeKeyword("null");
    }
    return true;
  }

  SqlScanner sql_;
  Plan& plan_;
  std::vector<Step>& steps_;
};

absl::StatusOr<Filter> Filter::Parse(std::string_view text, NumberFormat format, Plan& plan) {
  Filter filter;
  TC_RETURN_IF_ERROR(Parser(text, plan, filter.steps_).ParseAll());
  filter.format_ = format;
  filter.columns_ = plan.columns;
  return filter;
}

absl::StatusOr<Filter::Truth> Filter::Compare(const Step& step, const Cell& cell) const {
  if (cell.is_null() || std::holds_alternative<std::monostate>(step.literal)) return kUnknown;
  std::strong_ordering order = std::strong_ordering::equal;
  if (const auto* literal = std::get_if<Decimal>(&step.literal)) {
    Decimal number;
    TC_RETURN_IF_ERROR(ReadNumber(cell, format_, number));
    order = number <=> *literal;
  } else if (const auto* text = std::get_if<std::string>(&step.literal)) {
    order = cell.has_text() ? cell.text() <=> *text : PrintCell(cell) <=> *text;
  } else {
    const std::string word = absl::AsciiStrToLower(PrintCell(cell));
    if (word != "true" && word != "false") {
      return Refusal(kWrongType, "",
                     absl::StrCat(Quote(PrintCell(cell)), " is neither true nor false"));
    }
    order = (word == "true") <=> std::get<bool>(step.literal);
  }
  const bool holds = (std::is_lt(order) && step.if_less) || (std::is_eq(order) && step.if_equal) ||
                     (std::is_gt(order) && step.if_greater);
  return holds ? kTrue : kFalse;
}

absl::StatusOr<bool> Filter::Keeps(std::span<const Cell> row) const {
  absl::InlinedVector<Truth, 32> stack;
  for (const Step& step : steps_) {
    if (step.operation == Operation::kCompare) {
      const absl::StatusOr<Truth> truth = Compare(step, row[step.column]);
      if (!truth.ok()) return Within("column " + Quote(columns_[step.column]), truth.status());
      stack.push_back(*truth);
    } else if (step.operation == Operation::kIsNull) {
      stack.push_back(row[step.column].is_null() ? kTrue : kFalse);
    } else if (step.operation == Operation::kNot) {
      stack.back() = static_cast<Truth>(kTrue - stack.back());
    } else {
      const Truth right = stack.back();
      stack.pop_back();
      Truth& left = stack.back();
      left = step.operation == Operation::kAnd ? std::min(left, right) : std::max(left, right);
    }
  }
  return stack.back() == kTrue;
}

void Filter::NoteSurprises(std::span<const Cell> rows, Notes& notes) const {
  for (const Step& step : steps_) {
    const auto* literal = std::get_if<std::string>(&step.literal);
    if (literal == nullptr) continue;
    const auto note_if_any = [&](std::string_view surprise, auto is_surprising) {
      for (size_t i = step.column; i < rows.size(); i += columns_.size()) {
        if (rows[i].kind() == Cell::Kind::kText && is_surprising(rows[i].text())) {
          return notes.Add(
              absl::StrCat("Some cells of column ", Quote(columns_[step.column]), " ", surprise));
        }
      }
    };
    if (StartsAsIsoDate(*literal)) {
      note_if_any("are not ISO dates, and were compared as text.", std::not_fn(StartsAsIsoDate));
      note_if_any(
          "have a time of day that is spelt unlike the filter's, and were compared as text.",
          [&](std::string_view cell) {
            return IsTimeMisordered(cell, *literal, step.if_equal == step.if_greater);
          });
    } else if (step.if_less == step.if_greater) {
      note_if_any(
          "differ from the filter's text only in letter case or outer spaces, and count as "
          "different.",
          [&](std::string_view cell) {
            return !SameText(cell, *literal) && NamesAreAlike(cell, *literal);
          });
    }
  }
}

}  // namespace tablecheck::audit
