// Index arithmetic: from a position in a loop to the offsets that a kernel reads.
#pragma once

#include "core/portable.h"
#include "core/shape.h"

namespace opn {

// One point of an iteration space. index is its row-major offset in that space; a and b are its
// offsets under two more sets of strides, whose meaning is the kernel's to choose.
struct At {
  int64_t index, a, b;
};

OPN_HD inline At operator+(At x, At y) { return {x.index + y.index, x.a + y.a, x.b + y.b}; }

OPN_HD inline At operator*(At x, int64_t n) { return {x.index * n, x.a * n, x.b * n}; }

// Visits some axes of a space in row-major order.
class Walk {
 public:
  struct Axis {
    int64_t extent;
    At stride;
  };

  explicit Walk(const Dims& shape, const Dims& a = {}, const Dims& b = {}, AxisSet axes = kAllAxes);

  OPN_HD int64_t count() const { return count_; }
  const Axis& innermost() const { return axes_[last_]; }

  OPN_HD At locate(int64_t position) const {
    At at{0, 0, 0};
    for (int axis = last_; axis > 0; --axis) {
      at = at + axes_[axis].stride * (position % axes_[axis].extent);
      position /= axes_[axis].extent;
    }
    return at + axes_[0].stride * position;
  }

 private:
  void append(const Axis& axis);

  Axis axes_[kMaxDims] = {{1, {0, 0, 0}}};
  int last_ = 0;
  int64_t count_ = 1;
};

// A space split for a reduction: each point of `kept` is an output, and gathers all of `reduced`.
struct Split {
  Split(const Dims& shape, AxisSet axes, const Dims& a = {}, const Dims& b = {});

  Walk kept;
  Walk reduced;
};

}  // namespace opn
