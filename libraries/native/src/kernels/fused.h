// The arithmetic of the fused kernels that have no channel axis.
#pragma once

#include <cmath>

#include "kernels/access.h"
#include "kernels/scalar.h"

namespace opn {

constexpr int kPadRank = 4;

struct Padded {
  struct Axis {
    int64_t before, extent, padded_extent, stride;
  };

  const float* x;
  Axis axes[kPadRank];
  float value;

  OPN_HD float operator()(At at) const {
    int64_t rest = at.index;
    int64_t offset = 0;
    for (int k = kPadRank - 1; k >= 0; --k) {
      const int64_t coordinate = rest % axes[k].padded_extent - axes[k].before;
      if (coordinate < 0 || coordinate >= axes[k].extent) return value;
      offset += coordinate * axes[k].stride;
      rest /= axes[k].padded_extent;
    }
    return x[offset];
  }
};

struct StatisticsUpdate {
  Load<float> sum, square_sum, moving_var, moving_mean;
  float c1, c2, c3, c4;

  OPN_HD Several<3> operator()(At at) const {
    const float mean = c1 * sum(at);
    const float var = c1 * square_sum(at) - mean * mean;
    const float rstd = 1 / std::sqrt(var + c2);
    return {{rstd, c4 * (moving_var(at) - c3 * var), c4 * (moving_mean(at) - mean)}};
  }
};

struct WeightDecay {
  Load<Half> g;
  Load<float> w;
  float lambda;

  OPN_HD float operator()(At at) const { return g(at) + lambda * w(at); }
};

struct Rescaled {
  Load<float> p, q;

  OPN_HD Several<3> operator()(At at) const {
    const float d = 1 / (q(at) * q(at));
    const float s = 1 / std::sqrt(d);
    return {{p(at) * s, s, d}};
  }
};

struct IsFinite {
  OPN_HD bool operator()(float x) const { return is_finite(x); }
};

struct All {
  using State = bool;
  OPN_HD static bool identity() { return true; }
  OPN_HD static bool merge(bool x, bool y) { return x && y; }
};

}  // namespace opn
