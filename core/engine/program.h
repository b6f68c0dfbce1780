// Expressions once they are bound: steps that each turn whole vectors into a vector.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/engine/vector.h"

namespace tablecheck {

using Arguments = std::span<const Vector>;

// Each row of the result depends on that row of the arguments alone, and a refusal has its row. The
// arguments have no codes. Many threads may call it at once.
using Kernel = std::function<absl::StatusOr<Vector>(Arguments arguments)>;

// A position in a program. The first ones are the table's columns.
using Step = size_t;

class Program {
 public:
  // `job`, if there is one, must outlive it, and is charged for long results.
  explicit Program(std::span<const Type> column_types, Job* job = nullptr);

  Step Add(Type type, std::vector<Step> arguments, Kernel kernel);
  // `value` has one row.
  Step AddConstant(const Vector& value);
  // SQL's CASE: conditions and their values in turn, and last the value for other rows. Each is
  // computed only for the rows that get to it.
  Step AddChoice(Type type, std::vector<Step> arguments);
  Type type(Step step) const { return steps_[step].type; }

 private:
  friend class Frame;

  struct Definition {
    Type type;
    std::vector<Step> arguments;
    Kernel kernel;  // None for a column, a constant or a choice.
    std::optional<Vector> constant;
  };

  std::vector<Definition> steps_;
  Job* job_;
};

// Some rows, for which each step is computed when it is first asked for.
class Frame {
 public:
  // What one thread's frames keep between batches: each step's result for the entries of the last
  // dictionaries that it met, or null if it refused one of them.
  struct DictionaryResult {
    std::vector<std::shared_ptr<const Vector>> arguments;
    size_t row_count = 0;  // That have come with those.
    bool is_tried = false;
    std::shared_ptr<const Vector> result;
  };
  using Memory = std::vector<DictionaryResult>;

  // All must outlive it.
  Frame(const Program& program, const Batch& batch, Memory& memory);
  // Those rows of `parent`, in rising order. A refusal still has the batch's row.
  Frame(Frame& parent, Selection rows);

  // The result may have codes.
  absl::StatusOr<Vector> Get(Step step);
  // Where a condition is true.
  absl::StatusOr<Buffer<uint32_t>> RowsWhere(Step condition);
  // An error about one of these rows, as one about that row of the batch.
  absl::Status InBatch(const absl::Status& status) const;
  size_t row_count() const { return row_count_; }

 private:
  Selection RowsIn(const Frame& ancestor);
  absl::StatusOr<Vector> Compute(Step step);
  absl::StatusOr<Vector> Choose(const Program::Definition& choice);
  std::optional<Vector> ComputeOnEntries(Step step, Arguments arguments);

  const Program& program_;
  Memory& memory_;
  Frame* parent_ = nullptr;
  Selection rows_;
  std::vector<Buffer<uint32_t>> rows_further_up_;  // In each ancestor above the parent.
  size_t row_count_;
  std::vector<std::optional<Vector>> results_;
};

}  // namespace tablecheck
