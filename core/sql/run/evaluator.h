// Computes terms from batches, on any of a job's threads.
#pragma once

#include <list>
#include <span>
#include <vector>

#include "core/base/job.h"
#include "core/sql/terms/compiler.h"

namespace tablecheck {

class Evaluator {
 public:
  Evaluator(std::span<const Term> columns, Job& job)
      : compiler_(columns, &job), memories_(job.threads()) {}

  std::vector<Step> Add(std::span<const Term> terms);
  Compiler& compiler() { return compiler_; }
  Frame Open(int thread, const Batch& batch) {
    return {compiler_.program(), batch, memories_[thread]};
  }
  static absl::StatusOr<Batch> Get(Frame& frame, std::span<const Step> steps);

 private:
  Compiler compiler_;
  std::vector<Frame::Memory> memories_;
};

// The rows of a frame that pass some tests, each made only on those that the ones before it keep.
class KeptRows {
 public:
  explicit KeptRows(Frame& all) : all_(all) {}

  // Whether any are left.
  absl::StatusOr<bool> Test(std::span<const Step> tests);
  void Keep(Buffer<uint32_t> rows);
  Frame& frame() { return stages_.empty() ? all_ : stages_.back().frame; }
  // As rows of the first frame.
  Buffer<uint32_t> rows() const;

 private:
  struct Stage {
    Stage(Frame& parent, Buffer<uint32_t> kept) : rows(std::move(kept)), frame(parent, rows) {}

    Buffer<uint32_t> rows;
    Frame frame;
  };

  Frame& all_;
  std::list<Stage> stages_;
};

// Those that may fail come last, so that the others can keep rows from them.
std::vector<Term> InTestingOrder(std::vector<Term> conditions, Terms& terms);

}  // namespace tablecheck
