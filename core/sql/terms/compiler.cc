#include "core/sql/terms/compiler.h"

#include <algorithm>
#include <vector>

#include "absl/log/check.h"
#include "core/base/text.h"
#include "core/engine/functions/logic.h"

namespace tablecheck {

using Kind = Scalar::Kind;

std::vector<Type> TypesOf(std::span<const Term> terms) {
  std::vector<Type> types;
  for (const Term term : terms) types.push_back(term->type);
  return types;
}

absl::StatusOr<Vector> Evaluate(Term term) {
  Compiler compiler({});
  const Step step = compiler.Add(term);
  Frame::Memory memory;
  return Frame(compiler.program(), {.row_count = 1}, memory).Get(step);
}

Compiler::Compiler(std::span<const Term> columns, Job* job) : program_(TypesOf(columns), job) {
  for (Step step = 0; step < columns.size(); ++step) steps_[columns[step]] = step;
}

Step Compiler::Add(Term term) {
  if (const auto found = steps_.find(term); found != steps_.end()) return found->second;
  CHECK(term->kind != Kind::kColumn) << "a plan lacks column " << term->id;
  Step step = 0;
  if (term->is_constant()) {
    step = program_.AddConstant(term->constant);
  } else if (term->kind == Kind::kDoubted) {
    step = Add(term->arguments[0]);
  } else if (term->kind == Kind::kChoice) {
    std::vector<Step> arguments;
    arguments.reserve(term->arguments.size());
    for (const Term argument : term->arguments) arguments.push_back(Add(argument));
    step = program_.AddChoice(term->type, arguments);
  } else {
    step =
        term->kind == Kind::kAnd || term->kind == Kind::kOr ? AddConnective(term) : AddCall(term);
  }
  return steps_[term] = step;
}

// Constants stay out of the steps, so that a call on one column can work on its dictionary.
Step Compiler::AddCall(Term call) {
  const bool has_rows = !std::ranges::all_of(call->arguments, &Scalar::is_constant);
  std::vector<Step> steps;
  for (const Term argument : call->arguments) {
    if (!has_rows || !argument->is_constant()) steps.push_back(Add(argument));
  }
  return program_.Add(call->type, steps, [call](Arguments given) -> absl::StatusOr<Vector> {
    std::vector<Vector> all;
    for (size_t next = 0;
         given.size() < call->arguments.size() && all.size() < call->arguments.size();) {
      const Term argument = call->arguments[all.size()];
      all.push_back(argument->is_constant()
                        ? argument->constant.Repeated(call->comparison ? 1 : given[0].size())
                        : given[next++]);
    }
    absl::StatusOr<Vector> result = call->kernel(all.empty() ? given : all);
    if (result.ok()) {
      result->type = call->type;
      return result;
    }
    if (!call->name.empty()) return InColumn(call->name, result.status());
    return call->place.sql.empty() ? result : call->place.Locate(result.status());
  });
}

// Terms that cannot fail are computed for every row, needed or not, so that their order cannot hide
// a bad cell. One that may is computed only for the rows that those before it leave undecided.
Step Compiler::AddConnective(Term connective) {
  std::vector<Term> terms = connective->arguments;
  const auto risky = std::ranges::stable_partition(terms, std::not_fn(&Scalar::may_fail));
  const bool decisive = connective->kind == Kind::kOr;
  std::vector<Step> steps;
  std::vector<Step> choice;
  for (const Term& term : terms) {
    steps.push_back(Add(term));
    if (risky.empty() || &term == &terms.back()) continue;
    const auto decides = [=](Arguments truths) { return decisive ? truths[0] : Not(truths[0]); };
    choice.insert(choice.end(),
                  {program_.Add(Type::kBoolean, {steps.back()}, decides), steps.back()});
  }
  choice.push_back(program_.Add(Type::kBoolean, steps, connective->kernel));
  return choice.size() == 1 ? choice[0] : program_.AddChoice(Type::kBoolean, choice);
}

}  // namespace tablecheck
