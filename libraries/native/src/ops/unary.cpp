#include "kernels/unary.h"

#include "core/tensor.h"
#include "exec/map.h"
#include "kernels/access.h"

using namespace opn;

template <class Op, class Accepted>
static opn_status unary(opn_ctx ctx, opn_in x, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    dispatch(Accepted{}, x->dtype, [&](auto zero) {
      using T = decltype(zero);
      map(device, Walk(shape), Apply<Op, Load<T>>{{data_of<T>(x, "x", shape)}},
          Store<T>{data_of<T>(out, "out", shape)});
    });
  });
}

opn_status opn_abs(opn_ctx ctx, opn_in x, opn_out out) { return unary<Abs, Numbers>(ctx, x, out); }

opn_status opn_negative(opn_ctx ctx, opn_in x, opn_out out) {
  return unary<Negative, Numbers>(ctx, x, out);
}

opn_status opn_round(opn_ctx ctx, opn_in x, opn_out out) {
  return unary<Round, Floats>(ctx, x, out);
}

opn_status opn_sqrt(opn_ctx ctx, opn_in x, opn_out out) { return unary<Sqrt, Floats>(ctx, x, out); }

opn_status opn_rsqrt(opn_ctx ctx, opn_in x, opn_out out) {
  return unary<Rsqrt, Floats>(ctx, x, out);
}

opn_status opn_reciprocal(opn_ctx ctx, opn_in x, opn_out out) {
  return unary<Reciprocal, Floats>(ctx, x, out);
}

opn_status opn_exp(opn_ctx ctx, opn_in x, opn_out out) { return unary<Exp, Floats>(ctx, x, out); }

opn_status opn_log(opn_ctx ctx, opn_in x, opn_out out) { return unary<Log, Floats>(ctx, x, out); }
