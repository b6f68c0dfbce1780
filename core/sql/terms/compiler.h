// Turns terms into the steps of a program.
#pragma once

#include <span>

#include "absl/container/flat_hash_map.h"
#include "core/base/job.h"
#include "core/engine/program.h"
#include "core/sql/terms/term.h"

namespace tablecheck {

class Compiler {
 public:
  // The program's batches have `columns`. The terms and the job must outlive it.
  explicit Compiler(std::span<const Term> columns, Job* job = nullptr);

  // Each term gets one step, however often it is used.
  Step Add(Term term);
  const Program& program() const { return program_; }

 private:
  Step AddCall(Term call);
  Step AddConnective(Term connective);

  Program program_;
  absl::flat_hash_map<Term, Step> steps_;
};

// The one value of a term that uses no column.
absl::StatusOr<Vector> Evaluate(Term term);

std::vector<Type> TypesOf(std::span<const Term> terms);

}  // namespace tablecheck
