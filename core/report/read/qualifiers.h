// What the words around a number make of it.
#pragma once

#include <span>

#include "core/report/read/mention.h"
#include "core/report/read/prose.h"

namespace tablecheck::report {

// As 2015 does in "we had 2015 orders" and in "Orders: 2015".
bool CountsThings(const Prose& prose, const Mention& mention);

// Reads their bounds, signs, roughness and shared units. They are in the text's order.
void ReadQualifiers(const Prose& prose, std::span<Mention> mentions);

}  // namespace tablecheck::report
