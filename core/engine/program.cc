#include "core/engine/program.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/engine/functions/logic.h"
#include "core/engine/table.h"

namespace tablecheck {
namespace {

// Computed text and fractions can be far longer than what they were made from.
absl::Status ChargeIfLong(Vector& result, Job& job) {
  constexpr size_t kLongBytes = 256 << 10;
  const size_t bytes = result.owner || result.As<Fraction>() != nullptr ? HeapBytes(result) : 0;
  if (bytes < kLongBytes) return absl::OkStatus();
  const auto owner = std::make_shared<std::pair<Charge, std::shared_ptr<const void>>>(
      Charge(job.budget()), result.owner);
  result.owner = owner;
  TC_RETURN_IF_ERROR(owner->first.Add(bytes));
  return Work::Check();
}

}  // namespace

Program::Program(std::span<const Type> column_types, Job* job) : job_(job) {
  for (const Type type : column_types) steps_.push_back({type});
}

Step Program::Add(Type type, std::vector<Step> arguments, Kernel kernel) {
  steps_.push_back({type, std::move(arguments), std::move(kernel)});
  return steps_.size() - 1;
}

Step Program::AddConstant(const Vector& value) {
  steps_.push_back({.type = value.type, .constant = value});
  return steps_.size() - 1;
}

Step Program::AddChoice(Type type, std::vector<Step> arguments) {
  return Add(type, std::move(arguments), nullptr);
}

Frame::Frame(const Program& program, const Batch& batch, Memory& memory)
    : program_(program),
      memory_(memory),
      row_count_(batch.row_count),
      results_(program.steps_.size()) {
  memory.resize(results_.size());
  std::ranges::copy(batch.columns, results_.begin());
}

Frame::Frame(Frame& parent, Selection rows)
    : program_(parent.program_),
      memory_(parent.memory_),
      parent_(&parent),
      rows_(rows),
      row_count_(rows.size()),
      results_(parent.results_.size()) {}

Selection Frame::RowsIn(const Frame& ancestor) {
  Selection rows = rows_;
  size_t depth = 0;
  for (const Frame* above = parent_; above != &ancestor; above = above->parent_, ++depth) {
    if (depth == rows_further_up_.size()) {
      rows_further_up_.push_back(GatherFrom(above->rows_.data(), rows));
    }
    rows = rows_further_up_[depth];
  }
  return rows;
}

absl::StatusOr<Vector> Frame::Get(Step step) {
  std::optional<Vector>& result = results_[step];
  if (result) return *result;
  for (const Frame* above = parent_; above != nullptr; above = above->parent_) {
    if (const std::optional<Vector>& known = above->results_[step]) {
      return result.emplace(row_count_ == known->size() ? *known : known->Gather(RowsIn(*above)));
    }
  }
  TC_ASSIGN_OR_RETURN(Vector computed, Compute(step));
  return result.emplace(std::move(computed));
}

absl::StatusOr<Buffer<uint32_t>> Frame::RowsWhere(Step condition) {
  TC_ASSIGN_OR_RETURN(const Vector truths, Get(condition));
  return TrueRows(truths.Flat());
}

absl::Status Frame::InBatch(const absl::Status& status) const {
  const std::optional<size_t> row = status.ok() ? std::nullopt : RowOf(status);
  return row && parent_ != nullptr ? parent_->InBatch(AtRow(rows_[*row], status)) : status;
}

absl::StatusOr<Vector> Frame::Compute(Step step) {
  const Program::Definition& definition = program_.steps_[step];
  if (definition.constant) return definition.constant->Repeated(row_count_);
  if (!definition.kernel) return Choose(definition);
  std::vector<Vector> arguments;
  for (const Step argument : definition.arguments) {
    TC_ASSIGN_OR_RETURN(arguments.emplace_back(), Get(argument));
  }
  if (std::optional<Vector> result = ComputeOnEntries(step, arguments)) return *std::move(result);
  for (Vector& argument : arguments) argument = argument.Flat();
  TC_RETURN_IF_ERROR(Work::Check());
  absl::StatusOr<Vector> result = definition.kernel(arguments);
  if (!result.ok()) return InBatch(result.status());
  if (result->size() != row_count_) return absl::InternalError("a step lost count of its rows");
  if (program_.job_ != nullptr) TC_RETURN_IF_ERROR(ChargeIfLong(*result, *program_.job_));
  return result;
}

absl::StatusOr<Vector> Frame::Choose(const Program::Definition& choice) {
  const std::vector<Step>& steps = choice.arguments;
  std::vector<Vector> parts;
  Buffer<uint32_t> places(row_count_);  // Of each row, in the parts.
  uint32_t done_count = 0;
  Buffer<uint32_t> left = RowRange(0, row_count_);
  for (size_t i = 0; !left.empty(); i += 2) {
    Buffer<uint32_t> chosen = std::exchange(left, {});
    if (i + 1 < steps.size()) {
      // What is computed for every row is kept for other steps to use.
      TC_ASSIGN_OR_RETURN(const Vector truths,
                          done_count == 0 ? Get(steps[i]) : Frame(*this, chosen).Get(steps[i]));
      std::tie(chosen, left) = Split(chosen, truths.Flat());
    }
    if (chosen.empty()) continue;
    TC_ASSIGN_OR_RETURN(const Vector part,
                        Frame(*this, chosen).Get(steps[std::min(i + 1, steps.size() - 1)]));
    parts.push_back(part.Flat());
    for (const uint32_t row : chosen) places[row] = done_count++;
  }
  const Vector all = Concatenate(parts, choice.type);
  return parts.size() > 1 ? all.Gather(places) : all;
}

std::optional<Vector> Frame::ComputeOnEntries(Step step, Arguments arguments) {
  std::vector<std::shared_ptr<const Vector>> dictionaries;
  for (const Vector& argument : arguments) {
    if (!argument.dictionary ||
        argument.Get<uint32_t>().data() != arguments[0].Get<uint32_t>().data()) {
      return std::nullopt;
    }
    dictionaries.push_back(argument.dictionary);
  }
  DictionaryResult& last = memory_[step];
  if (last.arguments != dictionaries) last = {dictionaries};
  // After a filter, a long dictionary may have far more entries than there will be rows.
  constexpr size_t kMaxEntriesPerRow = 4;
  last.row_count += row_count_;
  if (!last.is_tried && dictionaries[0]->size() <= last.row_count * kMaxEntriesPerRow) {
    last.is_tried = true;
    std::vector<Vector> entries;
    entries.reserve(dictionaries.size());
    for (const auto& dictionary : dictionaries) entries.push_back(*dictionary);
    // A refused entry may be one that no row uses, so then the rows decide.
    auto result = Work::Contain([&] { return program_.steps_[step].kernel(entries); });
    if (result.ok() && (program_.job_ == nullptr || ChargeIfLong(*result, *program_.job_).ok())) {
      last.result = std::make_shared<Vector>(*std::move(result));
    }
  }
  if (last.result == nullptr) return std::nullopt;
  return Vector::OfCodes(arguments[0].Get<uint32_t>(), last.result);
}

}  // namespace tablecheck
