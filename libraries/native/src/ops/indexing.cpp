#include "kernels/indexing.h"

#include "core/tensor.h"
#include "exec/map.h"
#include "kernels/access.h"
#include "kernels/scalar.h"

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

// A value as the dtype stores it. Converting one that an integer cannot hold would be undefined.
template <class Bits>
static Bits encode(double value, opn_dtype dtype, const char* name) {
  Bits bits = 0;
  dispatch(Numbers{}, dtype, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (std::is_integral_v<T>) {
      const bool fits = value >= static_cast<double>(Range<T>::kLowest) &&
                        value < static_cast<double>(Range<T>::kHighest) + 1;
      if (!fits) throw invalid() << name << " is outside the range of " << dtype_name(dtype);
    }
    if constexpr (sizeof(T) == sizeof(Bits)) bits = bit_cast<Bits>(static_cast<T>(value));
  });
  return bits;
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
    dispatch(Types<int32_t, int64_t>{}, indices->dtype, [&](auto index) {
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
