// The arithmetic of the losses.
#pragma once

#include <cmath>

#include "kernels/access.h"

namespace opn {

template <class T>
struct KlTerm {
  Load<T> prediction;
  Load<T> target;

  // 0 log 0 is taken at its limit.
  OPN_HD Wide<T> operator()(At at) const {
    const Wide<T> t = target(at);
    return t == 0 ? 0 : t * (std::log(t) - std::log(prediction(at)));
  }
};

}  // namespace opn
