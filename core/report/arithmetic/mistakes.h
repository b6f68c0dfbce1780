// Tells a figure's own mistake from one that was carried into it, and names it.
#pragma once

#include "core/report/arithmetic/formulas.h"
#include "core/report/arithmetic/inference.h"

namespace tablecheck::report {

// Once every figure has its status.
void NameMistakes(const Network& network, const Formulas& formulas, Account& account);

}  // namespace tablecheck::report
