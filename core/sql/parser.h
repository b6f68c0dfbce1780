#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "core/sql/expression.h"

namespace tablecheck {

absl::StatusOr<Expression> ParseCondition(std::string_view text);

}  // namespace tablecheck
