// Seeded numbers around the edges of 64 and 128 bits, each with a plain fraction to check it by.
#pragma once

#include <cstddef>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "core/engine/vector.h"

namespace tablecheck {

using Random = std::mt19937_64;
using Exact = std::optional<Rational>;

struct Sample {
  Value value;
  Exact exact;
};

// Each call has its own limits on size and scale, so that every form of vector comes up. Some are
// null, and some are quotients.
std::vector<Sample> RandomSamples(Random& random, size_t count);

Vector NumbersOf(std::span<const Sample> samples);
// The same rows, through a shuffled dictionary that has each of them twice.
Vector WithCodes(const Vector& flat, Random& random);

std::vector<Exact> ExactsOf(std::span<const Sample> samples);
// It also checks what vector.h promises of a vector of numbers.
std::vector<Exact> ExactsOf(const Vector& numbers);

}  // namespace tablecheck
