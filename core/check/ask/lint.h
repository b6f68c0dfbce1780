// Runs queries that have no claim, for their warnings.
#pragma once

#include <string>
#include <vector>

#include "core/base/notes.h"
#include "core/base/work.h"
#include "core/tables/local_file.h"
#include "tablecheck/v1/query.pb.h"

namespace tablecheck::query {

struct Linted {
  std::vector<Note> warnings;                           // In the order of their places.
  std::vector<std::pair<Note, absl::Status>> refusals;  // Each with the start of its query.
};

// Each script is queries that semicolons separate. `question` has the options for all of them.
absl::StatusOr<std::vector<Linted>> Lint(std::span<const std::string> scripts,
                                         v1::QueryQuestion question, const Files& files,
                                         const Resources& resources);

}  // namespace tablecheck::query
