#include "kernels/comparison.h"

#include "ops/broadcast.h"

using namespace opn;

opn_status opn_equal(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return broadcast<Equal, AllTypes>(ctx, a, b, out);
}

opn_status opn_less(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return broadcast<Less, AllTypes>(ctx, a, b, out);
}

opn_status opn_less_equal(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return broadcast<LessEqual, AllTypes>(ctx, a, b, out);
}

opn_status opn_greater_equal(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return broadcast<GreaterEqual, AllTypes>(ctx, a, b, out);
}
