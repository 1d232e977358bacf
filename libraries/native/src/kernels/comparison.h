// The comparisons. Each is false if either side is NaN.
#pragma once

#include "core/portable.h"

namespace opn {

struct Equal {
  template <class T>
  OPN_HD bool operator()(T a, T b) const { return a == b; }
};

struct Less {
  template <class T>
  OPN_HD bool operator()(T a, T b) const { return a < b; }
};

struct LessEqual {
  template <class T>
  OPN_HD bool operator()(T a, T b) const { return a <= b; }
};

struct GreaterEqual {
  template <class T>
  OPN_HD bool operator()(T a, T b) const { return a >= b; }
};

}  // namespace opn
