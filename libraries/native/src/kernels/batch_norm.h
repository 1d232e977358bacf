// The arithmetic of the fused batch-norm and ReLU kernels. a is the channel.
#pragma once

#include "kernels/access.h"
#include "kernels/scalar.h"

namespace opn {

OPN_HD inline float round_to_half(float x) { return static_cast<float>(Half(x)); }

// The unfused network would hold this sum in a float16 tensor, so it is rounded like one.
template <class First, class Second>
struct HalfSum {
  First first;
  Second second;

  OPN_HD float operator()(At at) const { return round_to_half(first(at) + second(at)); }
};

struct Relu {
  OPN_HD float operator()(float x) const { return x > 0 || is_nan(x) ? x : 0; }
};

template <class Gradient>
struct ReluGrad {
  Gradient dy;
  Load<Half> y;
  float threshold = 0;

  OPN_HD float operator()(At at) const {
    const float gradient = dy(at);
    return y(at) > threshold ? gradient : threshold;
  }
};

// x minus its channel's mean.
struct Centred {
  Load<Half> x;
  const float* sum;
  float m;

  OPN_HD float operator()(At at) const { return x(at) - sum[at.a] / m; }
};

struct Normalised {
  const float* beta;
  const float* gamma;
  const float* rstd;
  Centred centred;

  OPN_HD float operator()(At at) const {
    return round_to_half(centred(at) * rstd[at.a] * gamma[at.a] + beta[at.a]);
  }
};

// Batch norm's gradient with respect to its input, given the gradient g of its output.
struct InputGrad {
  const float* var;
  const float* dgamma;
  const float* dbeta;
  const float* a;
  const float* b;
  Centred centred;

  OPN_HD float operator()(At at, float g) const {
    const int64_t c = at.a;
    const float m = centred.m;
    return a[c] * b[c] / m * (m * g - dbeta[c] - dgamma[c] * centred(at) / var[c]);
  }
};

// N batch norms whose outputs were added, and so share one gradient.
template <class Gradient, int N>
struct InputGrads {
  Gradient gradient;
  InputGrad branches[N];

  OPN_HD Several<N> operator()(At at) const {
    const float g = gradient(at);
    Several<N> dx;
    for (int k = 0; k < N; ++k) dx.values[k] = branches[k](at, g);
    return dx;
  }
};

// The terms of dbeta, then of each branch's dgamma.
template <class Gradient, int N>
struct ParameterGrads {
  Gradient gradient;
  Centred branches[N];

  OPN_HD Several<N + 1> operator()(At at) const {
    const float g = gradient(at);
    Several<N + 1> terms{{g}};
    for (int k = 0; k < N; ++k) terms.values[k + 1] = g * branches[k](at);
    return terms;
  }
};

struct Moments {
  OPN_HD Several<2> operator()(float x) const { return {{x, x * x}}; }
};

template <int N>
struct SumEach {
  using State = Several<N>;

  OPN_HD static State identity() { return {}; }

  OPN_HD static State merge(State x, State y) {
    for (int k = 0; k < N; ++k) x.values[k] += y.values[k];
    return x;
  }
};

}  // namespace opn
