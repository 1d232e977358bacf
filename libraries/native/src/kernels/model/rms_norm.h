// The arithmetic of RMSNorm and its gradients. a is the row, and b the column.
#pragma once

#include <cmath>

#include "kernels/model/reals.h"

namespace opn {

struct StoreInverseRoot {
  float* rstd;
  float width, eps;

  OPN_HD void operator()(int64_t row, float squares) const {
    rstd[row] = 1 / std::sqrt(squares / width + eps);
  }
};

struct RmsNorm {
  Reals x, weight;
  float offset;
  const float* rstd;

  OPN_HD float unit(At at) const { return x(at) * rstd[at.a]; }
  OPN_HD float gain(At at) const { return offset + weight[at.b]; }
  OPN_HD float operator()(At at) const { return unit(at) * gain(at); }
};

// Summed down a column, it is the weight's gradient.
struct WeightTerm {
  RmsNorm norm;
  Reals dy;

  OPN_HD float operator()(At at) const { return dy(at) * norm.unit(at); }
};

// Its mean along a row is the part of the gradient that would only change the row's length.
struct RadialTerm {
  RmsNorm norm;
  Reals dy;

  OPN_HD float operator()(At at) const { return dy(at) * norm(at); }
};

struct RmsNormInputGrad {
  RmsNorm norm;
  Reals dy;
  const float* radial;

  OPN_HD float operator()(At at) const {
    return (dy(at) * norm.gain(at) - norm.unit(at) * radial[at.a]) * norm.rstd[at.a];
  }
};

}  // namespace opn
