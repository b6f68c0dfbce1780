#include "core/check/parts/telling_columns.h"

#include <algorithm>

#include "core/check/parts/hashes.h"
#include "core/check/parts/refusals.h"

namespace tablecheck::query {

absl::StatusOr<std::vector<size_t>> TellingColumns(const Comparer& part) {
  const Question& question = part.question();
  if (part.columns().empty()) return CannotSplit("the two sides share no column");
  std::vector<size_t> with_twins;
  std::vector<size_t> exact;
  for (size_t i = 0; i < part.columns().size(); ++i) {
    const ColumnPair& column = part.columns()[i];
    const std::string& name = column.computed().name;
    const bool pairs_rows = std::ranges::count(part.keys(), i) > 0;
    if (column.computed().is_key && question.same_columns &&
        (question.closeness.rounding || question.closeness.tolerance)) {
      return CannotSplitColumn(name, "is a key on one side and may be close on the other");
    }
    if (column.IsExact() && (pairs_rows || part.keys().empty())) exact.push_back(i);
    if (!column.is_key() || !column.equated().signs.may_have_twins) continue;
    // Whether a value has twins is known only where all of its rows are, so it alone can tell.
    if (!with_twins.empty() || !pairs_rows) {
      return CannotSplitColumn(name, "may spell one key in two ways");
    }
    with_twins.push_back(i);
  }
  if (exact.empty()) return CannotSplit("no key is named, and every column may be merely close");
  return with_twins.empty() ? exact : with_twins;
}

absl::Status MixColumns(const Comparer& part, std::span<const size_t> columns, bool is_claim,
                        std::span<uint32_t> hashes) {
  for (const size_t i : columns) {
    const Equated& both = part.columns()[i].equated();
    // Intervals may be the same and yet have different keys.
    if (both.computed.type == Type::kInterval) continue;
    TC_RETURN_IF_ERROR(MixColumn(is_claim ? both.claimed.values : both.computed, hashes));
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::query
