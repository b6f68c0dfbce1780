// Cells for which a comparison as text is likely not what was meant.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include <string>
#include "core/engine/functions/comparisons.h"
#include "core/values/number_format.h"

namespace tablecheck {

struct TextDoubt {
  std::string_view surprise;  // It follows "Some cells of the column".
  std::function<bool(std::string_view cell)> applies;
};

// None if text is the only way to read `literal`, which must outlive the result. `format` is that
// of the cells.
std::optional<TextDoubt> DoubtAboutText(Comparison comparison, std::string_view literal,
                                        const NumberFormat& format);

// The note for a column of typed text whose values have another order.
std::string OrderedAsText(std::string_view column);

// Whether the text is a timestamp that starts with the ISO date, and is past its midnight.
bool IsLaterOn(std::string_view date, std::string_view text);

}  // namespace tablecheck
