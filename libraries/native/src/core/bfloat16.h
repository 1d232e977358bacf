// bfloat16 in software: the upper half of a float32.
#pragma once

#include "core/portable.h"

namespace opn {

class BFloat16 {
 public:
  BFloat16() = default;
  OPN_HD explicit BFloat16(float value) : bits_(encode(value)) {}

  OPN_HD explicit operator float() const { return bit_cast<float>(uint32_t{bits_} << 16); }

 private:
  static constexpr uint16_t kQuietNan = 0x7fc0;

  // Just under half a unit, plus the last kept bit, sends ties to even. A NaN would carry over.
  OPN_HD static uint16_t encode(float value) {
    if (value != value) return kQuietNan;
    const uint32_t bits = bit_cast<uint32_t>(value);
    return static_cast<uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }

  uint16_t bits_;
};

}  // namespace opn
