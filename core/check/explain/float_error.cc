#include "core/check/explain/float_error.h"

#include <algorithm>

namespace tablecheck {
namespace {

// The nearest binary float with a significand of `bits`, whatever its exponent.
Rational NearestFloat(const Rational& value, int bits) {
  int exponent = static_cast<int>(mpz_sizeinbase(value.get_num_mpz_t(), 2) -
                                  mpz_sizeinbase(value.get_den_mpz_t(), 2));
  if (abs(value) >= PowerOfTwo(exponent)) ++exponent;
  const Rational last_bit = PowerOfTwo(exponent - bits);
  return Round(value / last_bit, 0, Rounding::kHalfEven) * last_bit;
}

// Printers pad a float's shortest digits with zeros, which say nothing.
Rational LastSignificantPlace(const Rational& claimed, int places) {
  while (Round(claimed, places - 1, Rounding::kDown) == claimed) --places;
  return PowerOfTen(-places);
}

}  // namespace

// The order of additions is unknown, so this asks whether any order could have done it: the claim
// must be a float, have digits or data too long for one to be exact, and lie within the possible
// error.
bool IsFloatError(std::string_view function, const FloatEvidence& evidence,
                  const ClaimedNumber& claimed) {
  if (function == "count" || !claimed.places || !claimed.value) return false;
  const auto result = [&](std::string_view name) {
    const auto found = evidence.totals.find(name);
    return found != evidence.totals.end() && found->second ? found->second->ToRational() : 0;
  };
  const Rational count = result("count");
  if (count == 0) return false;
  const Rational exact = result(function);
  const Rational number = claimed.value->ToRational();
  const Rational largest = std::max<Rational>(abs(result("min")), abs(result("max")));
  const int data_places = evidence.places;
  const bool has_extra_places = *claimed.places > data_places;
  const Integer digits = claimed.Digits();

  const auto is_within = [&](const Rational& errors, int bits) {
    Rational magnitude = abs(exact);
    if (function == "sum") magnitude = errors * count * largest;
    if (function == "avg") magnitude = errors * largest;
    return abs(number - exact) <= 4 * magnitude * PowerOfTwo(-bits);
  };
  const auto is_float = [&](int bits) {
    return digits == 0 || abs(number - NearestFloat(number, bits)) * 2 <=
                              LastSignificantPlace(number, *claimed.places);
  };
  const bool outgrows_double =
      (has_extra_places && digits != 0) || digits >= PowerOfTwo(49) ||
      std::max<Rational>(abs(number), largest) * PowerOfTen(data_places) >= PowerOfTwo(53);
  if (outgrows_double && is_within(count, 53) && is_float(53)) return true;
  if (digits < PowerOfTwo(22)) return false;
  // In a long table the worst case for 24 bits would explain any value, so there the errors are
  // taken to partly cancel, as they really do.
  const Rational errors(sqrt(count.get_num()) + 1);
  if ((has_extra_places || evidence.has_single_floats) && is_within(errors, 24) && is_float(24)) {
    return true;
  }
  // Added up as doubles, each single float counts as its binary value and not as its shortest
  // decimal.
  return evidence.has_single_floats && digits >= PowerOfTwo(30) && is_within(1, 25);
}

}  // namespace tablecheck
