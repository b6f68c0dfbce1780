// The part of Binder that turns expressions into terms.
#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/functions/arithmetic.h"
#include "core/engine/functions/logic.h"
#include "core/sql/binder/aggregates.h"
#include "core/sql/binder/binder.h"
#include "core/sql/syntax/parser.h"
#include "core/sql/terms/compiler.h"
#include "core/sql/terms/conditions.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {

namespace {

void SetEveryPlace(Expression& expression, const Place& place) {
  expression.place = place;
  for (Expression& argument : expression.arguments) SetEveryPlace(argument, place);
}

}  // namespace

bool HasSubquery(const Expression& expression) {
  return expression.query != nullptr || std::ranges::any_of(expression.arguments, HasSubquery);
}

Binder::Binder(Binding& binding, Nodes& nodes, Catalog catalog)
    : binding_(binding), terms_(binding.terms), nodes_(nodes), catalog_(std::move(catalog)) {
  binding_.Expand = std::bind_front(&Binder::Expand, this);
}

Bound Binder::Expand(std::string_view sql, const std::vector<Term>& arguments) {
  TC_ASSIGN_OR_RETURN(Expression expression, Parser(sql, Parser::Input::kQuery).ParseExpression());
  SetEveryPlace(expression, terms_.place);
  Block block;
  for (char name = 'a'; const Term argument : arguments) {
    block.columns.push_back({std::string(1, name++), argument});
  }
  const Dialect* const dialect = std::exchange(binding_.dialect, &Dialect::Usual());
  const bool is_faithful = std::exchange(binding_.is_faithful, true);
  Bound result = Bind(expression, block);
  binding_.dialect = dialect;
  binding_.is_faithful = is_faithful;
  return result;
}

Bound Binder::Bind(const Expression& expression, Block& block) {
  TC_ASSIGN_OR_RETURN(const Term term, BindKind(expression, block));
  terms_.place = expression.place;
  if (term->height <= kMaxTermHeight) return term;
  return expression.place.Refuse(
      kLimitExceeded, absl::StrCat("with those that it uses, an expression may be at most ",
                                   kMaxTermHeight, " steps deep"));
}

Bound Binder::BindCondition(const Expression& expression, Block& block) {
  TC_ASSIGN_OR_RETURN(const Term term, Bind(expression, block));
  return As(binding_, term, Type::kBoolean);
}

Binder::Bounds Binder::BindEach(std::span<const Expression> expressions, Block& block) {
  std::vector<Term> terms;
  for (const Expression& expression : expressions) {
    TC_ASSIGN_OR_RETURN(terms.emplace_back(), Bind(expression, block));
  }
  return terms;
}

Binder::Bounds Binder::BindParts(const Expression& expression, Block& block) {
  using enum Expression::Kind;
  const bool is_case = expression.kind == kCase || expression.kind == kCaseOf;
  const bool coalesces = expression.kind == kCall && IsOneOf(expression.text, "coalesce ifnull");
  const bool may_stop = is_case || coalesces || expression.kind == kAnd || expression.kind == kOr;
  if (!binding_.method.is_lazy || !may_stop || !HasSubquery(expression)) {
    return BindEach(expression.arguments, block);
  }
  const Term outer_guard = block.guard;
  const size_t first = expression.kind == kCaseOf ? 1 : 0;
  std::vector<Term> is_undecided = {outer_guard != nullptr ? outer_guard : terms_.Boolean(true)};
  std::vector<Term> parts;
  for (const Expression& argument : expression.arguments) {
    TC_ASSIGN_OR_RETURN(const Term part, Bind(argument, block));
    parts.push_back(part);
    if (parts.size() == expression.arguments.size()) break;
    block.guard = terms_.And(is_undecided);
    if (is_case && (parts.size() - first) % 2 == 0) continue;
    Term decides = coalesces ? terms_.Not(terms_.IsNull(part)) : As(binding_, part, Type::kBoolean);
    if (first > 0) {
      TC_ASSIGN_OR_RETURN(decides, BindAmong(binding_, parts[0], {&part, 1}));
    }
    decides = terms_.IsTrue(expression.kind == kAnd ? terms_.Not(decides) : decides);
    is_undecided.push_back(terms_.Not(decides));
    block.guard = terms_.And({block.guard, is_case ? decides : is_undecided.back()});
  }
  block.guard = outer_guard;
  return parts;
}

Bound Binder::BindNumber(const Expression& literal) {
  const absl::StatusOr<WrittenNumber> number = ReadNumber(Cell::Text(literal.text));
  if (!number.ok()) return literal.place.Locate(number.status());
  NumberKind kind = binding_.dialect->decimal_literals;
  if (literal.text.find_first_of("eE") != std::string::npos) {
    kind = binding_.dialect->exponent_literals;
  }
  if (int64_t whole = 0; absl::SimpleAtoi(literal.text, &whole)) {
    kind = IsBigInteger(whole) ? NumberKind::kBigInteger : NumberKind::kInteger;
  }
  return binding_.OfKind(terms_.Number(number->value), kind);
}

