// Grouping sets repeat each row for each set. Repeating the finest groups instead is far less work.
#pragma once

#include "core/sql/plan/node.h"

namespace tablecheck {

// Does that wherever the aggregates can be put together from parts, and says whether it did. The
// tree must have no definitions that nothing needs.
bool RollUpGroups(Node& tree, Terms& terms, Nodes& nodes);

// Makes `whole` combine the results of `finer`, which gains its aggregate. Gives that column.
Term TakeFromParts(Definition& whole, Node& finer, Terms& terms);

}  // namespace tablecheck
