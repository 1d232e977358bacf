#include "kernels/logsumexp.h"

#include "core/tensor.h"
#include "exec/map.h"
#include "exec/reduce.h"
#include "kernels/folds.h"

using namespace opn;

// Strides that lead from a point of x to the output it feeds.
static Dims output_strides(const Dims& shape, AxisSet reduced) {
  return broadcast_strides(reduced_shape(shape, reduced, true), shape.rank);
}

// Finds each output's maximum, and gives the terms shifted by it.
template <class T>
static ShiftedExp<T> shifted_exp(opn_device device, const Split& split, Load<T> x,
                                 Wide<T>* maxima) {
  reduce<Max<Wide<T>>>(device, split, x, Store<Wide<T>>{maxima});
  return {x, maxima};
}

opn_status opn_logsumexp(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                         int32_t keepdims, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    const AxisSet reduced = read_axes(axes, count, shape.rank);
    const Split split(shape, reduced, output_strides(shape, reduced));
    dispatch(Floats{}, x->dtype, [&](auto zero) {
      using T = decltype(zero);
      const Load<T> input{data_of<T>(x, "x", shape)};
      T* result = data_of<T>(out, "out", reduced_shape(shape, reduced, keepdims != 0));
      const Workspace<Wide<T>> maxima(device, split.kept.count());
      const ShiftedExp<T> terms = shifted_exp(device, split, input, maxima.data());
      reduce<Sum<Wide<T>>>(device, split, terms, StoreLogSum<T>{result, maxima.data()});
    });
  });
}

opn_status opn_logsumexp_grad(opn_ctx ctx, opn_in x, opn_in dy, const int64_t* axes, int32_t count,
                              int32_t keepdims, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    const AxisSet reduced = read_axes(axes, count, shape.rank);
    const Dims strides = output_strides(shape, reduced);
    const Split split(shape, reduced, strides);
    dispatch(Floats{}, x->dtype, [&](auto zero) {
      using T = decltype(zero);
      const Load<T> input{data_of<T>(x, "x", shape)};
      const Load<T> scale{data_of<T>(dy, "dy", reduced_shape(shape, reduced, keepdims != 0))};
      const Store<T> sink{data_of<T>(out, "out", shape)};
      const Workspace<Wide<T>> maxima(device, split.kept.count());
      const Workspace<Wide<T>> totals(device, split.kept.count());
      const ShiftedExp<T> terms = shifted_exp(device, split, input, maxima.data());
      reduce<Sum<Wide<T>>>(device, split, terms, Store<Wide<T>>{totals.data()});
      map(device, Walk(shape, strides), ScaledSoftmax<T>{terms, totals.data(), scale}, sink);
    });
  });
}
