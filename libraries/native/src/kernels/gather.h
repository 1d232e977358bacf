// Kernels that turn indices into rows, and copy those rows.
#pragma once

#include "exec/walk.h"
#include "kernels/untyped.h"

namespace opn {

constexpr int64_t kNoRow = -1;

OPN_HD inline int64_t row_of(int64_t index, int64_t length, opn_index_mode mode) {
  if (length == 0) return kNoRow;
  if (mode == OPN_INDEX_CLIP) return greatest(0, least(index, length - 1));
  if (mode == OPN_INDEX_WRAP) index %= length;
  if (index < -length || index >= length) return kNoRow;
  return index < 0 ? index + length : index;
}

// A point has one coordinate for each of `depth` axes, and its row counts through all of them.
struct ResolvePoints {
  Indices indices;
  int64_t point_stride, axis_stride;
  int depth;
  int64_t lengths[OPN_MAX_RANK];
  opn_index_mode mode;
  int64_t* rows;

  OPN_HD void operator()(int64_t point) const {
    int64_t row = 0;
    for (int axis = 0; axis < depth && row != kNoRow; ++axis) {
      const int64_t index = indices[point * point_stride + axis * axis_stride];
      const int64_t place = row_of(index, lengths[axis], mode);
      row = place == kNoRow ? kNoRow : row * lengths[axis] + place;
    }
    rows[point] = row;
  }
};

// a is the offset in row 0, and b the place in the list of rows.
template <class Bits>
struct ReadRows {
  const Bits* x;
  const Bits* other;
  const int64_t* rows;
  int64_t inner;

  OPN_HD Bits operator()(At at) const {
    const int64_t row = rows[at.b];
    return row < 0 ? other[at.a + ~row * inner] : x[at.a + row * inner];
  }
};

}  // namespace opn
