// The arithmetic of the unary operators.
#pragma once

#include <cmath>

#include "kernels/scalar.h"

namespace opn {

struct Negative {
  template <class T>
  OPN_HD T operator()(T x) const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(0 - wrapping(x));
    } else {
      return -x;
    }
  }
};

struct Abs {
  template <class T>
  OPN_HD T operator()(T x) const {
    if constexpr (std::is_integral_v<T>) {
      return x > 0 ? x : Negative{}(x);
    } else {
      return std::fabs(x);
    }
  }
};

// The default rounding mode sends halves to even; std::round would send them away from zero.
struct Round {
  template <class T>
  OPN_HD T operator()(T x) const { return std::rint(x); }
};

struct Sqrt {
  template <class T>
  OPN_HD T operator()(T x) const { return std::sqrt(x); }
};

struct Rsqrt {
  template <class T>
  OPN_HD T operator()(T x) const { return 1 / std::sqrt(x); }
};

struct Reciprocal {
  template <class T>
  OPN_HD T operator()(T x) const { return 1 / x; }
};

struct Exp {
  template <class T>
  OPN_HD T operator()(T x) const { return std::exp(x); }
};

struct Log {
  template <class T>
  OPN_HD T operator()(T x) const { return std::log(x); }
};

}  // namespace opn
