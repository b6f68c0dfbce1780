#include "core/sql/terms/term.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

#include "core/engine/functions/logic.h"
#include "core/engine/numbers.h"
#include "core/engine/table.h"
#include "core/values/rounding.h"

namespace tablecheck {
namespace {

using Kind = Scalar::Kind;

bool IsEarlier(Term one, Term other) { return one->id < other->id; }

// Whether that argument gives values, and does not just choose among them.
bool IsValue(const Scalar& scalar, size_t argument) {
  return scalar.kind != Kind::kChoice || argument % 2 == 1 ||
         argument + 1 == scalar.arguments.size();
}

void InheritFromArguments(Scalar& scalar) {
  scalar.columns.clear();
  scalar.height = 1;
  std::optional<Term> first;
  bool has_one_item = true;
  for (size_t i = 0; const Term argument : scalar.arguments) {
    scalar.columns.insert(scalar.columns.end(), argument->columns.begin(), argument->columns.end());
    scalar.height = std::max(scalar.height, argument->height + 1);
    scalar.may_fail |= argument->may_fail;
    if (scalar.type == Type::kNumber && !scalar.places) {
      scalar.exactness = std::max(scalar.exactness, argument->exactness);
    }
    if (!IsValue(scalar, i++) || argument->columns.empty()) continue;
    if (!first) first = argument;
    if (scalar.type == Type::kNumber && scalar.currency.empty()) {
      scalar.currency = argument->currency;
    }
    scalar.is_foreign_clock |= scalar.type == Type::kTimestamp && argument->is_foreign_clock;
    has_one_item &= (*first)->item == argument->item;
  }
  std::ranges::sort(scalar.columns, IsEarlier);
  scalar.columns.erase(std::ranges::unique(scalar.columns).begin(), scalar.columns.end());
  scalar.item = first && has_one_item ? (*first)->item : 0;
  scalar.row_id = first && has_one_item ? (*first)->row_id : nullptr;
}

}  // namespace

Spelling Traits::SpellingOr(const Spelling& otherwise) const {
  if (origins.empty()) return otherwise;
  Spelling common = *origins[0].spelling;
  for (const Origin& origin : std::span(origins).subspan(1)) {
    common = Spelling::Common(common, *origin.spelling);
  }
  return common;
}

bool Scalar::Uses(const TermSet& set) const {
  return std::ranges::any_of(columns, [&](Term column) { return set.contains(column); });
}

bool Scalar::UsesOnly(const TermSet& set) const {
  return std::ranges::all_of(columns, [&](Term column) { return set.contains(column); });
}

Scalar* Terms::Column(const Traits& traits) {
  Scalar& column = scalars_.emplace_back(Scalar{traits, Kind::kColumn});
  column.id = scalars_.size();
  column.columns = {&column};
  return &column;
}

std::optional<Term> Terms::Simplified(const Scalar& scalar) {
  const std::vector<Term>& arguments = scalar.arguments;
  if (scalar.kind == Kind::kDoubted && arguments[0]->is_constant()) return arguments[0];
  if (scalar.kind == Kind::kChoice) {
    if (arguments.size() == 1) return arguments[0];
    // An untyped column tells the choice's type, even from a branch that is never taken.
    const bool is_surveyed = scalar.type <= Type::kMixed && !scalar.origins.empty();
    if (is_surveyed || !arguments[0]->is_constant()) return std::nullopt;
    size_t next = 0;
    while (next + 1 < arguments.size() && arguments[next]->is_constant() &&
           !arguments[next]->is_true()) {
      next += 2;
    }
    if (next + 1 < arguments.size() && arguments[next]->is_true()) return arguments[next + 1];
    return Choice({arguments.begin() + static_cast<ptrdiff_t>(next), arguments.end()});
  }
  if (scalar.kind == Kind::kAnd || scalar.kind == Kind::kOr) {
    const Term decisive = Boolean(scalar.kind == Kind::kOr);
    if (std::ranges::count(arguments, decisive) > 0) return decisive;
  } else if (scalar.kernel && scalar.keeps_nulls &&
             std::ranges::any_of(arguments, &Scalar::is_null)) {
    return Null(scalar.type);
  }
  if (!scalar.kernel || !std::ranges::all_of(arguments, &Scalar::is_constant)) return std::nullopt;
  std::vector<Vector> values;
  values.reserve(arguments.size());
  for (const Term argument : arguments) values.push_back(argument->constant);
  // A refusal waits for a row that needs the value. A long value waits for a budget.
  constexpr size_t kMaxConstantBytes = 4096;
  const absl::StatusOr<Vector> value = scalar.kernel(values);
  if (!value.ok() || HeapBytes(*value) > kMaxConstantBytes) return std::nullopt;
  Vector typed = *value;
  typed.type = scalar.type;
  return Constant(typed, scalar.places);
}

Term Terms::Make(Scalar scalar) {
  Work::Poll();
  auto identity = std::tuple(scalar.kind, scalar.type, scalar.label, scalar.arguments,
                             scalar.number_kind, scalar.has_affinity);
  if (const auto found = made_.find(identity); found != made_.end()) return found->second;
  std::optional<Term> term = Simplified(scalar);
  if (!term) {
    InheritFromArguments(scalar);
    if (scalar.place.sql.empty()) scalar.place = place;
    scalar.id = scalars_.size() + 1;
    term = &scalars_.emplace_back(std::move(scalar));
  }
  return made_[std::move(identity)] = *term;
}

Term Terms::Call(std::string label, const Traits& traits, std::vector<Term> arguments,
                 Kernel kernel) {
  return Make({traits, Kind::kCall, std::move(label), std::move(arguments), std::move(kernel)});
}

Term Terms::Retyped(Term values, Type type) {
  Traits traits = *values;
  traits.type = type;
  return Call("retyped", traits, {values}, [type](Arguments arguments) {
    Vector retyped = arguments[0];
    retyped.type = type;
    return retyped;
  });
}

Term Terms::Marked(Term values, NumberKind kind, bool has_affinity) {
  if (values->number_kind == kind && values->has_affinity == has_affinity) return values;
  Scalar marked = values->is_constant()
                      ? *values
                      : Scalar{*values, Kind::kCall, "marked", {values}, [](Arguments same) {
                                 return same[0];
                               }};
  marked.number_kind = kind;
  marked.has_affinity = has_affinity;
  return Make(std::move(marked));
}

Term Terms::Constant(const Vector& value, std::optional<int> places, bool is_literal) {
  Scalar scalar{{value.type, "", places}, Kind::kConstant, is_literal ? "'" : "="};
  scalar.is_literal = is_literal;
  // So are the whole numbers that the binder makes, and a null widens nothing.
  if (value.type == Type::kNumber) scalar.number_kind = NumberKind::kInteger;
  scalar.constant = value.Repeated(1);
  if (value.is_null(0)) {
    scalar.constant = Vector::Nulls(value.type, 1);
  } else if (value.type == Type::kBoolean) {
    absl::StrAppend(&scalar.label, value.Get<uint8_t>()[0] != 0);
  } else if (HasCells(value.type)) {
    const auto text = std::make_shared<std::string>(value.Get<Cell>()[0].text());
    scalar.constant = {
        .type = value.type, .values = Buffer<Cell>(1, Cell::Text(*text)), .owner = text};
    absl::StrAppend(&scalar.label, "'", *text);
  } else if (HasBounds(value)) {
    scalar.exactness = Exactness::kBounded;
    absl::StrAppend(&scalar.label, "bounds ", scalars_.size());
  } else {
    const Value number = NumberAt(value, 0);
    const std::optional<Decimal> decimal = AsDecimal(*number);
    const Value plainest = decimal ? Fraction{*decimal} : number;
    scalar.constant = VectorOf({&plainest, 1}, value.type);
    absl::StrAppend(&scalar.label, number->ToString(), " ", places.value_or(-1));
  }
  return Make(std::move(scalar));
}

Term Terms::Number(const Decimal& number, Type type) {
  const Value value = Fraction{number};
  return Constant(VectorOf({&value, 1}, type), number.scale());
}

Term Terms::Text(std::string_view text, bool is_literal) {
  return Constant({Type::kText, Buffer<Cell>(1, Cell::Text(text))}, std::nullopt, is_literal);
}

Term Terms::Compare(Term left, Comparison comparison, Term right) {
  if (left->is_constant() && !right->is_constant()) {
    std::swap(left, right);
    comparison = comparison.Mirrored();
  }
  Scalar scalar{
      {Type::kBoolean},
      Kind::kCall,
      absl::StrCat("compare ", comparison.if_less, comparison.if_equal, comparison.if_greater),
      {left, right},
      [=](Arguments sides) { return tablecheck::Compare(sides[0], comparison, sides[1]); }};
  scalar.comparison = comparison;
  return Make(std::move(scalar));
}

Term Terms::Same(Term left, Term right) {
  Scalar scalar{{Type::kBoolean}, Kind::kCall, "same", {left, right}, [](Arguments sides) {
                  return AreSame(sides[0], sides[1]);
                }};
  scalar.keeps_nulls = false;
  scalar.matches_null = true;
  return Make(std::move(scalar));
}

Term Terms::IsNull(Term values) {
  Scalar scalar{{Type::kBoolean}, Kind::kCall, "is null", {values}, [](Arguments cells) {
                  return tablecheck::IsNull(cells[0]);
                }};
  scalar.keeps_nulls = false;
  return Make(std::move(scalar));
}

Term Terms::IsTrue(Term condition) {
  Scalar scalar{{Type::kBoolean}, Kind::kCall, "is true", {condition}, [](Arguments truths) {
                  return Vector{Type::kBoolean, truths[0].Get<uint8_t>()};
                }};
  scalar.keeps_nulls = false;
  return Make(std::move(scalar));
}

Term Terms::Not(Term condition) {
  return Make({{Type::kBoolean}, Kind::kNot, "", {condition}, [](Arguments truths) {
                 return tablecheck::Not(truths[0]);
               }});
}

Term Terms::Connect(Kind kind, std::vector<Term> conditions) {
  const Term neutral = Boolean(kind == Kind::kAnd);
  std::erase(conditions, neutral);
  if (conditions.size() < 2) return conditions.empty() ? neutral : conditions[0];
  return Make({{Type::kBoolean},
               kind,
               "",
               std::move(conditions),
               kind == Kind::kAnd ? tablecheck::And : tablecheck::Or});
}

Term Terms::Choice(std::vector<Term> conditions_and_values) {
  Scalar choice{{}, Kind::kChoice, "", std::move(conditions_and_values)};
  std::vector<Term> values;
  for (size_t i = 0; i < choice.arguments.size(); ++i) {
    if (IsValue(choice, i)) values.push_back(choice.arguments[i]);
  }
  static_cast<Traits&>(choice) = CommonTraits(values);
  return Make(std::move(choice));
}

Term Terms::Coalesce(const std::vector<Term>& values) {
  std::vector<Term> arguments;
  for (const Term value : values) arguments.insert(arguments.end(), {Not(IsNull(value)), value});
  arguments.erase(arguments.end() - 2);
  return Choice(std::move(arguments));
}

Term Terms::Replace(Term term, TermMap& replacements) {
  if (const auto found = replacements.find(term); found != replacements.end()) return found->second;
  if (term->columns.empty()) return term;
  std::vector<Term> arguments;
  arguments.reserve(term->arguments.size());
  for (const Term argument : term->arguments) arguments.push_back(Replace(argument, replacements));
  if (arguments == term->arguments) return replacements[term] = term;
  // Either side may have become a constant, which belongs on the right.
  if (term->comparison) {
    return replacements[term] = Compare(arguments[0], *term->comparison, arguments[1]);
  }
  Scalar changed = *term;
  changed.arguments = std::move(arguments);
  changed.own_clock = nullptr;
  return replacements[term] = Make(std::move(changed));
}

Term Unmarked(Term values) {
  return values->label == "marked" ? Unmarked(values->arguments[0]) : values;
}

std::vector<Term> ConjunctsOf(Term condition) {
  std::vector<Term> conjuncts;
  TermSet seen;
  for (std::vector<Term> left = {condition}; !left.empty();) {
    const Term term = left.back();
    left.pop_back();
    if (term->is_true() || !seen.insert(term).second) continue;
    if (term->kind == Kind::kAnd) {
      left.insert(left.end(), term->arguments.rbegin(), term->arguments.rend());
    } else {
      conjuncts.push_back(term);
    }
  }
  return conjuncts;
}

Traits CommonTraits(std::span<const Term> values) {
  std::optional<Traits> common;
  for (const Term value : values) {
    if (value->is_null()) continue;
    if (!common) common = *value;
    if (common->places != value->places) common->places.reset();
    if (common->name.empty()) common->name = value->name;
    common->text_kind = std::max(common->text_kind, value->text_kind);
    common->is_sum |= value->is_sum;
    common->exactness = std::max(common->exactness, value->exactness);
    for (const Origin& origin : value->origins) {
      if (std::ranges::count(common->origins, origin) == 0) common->origins.push_back(origin);
    }
  }
  return common.value_or(*values[0]);
}

}  // namespace tablecheck
