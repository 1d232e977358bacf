// The sources of select and one_hot.
#pragma once

#include "exec/walk.h"

namespace opn {

// a is the offset of the condition.
template <class Bits>
struct Select {
  const uint8_t* condition;
  const Bits* x;
  const Bits* y;

  OPN_HD Bits operator()(At at) const { return condition[at.a] != 0 ? x[at.index] : y[at.index]; }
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
