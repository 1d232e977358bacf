// The common form of the binary operators and the comparisons.
#pragma once

#include "core/tensor.h"
#include "exec/map.h"
#include "kernels/access.h"

namespace opn {

template <class Op, class T>
struct Combine {
  Load<T> a, b;
  OPN_HD auto operator()(At at) const { return Op{}(a[at.a], b[at.b]); }
};

template <class Op, class Accepted>
opn_status broadcast(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims a_shape = shape_of(a, "a");
    const Dims b_shape = shape_of(b, "b");
    const Dims shape = broadcast_shape(a_shape, b_shape);
    const Walk walk(shape, broadcast_strides(a_shape, shape.rank),
                    broadcast_strides(b_shape, shape.rank));
    dispatch(Accepted{}, a->dtype, [&](auto zero) {
      using T = decltype(zero);
      const Combine<Op, T> source{{data_of<T>(a, "a", a_shape)}, {data_of<T>(b, "b", b_shape)}};
      using Out = std::conditional_t<std::is_same_v<decltype(source(At{})), bool>, bool, T>;
      map(device, walk, source, Store<Out>{data_of<Out>(out, "out", shape)});
    });
  });
}

}  // namespace opn
