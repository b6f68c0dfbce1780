// Which of a claim's columns stands for each of the result's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tablecheck::query {

using Positions = std::vector<std::optional<size_t>>;  // For each name that is wanted.

// A name that is wanted twice pairs with those among `names` in turn.
Positions ByName(const std::vector<std::string>& wanted, const std::vector<std::string>& names);

// The same, or else by position if the names have an order. Each that is wanted gets one.
absl::StatusOr<Positions> PairNames(const std::vector<std::string>& wanted,
                                    const std::vector<std::string>& names, bool has_order);

}  // namespace tablecheck::query
