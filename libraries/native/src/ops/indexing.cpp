#include "kernels/indexing.h"

#include "core/tensor.h"
#include "exec/map.h"
#include "kernels/access.h"
#include "ops/encode.h"

using namespace opn;

static Dims condition_strides(const Dims& condition, const Dims& shape) {
  if (condition == shape) return dense_strides(shape);
  if (shape.rank > 0 && condition == Dims{1, {shape[0]}}) return coordinate_strides(0, shape.rank);
  throw invalid() << "condition has shape " << condition << ", should have x's, " << shape
                  << ", or one value for each of its rows";
}

opn_status opn_select(opn_ctx ctx, opn_in condition, opn_in x, opn_in y, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    const Walk walk(shape, condition_strides(shape_of(condition, "condition"), shape));
    if (condition->dtype != OPN_BOOL && condition->dtype != OPN_INT8) refuse(condition->dtype);
    dispatch_bits(x->dtype, [&](auto zero) {
      using Bits = decltype(zero);
      const Select<Bits> source{static_cast<const uint8_t*>(condition->data),
                                static_cast<const Bits*>(x->data),
                                static_cast<const Bits*>(data_of(y, "y", x->dtype, shape))};
      map(device, walk, source,
          Store<Bits>{static_cast<Bits*>(data_of(out, "out", x->dtype, shape))});
    });
  });
}

opn_status opn_where(opn_ctx ctx, opn_in condition, opn_in x, opn_in y, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims tested = shape_of(condition, "condition");
    const Dims x_shape = shape_of(x, "x");
    const Dims y_shape = shape_of(y, "y");
    const Dims shape = broadcast_shape(tested, broadcast_shape(x_shape, y_shape));
    const Walk walk(shape, broadcast_strides(x_shape, shape.rank),
                    broadcast_strides(y_shape, shape.rank));
    const Walk conditions(shape, broadcast_strides(tested, shape.rank));
    dispatch_bits(x->dtype, [&](auto zero) {
      using Bits = decltype(zero);
      const Where<Bits> source{Truths(condition), conditions, static_cast<const Bits*>(x->data),
                               static_cast<const Bits*>(data_of(y, "y", x->dtype, y_shape))};
      map(device, walk, source,
          Store<Bits>{static_cast<Bits*>(data_of(out, "out", x->dtype, shape))});
    });
  });
}

opn_status opn_one_hot(opn_ctx ctx, opn_in indices, int64_t depth, int64_t axis, double on_value,
                       double off_value, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims index_shape = shape_of(indices, "indices");
    const int new_axis = read_axis(axis, index_shape.rank + 1);
    const Dims shape = with_axis(index_shape, new_axis, depth);
    shape_of(out, "out");
    void* result = data_of(out, "out", out->dtype, shape);
    const Walk walk(shape, with_axis(dense_strides(index_shape), new_axis, 0),
                    coordinate_strides(new_axis, shape.rank));
    dispatch(IndexTypes{}, indices->dtype, [&](auto index) {
      using Index = decltype(index);
      dispatch_bits(out->dtype, [&](auto zero) {
        using Bits = decltype(zero);
        const OneHot<Index, Bits> source{static_cast<const Index*>(indices->data),
                                         encode<Bits>(on_value, out->dtype, "on_value"),
                                         encode<Bits>(off_value, out->dtype, "off_value")};
        map(device, walk, source, Store<Bits>{static_cast<Bits*>(result)});
      });
    });
  });
}
