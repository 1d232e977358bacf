// The arithmetic of cross-entropy and its gradient. a is the row, and b the class.
#pragma once

#include <cmath>

#include "kernels/model/reals.h"
#include "kernels/scalar.h"
#include "kernels/untyped.h"

namespace opn {

// A sum of exponentials, as total * exp(peak). Folding these reads the logits only once.
struct Exponentials {
  float peak, total;
};

struct OnlineSoftmax {
  using State = Exponentials;

  OPN_HD static State identity() { return {Range<float>::kLowest, 0}; }

  // Equal peaks may both be infinite, and then have no difference.
  OPN_HD static State merge(State x, State y) {
    if (x.peak == y.peak) return {x.peak, x.total + y.total};
    const State high = x.peak > y.peak ? x : y, low = x.peak > y.peak ? y : x;
    return {high.peak, high.total + low.total * std::exp(low.peak - high.peak)};
  }
};

struct OneExponential {
  OPN_HD Exponentials operator()(float x) const { return {x, 1}; }
};

struct StoreLogSumExp {
  float* data;

  OPN_HD void operator()(int64_t row, Exponentials sum) const {
    data[row] = sum.peak + std::log(sum.total);
  }
};

struct CrossEntropy {
  Reals x, weights;
  Indices labels;
  int64_t classes, ignored;
  float smoothing;
  const float* logsumexp;

  OPN_HD bool counts(int64_t row) const { return labels[row] != ignored; }
  OPN_HD float weight(int64_t label) const { return weights.present() ? weights[label] : 1; }

  OPN_HD float loss(int64_t row, int64_t label) const {
    return (logsumexp[row] - x[row * classes + label]) * weight(label);
  }
};

// The terms of the operator's sums. They are one source so that one reduction is compiled.
struct EntropyTerm {
  enum Kind { kClassLoss, kClassWeight, kRowLoss, kRowWeight };

  CrossEntropy e;
  Kind kind;
  const float* smoothed = nullptr;  // each row's sum of kClassLoss, if there is smoothing

  OPN_HD float operator()(At at) const {
    if (kind == kClassLoss) return e.loss(at.a, at.b);
    if (kind == kClassWeight) return e.weight(at.index);
    if (!e.counts(at.index)) return 0;
    return kind == kRowLoss ? row_loss(at.index) : e.weight(e.labels[at.index]);
  }

  OPN_HD float row_loss(int64_t row) const {
    const float own = e.loss(row, e.labels[row]);
    if (e.smoothing == 0) return own;
    return (1 - e.smoothing) * own + e.smoothing * (smoothed[row] / static_cast<float>(e.classes));
  }
};

// out[i] is its row's loss, or the total of them all over the divisor.
struct StoreLoss {
  EntropyTerm rows;
  bool reduced;
  float loss;
  Reals out;

  OPN_HD void operator()(int64_t i) const { out(i, reduced ? loss : rows(At{i, 0, 0})); }
};

// The loss is a weighted sum of logsumexp - x over the classes, so its gradient is the softmax
// times the total of those weights, less the class's own.
struct EntropyGrad {
  CrossEntropy e;
  Reals dy;
  bool reduced;
  float divisor, all_weights;

  OPN_HD float operator()(At at) const {
    if (!e.counts(at.a)) return 0;
    const int64_t label = e.labels[at.a];
    const float own = (1 - e.smoothing) * e.weight(label);
    const float each = e.smoothing / static_cast<float>(e.classes);
    const float softmax = std::exp(e.x(at) - e.logsumexp[at.a]);
    const float target = (at.b == label ? own : 0) + each * e.weight(at.b);
    return (softmax * (own + each * all_weights) - target) * (dy[reduced ? 0 : at.a] / divisor);
  }
};

}  // namespace opn
