// The sources of select, where and one_hot.
#pragma once

#include "exec/walk.h"
#include "kernels/untyped.h"

namespace opn {

// a is the offset of the condition.
template <class Bits>
struct Select {
  const uint8_t* condition;
  const Bits* x;
  const Bits* y;

  OPN_HD Bits operator()(At at) const { return condition[at.a] != 0 ? x[at.index] : y[at.index]; }
};

// a and b are the offsets of x and y. A walk has no third, so the condition has its own.
template <class Bits>
struct Where {
  Truths condition;
  Walk conditions;
  const Bits* x;
  const Bits* y;

  OPN_HD Bits operator()(At at) const {
    return condition[conditions.locate(at.index).a] ? x[at.a] : y[at.b];
  }
};

// a is the offset of the index, and b the coordinate on the new axis.
template <class Index, class Bits>
struct OneHot {
  const Index* indices;
  Bits on;
  Bits off;

  OPN_HD Bits operator()(At at) const { return indices[at.a] == at.b ? on : off; }
};

}  // namespace opn
