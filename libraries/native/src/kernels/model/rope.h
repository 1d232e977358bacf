// The arithmetic of rotary position embedding.
#pragma once

#include <cmath>

#include "kernels/model/reals.h"
#include "kernels/untyped.h"

namespace opn {

struct Turn {
  float cos, sin;
};

// Fills turns[place * pairs + pair], which all the heads share. A place counts through the batch.
struct FindTurns {
  Indices positions;
  Reals cos, sin;
  int64_t pairs;
  float base;
  Turn* turns;

  OPN_HD void operator()(int64_t i) const {
    const int64_t position = positions[i / pairs], pair = i % pairs;
    if (cos.present()) {
      turns[i] = {cos[position * pairs + pair], sin[position * pairs + pair]};
      return;
    }
    const float frequency = std::pow(base, -static_cast<float>(pair) / static_cast<float>(pairs));
    const float angle = static_cast<float>(position) * frequency;
    turns[i] = {std::cos(angle), std::sin(angle)};
  }
};

// a is the place, and b the feature. The backward pass turns the other way.
struct Rotate {
  Reals x;
  const Turn* turns;
  int64_t pairs;
  bool interleaved, backward;

  OPN_HD float operator()(At at) const {
    if (at.b >= 2 * pairs) return x(at);
    const bool second = interleaved ? at.b % 2 != 0 : at.b >= pairs;
    const int64_t pair = interleaved ? at.b / 2 : at.b - (second ? pairs : 0);
    const int64_t gap = interleaved ? 1 : pairs;
    const Turn turn = turns[at.a * pairs + pair];
    const float across = x[second ? at.index - gap : at.index + gap] * turn.sin;
    return x(at) * turn.cos + (second != backward ? across : -across);
  }
};

}  // namespace opn