Bound Binder::BindKind(const Expression& expression, Block& block) {
  const std::vector<Expression>& arguments = expression.arguments;
  if (expression.kind == Expression::Kind::kColumn) return BindColumn(expression, block);
  if (expression.kind == Expression::Kind::kCall) return BindCall(expression, block);
  if (expression.kind == Expression::Kind::kSubquery) return BindScalar(expression, block);
  if (expression.kind == Expression::Kind::kExists) return BindExists(expression, block);
  if (expression.kind == Expression::Kind::kAny) {
    return BindAny(expression, block, /*is_negated=*/false);
  }
  if (expression.kind == Expression::Kind::kIn && arguments[0].kind == Expression::Kind::kRow) {
    return BindRowIn(expression, block);
  }
  if (expression.kind == Expression::Kind::kNot && arguments[0].kind == Expression::Kind::kAny) {
    TC_ASSIGN_OR_RETURN(const Term is_among, BindAny(arguments[0], block, /*is_negated=*/true));
    return terms_.Not(is_among);
  }
  TC_ASSIGN_OR_RETURN(std::vector<Term> parts, BindParts(expression, block));
  terms_.place = expression.place;
  switch (expression.kind) {
    case Expression::Kind::kNull:
      return terms_.Constant(Vector::Nulls(Type::kText, 1), std::nullopt, /*is_literal=*/true);
    case Expression::Kind::kBoolean:
      return terms_.Boolean(expression.text == "true");
    case Expression::Kind::kText:
      return terms_.Text(expression.text, /*is_literal=*/true);
    case Expression::Kind::kNumber:
      return BindNumber(expression);
    case Expression::Kind::kCast:
    case Expression::Kind::kTryCast: {
      std::vector<int> sizes;
      for (const Expression& size : std::span(arguments).subspan(1)) {
        if (!absl::SimpleAtoi(size.text, &sizes.emplace_back()) ||
            sizes.back() > kMaxExponent * 1000) {
          return size.place.Refuse(kSyntaxError, "expected a small whole number");
        }
      }
      return (expression.kind == Expression::Kind::kCast ? CastInDialect : TryCast)(
          binding_, parts[0], expression.text, sizes);
    }
    case Expression::Kind::kCase:
    case Expression::Kind::kCaseOf:
      return BindCaseExpression(expression, std::move(parts));
    case Expression::Kind::kCompare:
      return BindBound(binding_, parts[0], expression.comparison, parts[1]);
    case Expression::Kind::kIn:
      return BindAmong(binding_, parts[0], std::span(parts).subspan(1));
    case Expression::Kind::kBetween: {
      TC_ASSIGN_OR_RETURN(const Term is_from, BindBound(binding_, parts[0], kAtLeast, parts[1]));
      TC_ASSIGN_OR_RETURN(const Term is_until, BindBound(binding_, parts[0], kAtMost, parts[2]));
      return terms_.And({is_from, is_until});
    }
    case Expression::Kind::kIsNull:
      return terms_.IsNull(parts[0]);
    case Expression::Kind::kIsSame:
      return BindSame(binding_, parts[0], parts[1]);
    case Expression::Kind::kNot:
    case Expression::Kind::kAnd:
    case Expression::Kind::kOr:
      for (Term& part : parts) part = As(binding_, part, Type::kBoolean);
      if (expression.kind == Expression::Kind::kNot) {
        const std::vector<Expression>& list = arguments[0].arguments;
        if (arguments[0].kind == Expression::Kind::kIn && list.size() > 2 &&
            std::ranges::count(list, Expression::Kind::kNull, &Expression::kind) > 0) {
          binding_.notes.Add(expression.place.Warn(
              kNotInWithNull, absl::StrCat("At ", expression.place.Describe(),
                                           ", the list has a null, so NOT IN is true of no row.")));
        }
        return terms_.Not(parts[0]);
      }
      return expression.kind == Expression::Kind::kAnd ? terms_.And(parts) : terms_.Or(parts);
    default:
      return expression.place.Unsupported(
          expression.kind == Expression::Kind::kStar ? "* in this place" : "a row in this place");
  }
}

Bound Binder::BindCall(const Expression& call, Block& block) {
  const CallClauses& clauses = *call.clauses;
  if (clauses.window || IsAggregate(*binding_.dialect, call)) {
    return AggregateBinder(*this, call, block).Bind();
  }
  if (clauses.is_distinct || clauses.filter || clauses.within_group || !clauses.order.empty()) {
    return call.place.Unsupported("the aggregate " + Quote(call.text));
  }
  if (IsWindowFunction(call.text)) {
    return call.place.Refuse(kSyntaxError, call.text + " needs OVER");
  }
  if (call.text == "generate_series") return BindSeries(call, block);
  if (!IsFunction(*binding_.dialect, call.text)) {
    return call.place.Unsupported("the function " + Quote(call.text));
  }
  TC_ASSIGN_OR_RETURN(std::vector<Term> arguments, BindParts(call, block));
  terms_.place = call.place;
  // The term of a fixed date no longer shows that it was truncated.
  if (call.text == "timezone" && arguments.size() == 2 && arguments[1]->is_constant() &&
      call.arguments[1].text == "date_trunc" && call.arguments[1].arguments.size() > 1) {
    TC_ASSIGN_OR_RETURN(const Term whole, Bind(call.arguments[1].arguments[1], block));
    if (whole->type == Type::kDate) arguments[1] = As(binding_, arguments[1], Type::kInstant);
  }
  if (call.text == "/" && block.grouping != nullptr) VaryWeights(call, arguments, block);
  return BindFunctionInDialect(binding_, call.text, std::move(arguments));
}

