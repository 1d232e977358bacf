#include "core/shape.h"

#include "core/portable.h"

namespace opn {

// Leaves room to multiply by the size of an element or of a reduction's state.
constexpr int64_t kMaxElements = int64_t{1} << 56;

bool operator==(const Dims& a, const Dims& b) {
  return a.rank == b.rank && std::memcmp(a.values, b.values, sizeof a.values) == 0;
}

Error& operator<<(Error& error, const Dims& dims) {
  error << "(";
  for (int axis = 0; axis < dims.rank; ++axis) error << (axis > 0 ? ", " : "") << dims[axis];
  return error << ")";
}

Dims read_list(const int64_t* values, int32_t count, const char* name) {
  if (count < 0 || count > OPN_MAX_RANK) {
    throw invalid() << name << " has " << count << " axes, should have 0 to " << OPN_MAX_RANK;
  }
  if (count > 0 && !values) throw invalid() << name << " has a null list of axes";
  Dims dims;
  for (int i = 0; i < count; ++i) dims.push(values[i]);
  return dims;
}

int read_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw invalid() << "axis " << axis << " is out of range for rank " << rank;
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

AxisSet read_axes(const int64_t* axes, int32_t count, int rank) {
  if (!axes) return kAllAxes;
  const Dims list = read_list(axes, count, "the call");
  AxisSet set = 0;
  for (int i = 0; i < list.rank; ++i) {
    const int axis = read_axis(list[i], rank);
    if (contains(set, axis)) throw invalid() << "axes " << list << " name an axis twice";
    set |= only(axis);
  }
  return set;
}

int64_t element_count(const Dims& shape) {
  int64_t count = 1;
  // An empty tensor still has strides, so its other extents must be in bounds too.
  int64_t room = kMaxElements;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (shape[axis] < 0) throw invalid() << "shape " << shape << " has a negative extent";
    if (shape[axis] > room) throw invalid() << "shape " << shape << " is too large";
    room /= greatest(shape[axis], 1);
    count *= shape[axis];
  }
  return count;
}

Dims dense_strides(const Dims& shape) {
  Dims strides{shape.rank};
  int64_t stride = 1;
  for (int axis = shape.rank - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

Dims coordinate_strides(int axis, int rank) {
  Dims strides{rank};
  strides[axis] = 1;
  return strides;
}

Dims broadcast_strides(const Dims& shape, int rank) {
  const Dims padded = with_leading_ones(shape, rank);
  Dims strides = dense_strides(padded);
  for (int axis = 0; axis < rank; ++axis) {
    if (padded[axis] == 1) strides[axis] = 0;
  }
  return strides;
}

Dims slice(const Dims& dims, int first, int end) {
  Dims part;
  for (int axis = first; axis < end; ++axis) part.push(dims[axis]);
  return part;
}

Dims joined(const Dims& a, const Dims& b) {
  Dims both = a;
  for (int axis = 0; axis < b.rank; ++axis) both.push(b[axis]);
  return both;
}

Dims with_leading_ones(const Dims& shape, int rank) {
  Dims padded = shape;
  while (padded.rank < rank) padded = with_axis(padded, 0, 1);
  return padded;
}

Dims with_axis(const Dims& dims, int axis, int64_t value) {
  Dims longer;
  for (int i = 0; i < axis; ++i) longer.push(dims[i]);
  longer.push(value);
  for (int i = axis; i < dims.rank; ++i) longer.push(dims[i]);
  return longer;
}

Dims broadcast_shape(const Dims& a, const Dims& b) {
  Dims shape = with_leading_ones(a, b.rank);
  const Dims other = with_leading_ones(b, a.rank);
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (shape[axis] == 1) {
      shape[axis] = other[axis];
    } else if (other[axis] != 1 && other[axis] != shape[axis]) {
      throw invalid() << "shapes " << a << " and " << b << " do not broadcast";
    }
  }
  element_count(shape);  // refuses a result that is too large
  return shape;
}

Dims reduced_shape(const Dims& shape, AxisSet axes, bool keepdims) {
  Dims reduced;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (!contains(axes, axis)) {
      reduced.push(shape[axis]);
    } else if (keepdims) {
      reduced.push(1);
    }
  }
  return reduced;
}

}  // namespace opn
