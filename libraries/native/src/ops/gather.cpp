#include "kernels/gather.h"

#include "exec/each.h"
#include "exec/map.h"
#include "exec/reduce.h"
#include "exec/transfer.h"
#include "kernels/folds.h"
#include "ops/rows.h"

namespace opn {

Lines lines_of(const Dims& shape, int first, int end) {
  return {element_count(slice(shape, 0, first)), element_count(slice(shape, first, end)),
          element_count(slice(shape, end, shape.rank))};
}

void copy_rows(opn_device device, opn_in x, Lines lines, const int64_t* rows, int64_t count,
               void* out, const void* other) {
  const Walk walk(Dims{3, {lines.outer, count, lines.inner}},
                  Dims{3, {lines.length * lines.inner, 0, 1}}, coordinate_strides(1, 3));
  dispatch_bits(x->dtype, [&](auto zero) {
    using Bits = decltype(zero);
    const ReadRows<Bits> source{static_cast<const Bits*>(x->data), static_cast<const Bits*>(other),
                                rows, lines.inner};
    map(device, walk, source, Store<Bits>{static_cast<Bits*>(out)});
  });
}

}  // namespace opn

using namespace opn;

// The shape with its axes from first up to end replaced by those of the points.
static Dims gathered_shape(const Dims& shape, int first, int end, const Dims& points) {
  const Dims before = joined(slice(shape, 0, first), points);
  return joined(before, slice(shape, end, shape.rank));
}

// Checks every index before any is followed.
static void gather(opn_device device, opn_in x, const Dims& shape, int first, const Dims& points,
                   ResolvePoints resolve, opn_out out) {
  const int end = first + resolve.depth;
  void* result = data_of(out, "out", x->dtype, gathered_shape(shape, first, end, points));
  const int64_t count = element_count(points);
  const Workspace<int64_t> rows(device, count), lowest(device, 1);
  for (int axis = first; axis < end; ++axis) resolve.lengths[axis - first] = shape[axis];
  resolve.rows = rows.data();
  for_each(device, count, resolve);
  reduce<Min<int64_t>>(device, Split(Dims{1, {count}}, kAllAxes), Load<int64_t>{rows.data()},
                       Store<int64_t>{lowest.data()});
  if (lowest.download(0) == kNoRow) {
    throw invalid() << "an index is out of range for " << slice(shape, first, end);
  }
  copy_rows(device, x, lines_of(shape, first, end), rows.data(), count, result);
}

static void take(opn_device device, opn_in x, opn_in indices, const int64_t* axis,
                 opn_index_mode mode, opn_out out) {
  if (mode < OPN_INDEX_RAISE || mode > OPN_INDEX_WRAP) throw invalid() << "unknown mode " << mode;
  const Dims given = shape_of(x, "x");
  const Dims shape = axis ? given : Dims{1, {element_count(given)}};
  const Dims points = shape_of(indices, "indices");
  gather(device, x, shape, axis ? read_axis(*axis, shape.rank) : 0, points,
         {Indices(indices), 1, 0, 1, {}, mode, nullptr}, out);
}

opn_status opn_take(opn_ctx ctx, opn_in x, opn_in indices, const int64_t* axis, opn_index_mode mode,
                    opn_out out) {
  return call(ctx, [&](opn_device device) { take(device, x, indices, axis, mode, out); });
}

opn_status opn_take_dynamic(opn_ctx ctx, opn_in x, opn_in indices, opn_in axis, opn_result* out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    const int64_t given = read_integer(device, axis, "axis");
    const int first = read_axis(given, shape.rank);
    const Dims out_shape = gathered_shape(shape, first, first + 1, shape_of(indices, "indices"));
    const opn_tensor result = allocate(device, out, "out", x->dtype, out_shape);
    take(device, x, indices, &given, OPN_INDEX_RAISE, &result);
  });
}

opn_status opn_gather_nd(opn_ctx ctx, opn_in x, opn_in indices, int64_t index_axis, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    const Dims index_shape = shape_of(indices, "indices");
    const int axis = read_axis(index_axis, index_shape.rank);
    if (axis != 0 && axis != index_shape.rank - 1) {
      throw invalid() << "index_axis should be the first or the last";
    }
    const int64_t depth = index_shape[axis];
    if (depth > shape.rank) throw invalid() << depth << " coordinates are too many for " << shape;
    const Dims points = reduced_shape(index_shape, only(axis), false);
    const int64_t point_stride = axis == 0 ? 1 : depth;
    gather(device, x, shape, 0, points,
           {Indices(indices), point_stride, dense_strides(index_shape)[axis],
            static_cast<int>(depth), {}, OPN_INDEX_RAISE, nullptr},
           out);
  });
}
