// Expressions whose names and types are settled.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/program.h"
#include "core/sql/syntax/tokens.h"
#include "core/values/column_spelling.h"
#include "core/values/text_kind.h"

namespace tablecheck {

class Source;
struct Doubts;
struct Scalar;

// Equal expressions are the same term, and each column is a term of its own.
using Term = const Scalar*;
using TermSet = absl::flat_hash_set<Term>;
using TermMap = absl::flat_hash_map<Term, Term>;

// Subqueries can stack their expressions, and each level takes some stack.
inline constexpr int kMaxTermHeight = 1024;

// A column of a table.
struct Origin {
  bool operator==(const Origin&) const = default;

  Source* table = nullptr;
  size_t column = 0;
  const Spelling* spelling = nullptr;
};

// What numbers may be. It only decides how quickly they are added up and joined.
enum class Exactness : uint8_t { kDecimal, kFraction, kBounded };

// What stays true of values wherever they are copied to.
struct Traits {
  // That of its origins together, or `otherwise` if it has none.
  Spelling SpellingOr(const Spelling& otherwise = {}) const;

  Type type = Type::kUntyped;
  std::string name;               // The column that they are, for messages.
  std::optional<int> places;      // That PostgreSQL would write a number with, if that is known.
  std::vector<Origin> origins;    // Of untyped cells.
  bool is_sum = false;            // Untyped only because it adds a column that has no cells.
  std::string_view currency;      // That the cells of numbers were written with.
  bool is_foreign_clock = false;  // From AT TIME ZONE, and so not of the caller's zone.
  bool is_neighbour = false;      // From lag or lead, and so null at an edge by design.
  NumberKind number_kind = NumberKind::kDecimal;  // Of text: an integer, if it starts with one.
  Exactness exactness = Exactness::kDecimal;
  // Under dynamic types: whether it is a column or a cast, to whose type the other side of a
  // comparison is brought.
  bool has_affinity = false;
  bool are_truths = false;  // Numbers that are declared as booleans, where those are 0 and 1.
  TextKind text_kind = TextKind::kPlain;
};

struct Scalar : Traits {
  enum class Kind : uint8_t {
    kColumn,
    kConstant,
    kCall,
    kChoice,  // As for Program::AddChoice.
    kAnd,
    kOr,
    kNot,
    kDoubted,  // Its first argument. See Doubts.
  };

  bool is_constant() const { return kind == Kind::kConstant; }
  bool is_null() const { return is_constant() && constant.is_null(0); }
  bool is_true() const {
    return type == Type::kBoolean && is_constant() && !is_null() && constant.Get<uint8_t>()[0] != 0;
  }
  // Whether a hash of its two sides can test it.
  bool is_equality() const {
    return (comparison == kEqual || matches_null) &&
           std::max(arguments[0]->exactness, arguments[1]->exactness) != Exactness::kBounded;
  }
  // Of a constant that has cells.
  std::string_view text() const { return constant.Get<Cell>()[0].text(); }
  bool Uses(const TermSet& set) const;
  bool UsesOnly(const TermSet& set) const;

  Kind kind = Kind::kCall;
  std::string label;  // With the type and the arguments, it tells this from every other term.
  std::vector<Term> arguments;
  Kernel kernel;
  Vector constant;
  std::shared_ptr<const Doubts> doubts;

  bool is_literal = false;  // Quoted text or NULL, whose use decides its type.
  bool keeps_nulls = true;  // Whether a call is null wherever an argument is.
  bool may_fail = false;    // Then a condition before it can keep a row from it.
  std::optional<Comparison> comparison;
  bool matches_null = false;  // IS NOT DISTINCT FROM.
  Place place;                // For a refusal, unless it has a name.
  Term own_clock = nullptr;   // For instants from text with offsets: the clocks that were written.

  // For a key of ROLLUP: a column that is true where this one is left out for a total.
  Term is_total = nullptr;
  bool is_key = false;  // Of a GROUP BY.
  // For values from just one item of a FROM: a number for that item, and a column of ids for its
  // rows. The ids are there only in a run that counts repeats.
  int item = 0;
  Term row_id = nullptr;

  // Set by Terms.
  size_t id = 0;
  int height = 1;
  std::vector<Term> columns;  // Those that it uses.
};

// Makes terms, and owns them. Whatever depends on constants alone becomes a constant.
class Terms {
 public:
  // A new column, which stays the caller's to change until it is first used.
  Scalar* Column(const Traits& traits);
  Term Make(Scalar scalar);
  Term Call(std::string label, const Traits& traits, std::vector<Term> arguments, Kernel kernel);
  // The same values as another type that is kept in the same way.
  Term Retyped(Term values, Type type);

  // The same values with those traits.
  Term Marked(Term values, NumberKind kind, bool has_affinity = false);
  // `value` has one row.
  Term Constant(const Vector& value, std::optional<int> places = std::nullopt,
                bool is_literal = false);
  Term Number(const Decimal& number, Type type = Type::kNumber);
  Term Whole(int64_t number) { return Number(Decimal(number)); }
  Term Boolean(bool truth) { return Constant({Type::kBoolean, Flags(1, truth ? 1 : 0)}); }
  Term Text(std::string_view text, bool is_literal = false);
  Term Null(Type type) { return Constant(Vector::Nulls(type, 1), 0); }

  // The arguments of these have the types that their kernels take.
  Term Compare(Term left, Comparison comparison, Term right);
  Term Same(Term left, Term right);
  Term IsNull(Term values);
  Term IsTrue(Term condition);
  Term Not(Term condition);
  Term And(std::vector<Term> conditions) {
    return Connect(Scalar::Kind::kAnd, std::move(conditions));
  }
  Term Or(std::vector<Term> conditions) {
    return Connect(Scalar::Kind::kOr, std::move(conditions));
  }
  Term Choice(std::vector<Term> conditions_and_values);
  Term OnlyWhere(Term condition, Term values) {
    return Choice({condition, values, Null(values->type)});
  }
  Term Coalesce(const std::vector<Term>& values);
  Term OneOrZero(Term truths) {
    return Choice({truths, Whole(1), Not(truths), Whole(0), Null(Type::kNumber)});
  }

  // `replacements` also gains what each part of `term` became.
  Term Replace(Term term, TermMap& replacements);

  bool HasAny(Type type) const { return std::ranges::count(scalars_, type, &Scalar::type) > 0; }

  bool MayAnyFail() const { return std::ranges::any_of(scalars_, &Scalar::may_fail); }

  // The SQL that new terms come from.
  Place place;

 private:
  Term Connect(Scalar::Kind kind, std::vector<Term> conditions);
  std::optional<Term> Simplified(const Scalar& scalar);

  std::deque<Scalar> scalars_;
  absl::flat_hash_map<
      std::tuple<Scalar::Kind, Type, std::string, std::vector<Term>, NumberKind, bool>, Term>
      made_;
};

// What Terms::Marked was given.
Term Unmarked(Term values);

// The terms of an AND; or `condition` alone.
std::vector<Term> ConjunctsOf(Term condition);
// What holds for the values of all of them, which have one type.
Traits CommonTraits(std::span<const Term> values);

}  // namespace tablecheck
