#include "kernels/arg_extreme.h"

#include "core/tensor.h"
#include "exec/reduce.h"

using namespace opn;

template <bool kLargest>
static opn_status arg_extreme(opn_ctx ctx, opn_in x, int64_t axis, int32_t keepdims, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    const int reduced = read_axis(axis, shape.rank);
    if (shape[reduced] == 0) throw invalid() << "an empty axis has no extreme";
    const Dims out_shape = reduced_shape(shape, only(reduced), keepdims != 0);
    const Split split(shape, only(reduced), Dims{}, coordinate_strides(reduced, shape.rank));
    const StorePosition sink{Indices::output(out, "out", out_shape, shape[reduced] - 1)};
    dispatch(Numbers{}, x->dtype, [&](auto zero) {
      using T = decltype(zero);
      const LoadCandidate<T> source{{data_of<T>(x, "x", shape)}};
      reduce<ArgExtreme<Wide<T>, kLargest>>(device, split, source, sink);
    });
  });
}

opn_status opn_argmin(opn_ctx ctx, opn_in x, int64_t axis, int32_t keepdims, opn_out out) {
  return arg_extreme<false>(ctx, x, axis, keepdims, out);
}

opn_status opn_argmax(opn_ctx ctx, opn_in x, int64_t axis, int32_t keepdims, opn_out out) {
  return arg_extreme<true>(ctx, x, axis, keepdims, out);
}
