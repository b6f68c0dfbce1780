#pragma once

#include <exception>
#include <new>

#include "core/base/budget.h"
#include "core/readers/arrow/arrow_stream.h"

namespace tablecheck {

// Calls `read`, which gives a Status or a StatusOr. The Parquet library throws at a corrupt file,
// and so may the containers inside Arrow.
template <typename Read>
auto Guarded(Read read) -> decltype(read()) {
  try {
    return read();
  } catch (const std::bad_alloc&) {
    return AllocationFailed();
  } catch (const std::exception& error) {
    return FromArrow(arrow::Status::Invalid(error.what()));
  }
}

}  // namespace tablecheck
