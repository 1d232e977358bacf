// The arithmetic of the binary operators and add_n.
#pragma once

#include <cmath>

#include "kernels/access.h"
#include "kernels/scalar.h"

namespace opn {

struct Add {
  template <class T>
  OPN_HD T operator()(T a, T b) const { return static_cast<T>(wrapping(a) + wrapping(b)); }
};

struct Subtract {
  template <class T>
  OPN_HD T operator()(T a, T b) const { return static_cast<T>(wrapping(a) - wrapping(b)); }
};

struct Multiply {
  template <class T>
  OPN_HD T operator()(T a, T b) const { return static_cast<T>(wrapping(a) * wrapping(b)); }
};

struct Divide {
  template <class T>
  OPN_HD T operator()(T a, T b) const { return a / b; }
};

struct Maximum {
  template <class T>
  OPN_HD T operator()(T a, T b) const { return a > b || is_nan(a) ? a : b; }
};

struct Minimum {
  template <class T>
  OPN_HD T operator()(T a, T b) const { return a < b || is_nan(a) ? a : b; }
};

struct Power {
  template <class T>
  OPN_HD T operator()(T base, T exponent) const {
    if constexpr (std::is_integral_v<T>) {
      // By squaring, since pow would lose integers beyond 2^53.
      Wrapping<T> result = 1;
      Wrapping<T> square = wrapping(base);
      for (int64_t bits = exponent; bits > 0; bits /= 2) {
        if (bits % 2 == 1) result *= square;
        square *= square;
      }
      return static_cast<T>(result);
    } else {
      return std::pow(base, exponent);
    }
  }
};

template <class T>
struct AddAll {
  const Load<T>* inputs;
  int32_t count;

  OPN_HD Wide<T> operator()(At at) const {
    Wide<T> total = inputs[0](at);
    for (int32_t k = 1; k < count; ++k) total = Add{}(total, inputs[k](at));
    return total;
  }
};

}  // namespace opn
