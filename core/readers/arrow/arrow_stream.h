// Lets Arrow read from a ByteSource.
#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <memory>

#include "core/base/error.h"
#include "core/readers/byte_stream.h"

#define TC_ASSIGN_FROM_ARROW(target, expression) TC_ASSIGN_OR_RETURN(target, FromArrow(expression))

namespace tablecheck {

// The most that Arrow may hold for one file at one time, after decompression.
int64_t MaxArrowBytes();
inline constexpr std::string_view kPastArrowLimit = "past the limit for one file";

std::shared_ptr<arrow::io::InputStream> ToInputStream(ByteSource bytes, arrow::MemoryPool* pool);

// Our own errors survive the trip through Arrow. Arrow's become refusals.
arrow::Status ToArrow(const absl::Status& status);
absl::Status FromArrow(const arrow::Status& status);

template <typename T>
absl::StatusOr<T> FromArrow(arrow::Result<T> result) {
  if (!result.ok()) return FromArrow(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace tablecheck
