// Attributes that become elements.
#pragma once

#include "core/dtype.h"
#include "kernels/scalar.h"

namespace opn {

// A value as the dtype stores it. Converting one that an integer cannot hold would be undefined.
template <class Bits>
Bits encode(double value, opn_dtype dtype, const char* name) {
  Bits bits = 0;
  dispatch(Numbers{}, dtype, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (std::is_integral_v<T>) {
      const bool fits = value >= static_cast<double>(Range<T>::kLowest) &&
                        value < static_cast<double>(Range<T>::kHighest) + 1;
      if (!fits) throw invalid() << name << " is outside the range of " << dtype_name(dtype);
    }
    if constexpr (sizeof(T) == sizeof(Bits)) bits = bit_cast<Bits>(static_cast<T>(value));
  });
  return bits;
}

}  // namespace opn
