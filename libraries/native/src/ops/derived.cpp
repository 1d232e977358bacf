// Operators that prepare an argument for another one, and launch no kernel of their own.
#include "exec/device.h"
#include "exec/transfer.h"
#include "ops/encode.h"

using namespace opn;

static void pass_on(opn_status status) {
  if (status != OPN_OK) throw Error{status} << opn_last_error();
}

// Calls the operator with the value as a tensor of rank 0, in x's dtype.
template <class Operator>
static opn_status with_scalar(opn_ctx ctx, opn_in x, double value, const char* name,
                              const Operator& op) {
  return call(ctx, [&](opn_device device) {
    shape_of(x, "x");
    dispatch_bits(x->dtype, [&](auto zero) {
      using Bits = decltype(zero);
      const Bits bits = encode<Bits>(value, x->dtype, name);
      Workspace<Bits> element(device, 1);
      element.upload(&bits, 1);
      const opn_tensor scalar{element.data(), x->dtype, 0, nullptr};
      pass_on(op(&scalar));
    });
  });
}

opn_status opn_increment(opn_ctx ctx, opn_in x, double step, opn_out out) {
  return with_scalar(ctx, x, step, "step", [&](opn_in y) { return opn_add(ctx, x, y, out); });
}

opn_status opn_where_scalar(opn_ctx ctx, opn_in condition, opn_in x, double value, int32_t value_if,
                            opn_out out) {
  return with_scalar(ctx, x, value, "value", [&](opn_in y) {
    return value_if ? opn_where(ctx, condition, y, x, out) : opn_where(ctx, condition, x, y, out);
  });
}

opn_status opn_is_empty(opn_ctx ctx, opn_in x, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const bool empty = element_count(shape_of(x, "x")) == 0;
    memory_of(device).upload(data_of<bool>(out, "out", Dims{}), &empty, sizeof empty);
  });
}

using Comparison = opn_status(opn_ctx, opn_in, opn_in, opn_out);

// Trailing axes of size 1 move the operand of lower rank to the axis.
static opn_status aligned(Comparison compare, opn_ctx ctx, opn_in a, opn_in b, int64_t axis,
                          opn_out out) {
  return call(ctx, [&](opn_device) {
    const Dims a_shape = shape_of(a, "a");
    const Dims b_shape = shape_of(b, "b");
    const bool moves_a = a_shape.rank < b_shape.rank;
    Dims shape = moves_a ? a_shape : b_shape;
    const int room = (moves_a ? b_shape : a_shape).rank - shape.rank;
    if (axis < -1 || axis > room) throw invalid() << "axis should be from -1 to " << room;
    for (int64_t i = axis; axis != -1 && i < room; ++i) shape.push(1);
    opn_tensor moved = moves_a ? *a : *b;
    moved.rank = shape.rank;
    moved.shape = shape.values;
    pass_on(moves_a ? compare(ctx, &moved, b, out) : compare(ctx, a, &moved, out));
  });
}

opn_status opn_less_aligned(opn_ctx ctx, opn_in a, opn_in b, int64_t axis, opn_out out) {
  return aligned(opn_less, ctx, a, b, axis, out);
}

opn_status opn_less_equal_aligned(opn_ctx ctx, opn_in a, opn_in b, int64_t axis, opn_out out) {
  return aligned(opn_less_equal, ctx, a, b, axis, out);
}

opn_status opn_broadcast_to_dynamic(opn_ctx ctx, opn_in x, opn_in shape, opn_result* out) {
  return call(ctx, [&](opn_device device) {
    shape_of(x, "x");
    const Dims to = read_list(device, shape, "shape");
    const opn_tensor result = allocate(device, out, "out", x->dtype, to);
    pass_on(opn_broadcast_to(ctx, x, to.values, to.rank, &result));
  });
}

opn_status opn_tile_dynamic(opn_ctx ctx, opn_in x, opn_in reps, opn_result* out) {
  return call(ctx, [&](opn_device device) {
    const Dims given = read_list(device, reps, "reps");
    Dims to = with_leading_ones(shape_of(x, "x"), given.rank);
    const Dims repeats = with_leading_ones(given, to.rank);
    element_count(joined(to, repeats));  // refuses repeats that are negative or would overflow
    for (int axis = 0; axis < to.rank; ++axis) to[axis] *= repeats[axis];
    const opn_tensor result = allocate(device, out, "out", x->dtype, to);
    pass_on(opn_tile(ctx, x, given.values, given.rank, &result));
  });
}
