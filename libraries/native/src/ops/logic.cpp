#include "kernels/logic.h"

#include "exec/map.h"
#include "exec/reduce.h"
#include "kernels/folds.h"

using namespace opn;

static opn_status connect(opn_ctx ctx, opn_in a, opn_in b, int table, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims a_shape = shape_of(a, "a");
    const Dims b_shape = shape_of(b, "b");
    const Dims shape = broadcast_shape(a_shape, b_shape);
    const Walk walk(shape, broadcast_strides(a_shape, shape.rank),
                    broadcast_strides(b_shape, shape.rank));
    map(device, walk, Connective{Truths(a), Truths(b), table},
        Store<bool>{data_of<bool>(out, "out", shape)});
  });
}

opn_status opn_logical_and(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return connect(ctx, a, b, Connective::kAnd, out);
}

opn_status opn_logical_or(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return connect(ctx, a, b, Connective::kOr, out);
}

opn_status opn_logical_xor(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return connect(ctx, a, b, Connective::kXor, out);
}

opn_status opn_logical_not(opn_ctx ctx, opn_in a, opn_out out) {
  return connect(ctx, a, a, Connective::kNor, out);
}

static opn_status search(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                         int32_t keepdims, bool truth, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    const AxisSet reduced = read_axes(axes, count, shape.rank);
    bool* result = data_of<bool>(out, "out", reduced_shape(shape, reduced, keepdims != 0));
    reduce<Max<uint8_t>>(device, Split(shape, reduced), Settles{Truths(x), truth},
                         StoreSettled{result, truth});
  });
}

opn_status opn_all(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count, int32_t keepdims,
                   opn_out out) {
  return search(ctx, x, axes, count, keepdims, false, out);
}

opn_status opn_any(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count, int32_t keepdims,
                   opn_out out) {
  return search(ctx, x, axes, count, keepdims, true, out);
}
