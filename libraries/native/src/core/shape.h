// Shapes, strides and axes.
#pragma once

#include "core/error.h"

namespace opn {

// tile splits every axis in two.
constexpr int kMaxDims = 2 * OPN_MAX_RANK;

// One number per axis: extents, or strides in elements. Entries past the rank are zero.
struct Dims {
  int rank = 0;
  int64_t values[kMaxDims] = {};

  int64_t operator[](int axis) const { return values[axis]; }
  int64_t& operator[](int axis) { return values[axis]; }
  void push(int64_t value) { values[rank++] = value; }
};

// Bit i stands for axis i.
using AxisSet = uint32_t;
constexpr AxisSet kAllAxes = ~AxisSet{0};
inline AxisSet only(int axis) { return AxisSet{1} << axis; }
inline bool contains(AxisSet axes, int axis) { return (axes & only(axis)) != 0; }

bool operator==(const Dims& a, const Dims& b);
Error& operator<<(Error& error, const Dims& dims);

// These check what a caller passed.
Dims read_list(const int64_t* values, int32_t count, const char* name);
int read_axis(int64_t axis, int rank);
AxisSet read_axes(const int64_t* axes, int32_t count, int rank);

// Refuses a negative extent, and a size that 64-bit offsets could not address.
int64_t element_count(const Dims& shape);

Dims dense_strides(const Dims& shape);
// Strides that step through the coordinate of one axis.
Dims coordinate_strides(int axis, int rank);
// Strides that read a dense tensor of the given shape as if it had been broadcast to that rank.
Dims broadcast_strides(const Dims& shape, int rank);

// The entries from first up to, but without, end.
Dims slice(const Dims& dims, int first, int end);
Dims joined(const Dims& a, const Dims& b);
Dims with_leading_ones(const Dims& shape, int rank);
Dims with_axis(const Dims& dims, int axis, int64_t value);
Dims broadcast_shape(const Dims& a, const Dims& b);
Dims reduced_shape(const Dims& shape, AxisSet axes, bool keepdims);

}  // namespace opn
