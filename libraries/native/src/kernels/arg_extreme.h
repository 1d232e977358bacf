// The folds of argmin and argmax.
#pragma once

#include "kernels/access.h"
#include "kernels/scalar.h"
#include "kernels/untyped.h"

namespace opn {

template <class T>
struct Candidate {
  T value;
  int64_t position;
};

// b is the coordinate on the reduced axis.
template <class T>
struct LoadCandidate {
  Load<T> x;
  OPN_HD Candidate<Wide<T>> operator()(At at) const { return {x(at), at.b}; }
};

template <class T, bool kLargest>
struct ArgExtreme {
  using State = Candidate<T>;

  // Placed after every real element, so that it loses even a tie.
  OPN_HD static State identity() {
    return {kLargest ? Range<T>::kLowest : Range<T>::kHighest, INT64_MAX};
  }

  OPN_HD static State merge(State x, State y) {
    if (beats(x.value, y.value)) return x;
    if (beats(y.value, x.value)) return y;
    return x.position < y.position ? x : y;
  }

  OPN_HD static bool beats(T x, T y) {
    return (kLargest ? x > y : x < y) || (is_nan(x) && !is_nan(y));
  }
};

struct StorePosition {
  Indices out;

  template <class T>
  OPN_HD void operator()(int64_t i, Candidate<T> best) const { out.store(i, best.position); }
};

}  // namespace opn
