// Polars writes integers of 128 bits, and Arrow then refuses to read any of the schema.
#pragma once

#include <string>

namespace tablecheck {

// Gives those 64 bits in a serialized schema. That fits no column which is stored with 128, so such
// a column is refused, and the others can be read.
void NarrowWideIntegers(std::string& schema);

}  // namespace tablecheck
