// Expressions once they are bound: steps that each turn whole vectors into a vector.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/engine/vector.h"

namespace tablecheck {

// Each row of the result depends on that row of the arguments alone, and a refusal has its row. The
// arguments have no codes. Many threads may call it at once.
using Kernel = std::function<absl::StatusOr<Vector>(std::span<const Vector> arguments)>;

// A position in a program. The first ones are the table's columns.
using Step = size_t;

class Program {
 public:
  explicit Program(std::span<const Type> column_types);

  Step Add(Type type, std::vector<Step> arguments, Kernel kernel);
  Type type(Step step) const { return steps_[step].type; }

 private:
  friend class Frame;

  struct Definition {
    Type type;
    std::vector<Step> arguments;
    Kernel kernel;
  };

  std::vector<Definition> steps_;
};

// Some rows, for which each step is computed when it is first asked for.
class Frame {
 public:
  // What one thread's frames keep between batches: each step's result for the entries of the last
  // dictionaries that it met, or null if it refused one of them.
  struct DictionaryResult {
    std::vector<std::shared_ptr<const Vector>> arguments;
    std::shared_ptr<const Vector> result;
  };
  using Memory = std::vector<DictionaryResult>;

  // All must outlive it.
  Frame(const Program& program, const Batch& batch, Memory& memory);
  // Those rows of `parent`. A refusal still has the parent's row.
  Frame(const Frame& parent, Selection rows);

  // The result may have codes.
  absl::StatusOr<Vector> Get(Step step);
  size_t row_count() const { return row_count_; }

 private:
  absl::StatusOr<Vector> Compute(Step step);
  std::optional<Vector> ComputeOnEntries(Step step, std::span<const Vector> arguments);

  const Program& program_;
  Memory& memory_;
  const Frame* parent_ = nullptr;
  Selection rows_;
  size_t row_count_;
  std::vector<std::optional<Vector>> results_;
};

}  // namespace tablecheck
