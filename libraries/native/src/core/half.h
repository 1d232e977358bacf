// IEEE binary16 in software, since _Float16 is missing from several supported compilers.
#pragma once

#include "core/portable.h"

namespace opn {

class Half {
 public:
  Half() = default;
  OPN_HD OPN_ALWAYS_INLINE explicit Half(float value) : bits_(encode(value)) {}
  OPN_HD explicit Half(double value) : Half(round_to_odd(value)) {}

  // Any integer that float32 would round is already beyond float16's range.
  template <class Integer>
  OPN_HD explicit Half(Integer value) : Half(static_cast<float>(value)) {}

  OPN_HD OPN_ALWAYS_INLINE explicit operator float() const {
    const int32_t magnitude = bits_ & 0x7fff;
    const int32_t normal = (magnitude << 13) + kRebias;
    const int32_t subnormal = bit_cast<int32_t>(static_cast<float>(magnitude) * 0x1p-24f);
    const int32_t finite = pick(magnitude < 0x0400, subnormal, normal);
    const int32_t result = pick(magnitude < kInfinity, finite, normal + kRebias);
    return bit_cast<float>(static_cast<uint32_t>(result) | (bits_ & 0x8000u) << 16);
  }

 private:
  static constexpr int32_t kRebias = (127 - 15) << 23;
  static constexpr int32_t kInfinity = 0x7c00;
  static constexpr int32_t kQuietNan = 0x7e00;

  // Branch-free, so that loops vectorise and the zeros a ReLU leaves are not mispredicted.
  OPN_HD static int32_t pick(bool condition, int32_t yes, int32_t no) {
    return no ^ ((yes ^ no) & -static_cast<int32_t>(condition));
  }

  OPN_HD OPN_ALWAYS_INLINE static uint16_t encode(float value) {
    const uint32_t bits = bit_cast<uint32_t>(value);
    const int32_t magnitude = static_cast<int32_t>(bits & 0x7fffffff);
    // Floats near 0.5 are 2^-24 apart, as subnormal halves are, so the addition does the rounding.
    const int32_t subnormal = bit_cast<int32_t>(bit_cast<float>(magnitude) + 0.5f) - 0x3f000000;
    // Just under half a unit, plus the last kept bit, sends ties to even. A carry out of the
    // significand steps the exponent, up to infinity.
    const int32_t normal = (magnitude - kRebias + 0x0fff + (magnitude >> 13 & 1)) >> 13;
    const int32_t finite = pick(magnitude < (127 - 14) << 23, subnormal, normal);
    const int32_t special = pick(magnitude > 0x7f800000, kQuietNan, kInfinity);
    const int32_t result = pick(magnitude < (127 + 16) << 23, finite, special);
    return static_cast<uint16_t>(static_cast<uint32_t>(result) | (bits >> 16 & 0x8000));
  }

  // Folds the bits that float32 drops into its last one, so that only the step to float16 rounds.
  OPN_HD static float round_to_odd(double value) {
    constexpr uint64_t kLastKept = uint64_t{1} << 29;
    const uint64_t bits = bit_cast<uint64_t>(value);
    const uint64_t dropped = bits % kLastKept;
    return static_cast<float>(bit_cast<double>((bits - dropped) | (dropped != 0 ? kLastKept : 0)));
  }

  uint16_t bits_;
};

}  // namespace opn
