// The part of Binder for WITH RECURSIVE.
#include "core/sql/binder/binder.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck {
namespace {

// Whether what was bound for values of the one is right for those of the other.
bool BindAlike(const Traits& one, const Traits& other) {
  return std::tie(one.type, one.places, one.origins, one.number_kind, one.exactness) ==
         std::tie(other.type, other.places, other.origins, other.number_kind, other.exactness);
}

}  // namespace

absl::StatusOr<Relation> Binder::ReadLastRound(Block::Shared& shared) {
  if (!shared.stored) {
    return shared.query->place.Unsupported("a recursion that reads itself before its last UNION");
  }
  ++shared.read_count;
  Node* const reader = nodes_.Add({.kind = Node::Kind::kLastRound, .store = shared.recursion});
  Relation relation{reader, shared.stored->columns};
  for (size_t position = 0; NamedColumn& column : relation.columns) {
    column.term =
        reader->definitions.emplace_back(terms_.Column(*column.term), nullptr, position++).column;
  }
  return relation;
}

Binder::Bounds Binder::MeetInRecursion(Term first, Term later) {
  if (binding_.dialect->recursion_keeps_first_types && !first->is_null() &&
      !(IsUntyped(first) && IsUntyped(later))) {
    TC_ASSIGN_OR_RETURN(
        first, IsUntyped(first) ? AsSurveyed(binding_, first) : As(binding_, first, first->type));
    later = As(binding_, later, first->type);
    if (first->type == Type::kNumber && IsInteger(first->number_kind)) {
      TC_ASSIGN_OR_RETURN(later, Cast(binding_, later, "bigint", {}));
    } else if (first->type == Type::kNumber && first->number_kind == NumberKind::kDecimal &&
               first->places) {
      later = Rounded(binding_, later, *first->places);
    }
    later = binding_.OfKind(later, first->number_kind);
  }
  std::vector<Term> both = {first, later};
  TC_RETURN_IF_ERROR(Unify(binding_, both));
  return both;
}

absl::StatusOr<Relation> Binder::BindRecursion(const Block::Shared& shared) {
  const Query& query = *shared.query;
  const Place& place = query.place;
  if (!query.order.empty() || (binding_.dialect->has_flat_grammar && query.keeps_repeats &&
                               query.operands[1].select.is_distinct)) {
    return place.Unsupported("a recursion with ORDER BY or DISTINCT");
  }
  // A mistake could keep it from ending.
  const bool is_faithful = std::exchange(binding_.is_faithful, true);
  Node* const node = nodes_.Add({.kind = Node::Kind::kRecursion, .place = place});
  Block& own = blocks_.emplace_back(
      Block{.outer = shared.outer,
            .named = Block::Shared{.query = &query, .alias = shared.alias, .recursion = node}});
  Block::Shared& itself = own.named.value();
  TC_ASSIGN_OR_RETURN(const Relation first,
                      BindInner(query.operands[0], WithNamedQueries(query, &own)));
  Relation& result = itself.stored.emplace(Relation{node, first.columns});
  TC_RETURN_IF_ERROR(Rename(*shared.alias, place, result));

  // A later round may widen a column, and then it is bound again for the wider one.
  constexpr int kMaxWidenings = 8;
  for (int widenings = 0; node->inputs.empty(); ++widenings) {
    if (widenings > kMaxWidenings) {
      return place.Unsupported("a recursion whose columns keep changing their types");
    }
    TC_ASSIGN_OR_RETURN(const Relation later,
                        BindInner(query.operands[1], WithNamedQueries(query, &own)));
    if (later.columns.size() != first.columns.size()) {
      return place.Refuse(kSyntaxError, "its parts have different numbers of columns");
    }
    terms_.place = place;
    std::vector<Node*> inputs = {nodes_.Add({Node::Kind::kCompute, {first.node}}),
                                 nodes_.Add({Node::Kind::kCompute, {later.node}})};
    const auto written = [](const NamedColumn& column) {
      return column.literal != nullptr ? column.literal : column.term;
    };
    bool is_settled = true;
    for (size_t i = 0; NamedColumn& column : result.columns) {
      TC_ASSIGN_OR_RETURN(const std::vector<Term> both,
                          MeetInRecursion(written(first.columns[i]), written(later.columns[i])));
      Scalar* const common = terms_.Column(CommonTraits(both));
      common->has_affinity = first.columns[i].term->has_affinity;
      is_settled &= BindAlike(*common, *column.term);
      column = {.name = column.name, .term = common};
      for (const size_t side : {0, 1}) inputs[side]->definitions.push_back({common, both[side]});
      ++i;
    }
    if (is_settled) node->inputs = inputs;
  }
  binding_.is_faithful = is_faithful;
  if (itself.read_count == 0) return BindInner(query, shared.outer);
  for (const NamedColumn& column : result.columns) {
    node->definitions.push_back({column.term});
    if (!query.keeps_repeats) {
      node->keys.push_back({nullptr, AsDistinguished(binding_, column.term)});
    }
  }
  if (!FreeColumnsOf(*node).empty()) {
    return place.Unsupported("a recursion that uses an outer query's columns");
  }
  TC_RETURN_IF_ERROR(BindCut(query, result));
  if (result.cut.count) node->cut.count = result.cut.offset + *result.cut.count;
  return AsInner(result);
}

}  // namespace tablecheck
