// A summary in words that fit a screen.
#pragma once

#include "core/check/summary/sides.h"
#include "core/check/summary/tally.h"

namespace tablecheck::query {

// Gives the reply's summary, which is the tally's, its names and its lines.
void PutInWords(const Tally& tally, const Sides& sides, bool is_diff,
                v1::CheckQueryResponse& reply);

}  // namespace tablecheck::query
