// IEEE binary16 in software, since not every compiler has _Float16.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

struct Half {
  uint16_t bits;

  explicit Half(float value) : bits(magnitude_bits(std::fabs(value)) | std::signbit(value) << 15) {}

  operator float() const {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                            : exponent == 0 ? std::ldexp(fraction, -24)
                                            : std::ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
  }

 private:
  static int magnitude_bits(float magnitude) {
    if (std::isnan(magnitude)) return 0x7E00;
    if (magnitude >= 65520) return 0x7C00;
    const int exponent = std::max(std::ilogb(magnitude), -14);
    // A significand that rounds up to the next power of two carries into the exponent.
    return ((exponent + 14) << 10) + static_cast<int>(std::rint(std::ldexp(magnitude, 10 - exponent)));
  }
};
