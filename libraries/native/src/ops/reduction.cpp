// Sums, means and extremes.
#include "core/tensor.h"
#include "exec/reduce.h"
#include "kernels/folds.h"

using namespace opn;

// Checks the arguments, then calls body(device, split, x's source, out's data).
template <class Accepted, class Body>
static opn_status reduction(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                            int32_t keepdims, opn_out out, const Body& body) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    const AxisSet reduced = read_axes(axes, count, shape.rank);
    const Dims out_shape = reduced_shape(shape, reduced, keepdims != 0);
    const Split split(shape, reduced);
    dispatch(Accepted{}, x->dtype, [&](auto zero) {
      using T = decltype(zero);
      body(device, split, Load<T>{data_of<T>(x, "x", shape)}, data_of<T>(out, "out", out_shape));
    });
  });
}

namespace opn {

struct Total {
  template <class T>
  void operator()(opn_device device, const Split& split, Load<T> x, T* out) const {
    reduce<Sum<Wide<T>>>(device, split, x, Store<T>{out});
  }
};

template <template <class> class Fold>
struct Extreme {
  template <class T>
  void operator()(opn_device device, const Split& split, Load<T> x, T* out) const {
    if (split.reduced.count() == 0) throw invalid() << "an empty axis has no extreme";
    reduce<Fold<Wide<T>>>(device, split, x, Store<T>{out});
  }
};

struct Mean {
  template <class Source, class T>
  void operator()(opn_device device, const Split& split, Source x, T* out) const {
    reduce<Sum<Wide<T>>>(device, split, x, StoreMean<T>{out, split.reduced.count()});
  }
};

struct MeanSquare {
  template <class T>
  void operator()(opn_device device, const Split& split, Load<T> x, T* out) const {
    Mean{}(device, split, Apply<Square, Load<T>>{x}, out);
  }
};

}  // namespace opn

opn_status opn_sum(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                   int32_t keepdims, opn_out out) {
  return reduction<Numbers>(ctx, x, axes, count, keepdims, out, Total{});
}

opn_status opn_min(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                   int32_t keepdims, opn_out out) {
  return reduction<Numbers>(ctx, x, axes, count, keepdims, out, Extreme<Min>{});
}

opn_status opn_max(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                   int32_t keepdims, opn_out out) {
  return reduction<Numbers>(ctx, x, axes, count, keepdims, out, Extreme<Max>{});
}

opn_status opn_mean(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                    int32_t keepdims, opn_out out) {
  return reduction<Floats>(ctx, x, axes, count, keepdims, out, Mean{});
}

opn_status opn_mean_square(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                           int32_t keepdims, opn_out out) {
  return reduction<Floats>(ctx, x, axes, count, keepdims, out, MeanSquare{});
}
