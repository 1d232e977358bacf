// The folds, and the mean's sink, that several families of reductions share.
#pragma once

#include "kernels/access.h"
#include "kernels/scalar.h"

namespace opn {

template <class T>
struct Sum {
  using State = T;
  OPN_HD static T identity() { return 0; }
  OPN_HD static T merge(T x, T y) { return static_cast<T>(wrapping(x) + wrapping(y)); }
};

template <class T>
struct Max {
  using State = T;
  OPN_HD static T identity() { return Range<T>::kLowest; }
  OPN_HD static T merge(T x, T y) { return x > y || is_nan(x) ? x : y; }
};

template <class T>
struct Min {
  using State = T;
  OPN_HD static T identity() { return Range<T>::kHighest; }
  OPN_HD static T merge(T x, T y) { return x < y || is_nan(x) ? x : y; }
};

struct Square {
  template <class T>
  OPN_HD T operator()(T x) const { return x * x; }
};

template <class T>
struct StoreMean {
  T* data;
  int64_t count;

  OPN_HD void operator()(int64_t i, Wide<T> total) const {
    data[i] = static_cast<T>(total / static_cast<Wide<T>>(count));
  }
};

}  // namespace opn
