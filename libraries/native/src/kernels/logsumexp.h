// The arithmetic of logsumexp and its gradient. a is the offset of the output that a point feeds.
#pragma once

#include <cmath>

#include "kernels/access.h"
#include "kernels/scalar.h"

namespace opn {

// Taking away the maximum first keeps every term in [0, 1].
template <class T>
struct ShiftedExp {
  Load<T> x;
  const Wide<T>* maxima;

  OPN_HD Wide<T> operator()(At at) const { return std::exp(x(at) - maxima[at.a]); }
};

template <class T>
struct StoreLogSum {
  T* data;
  const Wide<T>* maxima;

  // An infinite maximum is the answer itself, though it has made the total NaN.
  OPN_HD void operator()(int64_t i, Wide<T> total) const {
    const Wide<T> maximum = maxima[i];
    data[i] = static_cast<T>(is_finite(maximum) ? maximum + std::log(total) : maximum);
  }
};

template <class T>
struct ScaledSoftmax {
  ShiftedExp<T> term;
  const Wide<T>* totals;
  Load<T> dy;

  OPN_HD Wide<T> operator()(At at) const { return dy[at.a] * (term(at) / totals[at.a]); }
};

}  // namespace opn
