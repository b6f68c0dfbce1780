// An audit that has expressions is checked as the query that it amounts to.
#pragma once

#include <string_view>

#include "core/check/plain/question.h"
#include "core/tables/inputs.h"

namespace tablecheck::audit {

inline constexpr std::string_view kTableName = "table";

absl::StatusOr<v1::AuditTableResponse> AuditAsQuery(const Question& question,
                                                    const query::Inputs& inputs,
                                                    const Resources& resources);

}  // namespace tablecheck::audit
