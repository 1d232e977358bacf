// The arithmetic of SwiGLU and its gradients.
#pragma once

#include <cmath>

#include "kernels/model/reals.h"

namespace opn {

// sigmoid(x) and 1 - sigmoid(x), with no overflow and no cancellation in either tail.
struct Sigmoid {
  float value, rest;

  OPN_HD explicit Sigmoid(float x) {
    const float power = std::exp(-std::fabs(x)), large = 1 / (1 + power);
    value = x < 0 ? power * large : large;
    rest = x < 0 ? large : power * large;
  }
};

struct SwiGlu {
  Reals gate, up, out;

  OPN_HD void operator()(int64_t i) const {
    const float x = gate[i];
    out(i, x * Sigmoid(x).value * up[i]);
  }
};

struct SwiGluGrads {
  Reals dy, gate, up;
  Gradient dgate, dup;

  OPN_HD void operator()(int64_t i) const {
    const float x = gate[i], g = dy[i];
    const Sigmoid sigmoid(x);
    dgate(i, g * up[i] * (sigmoid.value * (1 + x * sigmoid.rest)));
    dup(i, g * (x * sigmoid.value));
  }
};

}  // namespace opn
