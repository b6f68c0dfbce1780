// SQL's three-valued logic, where unknown is a null boolean. Like every function in this folder,
// these take no codes.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "core/engine/vector.h"

namespace tablecheck {

// A boolean vector that has `flags` in its valid rows.
Vector Booleans(Flags flags, const Flags& valid);

Vector And(std::span<const Vector> terms);
Vector Or(std::span<const Vector> terms);
Vector Not(const Vector& term);
// The first of the booleans that is not null.
Vector Coalesce(std::span<const Vector> terms);
Vector IsNull(const Vector& values);
// Whether a row is true in just one of the two. It is never null.
Vector Disagree(const Vector& one, const Vector& other);

// `values`, with null where `condition` is true.
Vector NullWhere(const Vector& values, const Vector& condition);

Vector WithoutEmptyText(const Vector& cells);

bool AnyTrue(const Vector& condition);
Buffer<uint32_t> TrueRows(const Vector& condition);
// Those of `rows` whose element of `condition` is true, and the others.
std::pair<Buffer<uint32_t>, Buffer<uint32_t>> Split(Selection rows, const Vector& condition);

}  // namespace tablecheck
