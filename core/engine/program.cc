#include "core/engine/program.h"

#include <algorithm>

#include "core/base/error.h"

namespace tablecheck {

Program::Program(std::span<const Type> column_types) {
  for (const Type type : column_types) steps_.push_back({type});
}

Step Program::Add(Type type, std::vector<Step> arguments, Kernel kernel) {
  steps_.push_back({type, std::move(arguments), std::move(kernel)});
  return steps_.size() - 1;
}

Frame::Frame(const Program& program, const Batch& batch, Memory& memory)
    : program_(program),
      memory_(memory),
      row_count_(batch.row_count),
      results_(program.steps_.size()) {
  memory.resize(results_.size());
  std::ranges::copy(batch.columns, results_.begin());
}

Frame::Frame(const Frame& parent, Selection rows)
    : program_(parent.program_),
      memory_(parent.memory_),
      parent_(&parent),
      rows_(rows),
      row_count_(rows.size()),
      results_(parent.results_.size()) {}

absl::StatusOr<Vector> Frame::Get(Step step) {
  std::optional<Vector>& result = results_[step];
  if (result) return *result;
  if (parent_ != nullptr) {
    if (const std::optional<Vector>& known = parent_->results_[step]) {
      return result.emplace(known->Gather(rows_));
    }
  }
  TC_ASSIGN_OR_RETURN(Vector computed, Compute(step));
  return result.emplace(std::move(computed));
}

absl::StatusOr<Vector> Frame::Compute(Step step) {
  const Program::Definition& definition = program_.steps_[step];
  std::vector<Vector> arguments;
  for (const Step argument : definition.arguments) {
    TC_ASSIGN_OR_RETURN(arguments.emplace_back(), Get(argument));
  }
  if (std::optional<Vector> result = ComputeOnEntries(step, arguments)) return *std::move(result);
  for (Vector& argument : arguments) argument = argument.Flat();
  absl::StatusOr<Vector> result = definition.kernel(arguments);
  if (result.ok() || parent_ == nullptr) return result;
  const std::optional<size_t> row = RowOf(result.status());
  return row ? AtRow(rows_[*row], result.status()) : result.status();
}

std::optional<Vector> Frame::ComputeOnEntries(Step step, std::span<const Vector> arguments) {
  std::vector<std::shared_ptr<const Vector>> dictionaries;
  for (const Vector& argument : arguments) {
    if (!argument.dictionary ||
        argument.Get<uint32_t>().data() != arguments[0].Get<uint32_t>().data()) {
      return std::nullopt;
    }
    dictionaries.push_back(argument.dictionary);
  }
  DictionaryResult& last = memory_[step];
  if (last.arguments != dictionaries) {
    std::vector<Vector> entries;
    entries.reserve(dictionaries.size());
    for (const auto& dictionary : dictionaries) entries.push_back(*dictionary);
    // A refused entry may be one that no row uses, so then the rows decide.
    absl::StatusOr<Vector> result = program_.steps_[step].kernel(entries);
    last = {dictionaries, result.ok() ? std::make_shared<Vector>(*std::move(result)) : nullptr};
  }
  if (last.result == nullptr) return std::nullopt;
  return Vector::OfCodes(arguments[0].Get<uint32_t>(), last.result);
}

}  // namespace tablecheck
