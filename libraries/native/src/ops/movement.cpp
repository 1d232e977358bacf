// The shape operators. Each is a copy through some strides.
#include "core/tensor.h"
#include "exec/map.h"
#include "kernels/access.h"

using namespace opn;

// Fills out, in order, from x read through the strides of a space with as many points.
static void copy(opn_device device, opn_in x, const Dims& space, const Dims& strides, opn_out out,
                 const Dims& out_shape) {
  dispatch_bits(x->dtype, [&](auto zero) {
    using Bits = decltype(zero);
    Bits* result = static_cast<Bits*>(data_of(out, "out", x->dtype, out_shape));
    map(device, Walk(space, strides), Gather<Bits>{{static_cast<const Bits*>(x->data)}},
        Store<Bits>{result});
  });
}

static Dims resolve_shape(const Dims& wanted, int64_t count) {
  Dims shape = wanted;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (shape[axis] != -1) continue;
    shape[axis] = 1;
    const int64_t others = element_count(shape);  // refuses a second -1
    if (others == 0) throw invalid() << "the -1 in " << wanted << " could be any extent";
    shape[axis] = count / others;
  }
  if (element_count(shape) != count) {
    throw invalid() << "shape " << wanted << " cannot hold " << count << " elements";
  }
  return shape;
}

opn_status opn_reshape(opn_ctx ctx, opn_in x, const int64_t* shape, int32_t count, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims from = shape_of(x, "x");
    const Dims to = resolve_shape(read_list(shape, count, "shape"), element_count(from));
    copy(device, x, from, dense_strides(from), out, to);
  });
}

opn_status opn_expand_dims(opn_ctx ctx, opn_in x, int64_t axis, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims from = shape_of(x, "x");
    const Dims to = with_axis(from, read_axis(axis, from.rank + 1), 1);
    copy(device, x, from, dense_strides(from), out, to);
  });
}

opn_status opn_unsqueeze(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims from = shape_of(x, "x");
    const Dims list = read_list(axes, count, "axes");
    const AxisSet added = read_axes(list.values, list.rank, from.rank + list.rank);
    Dims to = from;
    for (int axis = 0; axis < from.rank + list.rank; ++axis) {
      if (contains(added, axis)) to = with_axis(to, axis, 1);
    }
    copy(device, x, from, dense_strides(from), out, to);
  });
}

opn_status opn_squeeze(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims from = shape_of(x, "x");
    AxisSet ones = 0;
    for (int axis = 0; axis < from.rank; ++axis) ones |= from[axis] == 1 ? only(axis) : 0;
    const AxisSet dropped = axes ? read_axes(axes, count, from.rank) : ones;
    if (dropped & ~ones) throw invalid() << "only axes of size 1 can be dropped from " << from;
    copy(device, x, from, dense_strides(from), out, reduced_shape(from, dropped, false));
  });
}

opn_status opn_flatten_range(opn_ctx ctx, opn_in x, int64_t start, int64_t stop, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims from = shape_of(x, "x");
    const int first = read_axis(start, from.rank), end = read_axis(stop, from.rank) + 1;
    if (first >= end) throw invalid() << "start " << start << " comes after stop " << stop;
    const Dims others = joined(slice(from, 0, first), slice(from, end, from.rank));
    const Dims to = with_axis(others, first, element_count(slice(from, first, end)));
    copy(device, x, from, dense_strides(from), out, to);
  });
}

opn_status opn_broadcast_to(opn_ctx ctx, opn_in x, const int64_t* shape, int32_t count,
                            opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims from = shape_of(x, "x");
    const Dims to = read_list(shape, count, "shape");
    if (!(broadcast_shape(from, to) == to)) {
      throw invalid() << "shape " << from << " does not broadcast to " << to;
    }
    copy(device, x, to, broadcast_strides(from, to.rank), out, to);
  });
}

opn_status opn_transpose(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims from = shape_of(x, "x");
    if (axes && read_axes(axes, count, from.rank) != only(from.rank) - 1) {
      throw invalid() << "axes should name each of x's " << from.rank << " axes";
    }
    const Dims dense = dense_strides(from);
    Dims to, strides;
    for (int i = 0; i < from.rank; ++i) {
      const int axis = axes ? read_axis(axes[i], from.rank) : from.rank - 1 - i;
      to.push(from[axis]);
      strides.push(dense[axis]);
    }
    copy(device, x, to, strides, out, to);
  });
}

// Each axis of the output is walked as two: the repetition, which does not move in x, and x's own.
opn_status opn_tile(opn_ctx ctx, opn_in x, const int64_t* reps, int32_t count, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims given = read_list(reps, count, "reps");
    const Dims from = with_leading_ones(shape_of(x, "x"), given.rank);
    const Dims repeats = with_leading_ones(given, from.rank);
    const Dims dense = dense_strides(from);
    Dims space, strides;
    for (int axis = 0; axis < from.rank; ++axis) {
      space.push(repeats[axis]);
      strides.push(0);
      space.push(from[axis]);
      strides.push(dense[axis]);
    }
    element_count(space);  // refuses repeats that are negative or would overflow below
    Dims to;
    for (int axis = 0; axis < from.rank; ++axis) to.push(repeats[axis] * from[axis]);
    copy(device, x, space, strides, out, to);
  });
}
