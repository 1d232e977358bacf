#include "core/tensor.h"
#include "exec/map.h"
#include "kernels/access.h"

using namespace opn;

// Loading is exact, so the store's conversion is the only rounding.
opn_status opn_cast(opn_ctx ctx, opn_in x, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    shape_of(out, "out");
    void* result = data_of(out, "out", out->dtype, shape);
    const Walk walk(shape);
    dispatch(AllTypes{}, x->dtype, [&](auto from) {
      using From = decltype(from);
      const Load<From> source{static_cast<const From*>(x->data)};
      dispatch(AllTypes{}, out->dtype, [&](auto to) {
        using To = decltype(to);
        map(device, walk, source, Store<To>{static_cast<To*>(result)});
      });
    });
  });
}
