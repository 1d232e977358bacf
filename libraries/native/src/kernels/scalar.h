// Facts about scalar types that several families of kernels need.
#pragma once

#include <limits>
#include <type_traits>

#include "core/portable.h"

namespace opn {

// The type to do T's arithmetic in so that integers wrap. It is never narrower than int, which
// would promote it back to a signed type.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>,
                                    std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>, T>;

template <class T>
OPN_HD Wrapping<T> wrapping(T x) {
  return static_cast<Wrapping<T>>(x);
}

// Constants, since device code cannot call numeric_limits.
template <class T>
struct Range {
  using Limits = std::numeric_limits<T>;
  static constexpr T kHighest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T kLowest = Limits::has_infinity ? static_cast<T>(-1 * Limits::infinity())
                                                    : Limits::lowest();
};

template <class T>
OPN_HD bool is_nan(T x) {
  return x != x;
}

template <class T>
OPN_HD bool is_finite(T x) {
  return x > Range<T>::kLowest && x < Range<T>::kHighest;
}

}  // namespace opn
