#include "tests/unit/samples.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "absl/log/check.h"
#include "core/engine/numbers.h"

namespace tablecheck {
namespace {

Integer Power(unsigned base, unsigned exponent) {
  Integer power;
  mpz_ui_pow_ui(power.get_mpz_t(), base, exponent);
  return power;
}

Rational UnitsAt(const Vector& numbers, size_t row) {
  if (const auto* units = numbers.As<int64_t>()) return (*units)[row];
  const Int128 units = numbers.Get<Int128>()[row];
  CHECK(FitsWide(units));
  return Integer(static_cast<int64_t>(units >> 64)) * Power(2, 64) + static_cast<uint64_t>(units);
}

}  // namespace

std::vector<Sample> RandomSamples(Random& random, size_t count) {
  static const std::vector<Integer> kEdges = {0,
                                              9,
                                              1000,
                                              Power(2, 63) / 10,
                                              Power(10, 18),
                                              Power(2, 62),
                                              Power(2, 63),
                                              Power(2, 64),
                                              Power(10, 20),
                                              Power(10, 37),
                                              Power(10, 38) / 2,
                                              Power(10, 38),
                                              Power(2, 127),
                                              Power(2, 128),
                                              Power(10, 45)};
  constexpr std::array kScales = {0, 1, 2, 18, 19, 20, 37, 38, 39};
  const size_t edge_count = 1 + random() % kEdges.size();
  const size_t scale_count = 1 + random() % (random() % 2 == 0 ? 2 : kScales.size());
  const bool has_nulls = random() % 2 == 0;
  const bool has_quotients = random() % 8 == 0;
  std::vector<Sample> samples(count);
  for (Sample& sample : samples) {
    if (has_nulls && random() % 4 == 0) continue;
    Integer units = kEdges[random() % edge_count];
    units += static_cast<int>(random() % 3) - 1;
    if (random() % 2 == 0) units = -units;
    const int scale = kScales[random() % scale_count];
    const int divisor = has_quotients ? 1 + static_cast<int>(random() % 4) : 1;
    sample.value = Fraction{Decimal(units, scale), Decimal(divisor)};
    sample.exact = Rational(units) / Power(10, scale) / divisor;
  }
  return samples;
}

Vector NumbersOf(std::span<const Sample> samples) {
  std::vector<Value> values;
  for (const Sample& sample : samples) values.push_back(sample.value);
  Vector numbers = VectorOf(values);
  // Kernels have loops of their own for vectors without flags.
  if (std::ranges::count(numbers.valid, 0) == 0) numbers.valid = {};
  return numbers;
}

Vector WithCodes(const Vector& flat, Random& random) {
  std::vector<uint32_t> rows(2 * flat.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::shuffle(rows, random);
  Buffer<uint32_t> codes(flat.size());
  for (uint32_t code = 0; code < rows.size(); ++code) codes[rows[code] /= 2] = code;
  return Vector::OfCodes(codes, std::make_shared<Vector>(flat.Gather(rows)));
}

std::vector<Exact> ExactsOf(std::span<const Sample> samples) {
  std::vector<Exact> exacts;
  for (const Sample& sample : samples) exacts.push_back(sample.exact);
  return exacts;
}

std::vector<Exact> ExactsOf(const Vector& numbers) {
  CHECK_GE(numbers.scale, 0);
  const auto* const fractions = numbers.As<Fraction>();
  std::vector<Exact> exacts(numbers.size());
  for (size_t row = 0; row < exacts.size(); ++row) {
    const Rational number = fractions != nullptr
                                ? (*fractions)[row].ToRational()
                                : Rational(UnitsAt(numbers, row) / Power(10, numbers.scale));
    CHECK(!numbers.is_null(row) || number == 0);
    if (!numbers.is_null(row)) exacts[row] = number;
  }
  return exacts;
}

}  // namespace tablecheck
