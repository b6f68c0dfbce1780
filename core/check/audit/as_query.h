// An audit is the query that it amounts to, with its reply in other words.
#pragma once

#include <string>

#include "core/check/ask/check.h"
#include "core/check/audit/question.h"

namespace tablecheck::audit {

inline constexpr const char* kTableName = "table";

// It may look at the start of the inputs. The result borrows from `question`.
absl::StatusOr<query::Question> AsQuery(const Question& question, Inputs& inputs);

v1::AuditTableResponse AsAudited(const Question& question, const query::Verdict& verdict);

}  // namespace tablecheck::audit