void Binder::VaryWeights(const Expression& quotient, std::span<Term> sides, Block& block) {
  const Definition* const dividend = block.grouping->SumUnder(sides[0]);
  const Definition* const divisor = block.grouping->SumUnder(sides[1]);
  if (dividend == nullptr || divisor == nullptr || dividend == divisor ||
      !binding_.Varies({Variation::Kind::kUnweightedMean, "", 0, quotient.place.part})) {
    return;
  }
  const Definition total = *dividend;
  const Definition weight = *divisor;
  const std::vector<Term>& factors = Unmarked(total.value)->arguments;
  const bool is_weighted =
      Unmarked(total.value)->label == "*" && std::ranges::count(factors, weight.value) > 0;
  const Term each = is_weighted ? factors[factors[0] == weight.value ? 1 : 0]
                                : terms_.Call("rough quotient", {Type::kNumber},
                                              {total.value, weight.value}, DivideRoughly);
  TermMap unweighted = {{total.column, block.grouping->Average(each)},
                        {weight.column, terms_.Whole(1)}};
  for (Term& side : sides) side = terms_.Replace(side, unweighted);
}

Bound Binder::BindCaseExpression(const Expression& expression, std::vector<Term> parts) {
  const Term subject = expression.kind == Expression::Kind::kCaseOf ? parts[0] : nullptr;
  if (subject != nullptr) parts.erase(parts.begin());
  std::vector<Term> values = {parts.back()};
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    TC_ASSIGN_OR_RETURN(parts[i], subject != nullptr ? BindAmong(binding_, subject, {&parts[i], 1})
                                                     : As(binding_, parts[i], Type::kBoolean));
    values.push_back(parts[i + 1]);
  }
  TC_RETURN_IF_ERROR(Unify(binding_, values));
  parts.back() = values[0];
  for (size_t i = 1; i < values.size(); ++i) parts[2 * i - 1] = values[i];
  return binding_.OfKind(terms_.Choice(std::move(parts)), values[0]->number_kind);
}

Bound Binder::AreEqual(std::span<const Term> one, std::span<const Term> other) {
  if (one.size() != other.size()) {
    return terms_.place.Refuse(kSyntaxError, "the two rows differ in width");
  }
  std::vector<Term> tests;
  for (size_t i = 0; i < one.size(); ++i) {
    TC_ASSIGN_OR_RETURN(tests.emplace_back(), BindAmong(binding_, one[i], other.subspan(i, 1)));
  }
  return terms_.And(tests);
}

Bound Binder::BindRowIn(const Expression& test, Block& block) {
  TC_ASSIGN_OR_RETURN(const std::vector<Term> row, BindEach(test.arguments[0].arguments, block));
  std::vector<Term> tests;
  for (const Expression& item : std::span(test.arguments).subspan(1)) {
    if (item.kind != Expression::Kind::kRow) {
      return item.place.Unsupported("comparing a row with this");
    }
    TC_ASSIGN_OR_RETURN(const std::vector<Term> other, BindEach(item.arguments, block));
    terms_.place = test.place;
    TC_ASSIGN_OR_RETURN(tests.emplace_back(), AreEqual(row, other));
  }
  return terms_.Or(tests);
}

absl::StatusOr<std::optional<int64_t>> Binder::BindCount(const Expression& expression,
                                                         std::string_view what) {
  if (HasSubquery(expression)) {
    return expression.place.Unsupported(absl::StrCat(what, " that is not a fixed number"));
  }
  Block nothing;
  TC_ASSIGN_OR_RETURN(const Term count, Bind(expression, nothing));
  TC_ASSIGN_OR_RETURN(const Vector value, Evaluate(AsWhole(binding_, count)));
  return value.is_null(0) ? std::nullopt : std::optional(value.Get<int64_t>()[0]);
}

Term Binder::Noting(Term sign, const Note& note) {
  Scalar noting{{Type::kBoolean},
                Scalar::Kind::kCall,
                note.text,
                {sign},
                [=, &notes = binding_.notes](Arguments signs) {
                  if (AnyTrue(signs[0])) notes.Add(note);
                  return Vector{Type::kBoolean, Flags(signs[0].size(), 1)};
                }};
  noting.keeps_nulls = false;
  return terms_.Make(std::move(noting));
}

}  // namespace tablecheck
