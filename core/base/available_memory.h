#pragma once

#include <cstddef>

namespace tablecheck {

// How many more bytes this process could use now, without swapping: the least that the machine, its
// control groups and its resource limits leave it.
size_t AvailableMemoryBytes();

}  // namespace tablecheck
