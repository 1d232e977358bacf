#include "exec/walk.h"

namespace opn {

Walk::Walk(const Dims& shape, const Dims& a, const Dims& b, AxisSet axes) {
  const Dims dense = dense_strides(shape);
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (contains(axes, axis) && shape[axis] != 1) {
      append({shape[axis], {dense[axis], a[axis], b[axis]}});
    }
  }
}

// Merges an axis into the one before it where it can: rows get longer and locate divides less.
void Walk::append(const Axis& axis) {
  Axis& outer = axes_[last_];
  const At span = axis.stride * axis.extent;
  const bool continues =
      outer.stride.index == span.index && outer.stride.a == span.a && outer.stride.b == span.b;
  if (continues || outer.extent == 1) {
    outer = {outer.extent * axis.extent, axis.stride};
  } else {
    axes_[++last_] = axis;
  }
  count_ *= axis.extent;
}

Split::Split(const Dims& shape, AxisSet axes, const Dims& a, const Dims& b)
    : kept(shape, a, b, ~axes), reduced(shape, a, b, axes) {}

}  // namespace opn
