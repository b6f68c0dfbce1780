// What a block says of itself, which a query that gives its digits may contradict.
#pragma once

#include <string>

#include "core/report/trace/search.h"

namespace tablecheck::report {

// As for the rows of 2024 under "2025", or a minimum under "Max". Empty if there is none.
std::string ContradictionOf(const Hypothesis& hypothesis, const Match& match, const Block& block);

bool SaysItIsRanking(const Block& block);
bool SaysTotalIsOfAll(const Block& block);

}  // namespace tablecheck::report
