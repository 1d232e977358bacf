#include "kernels/model/swiglu.h"

#include "exec/each.h"

using namespace opn;

opn_status opn_swiglu(opn_ctx ctx, opn_in gate, opn_in up, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(gate, "gate");
    const opn_dtype dtype = gate->dtype;
    for_each(device, element_count(shape),
             SwiGlu{{gate, "gate", dtype, shape}, {up, "up", dtype, shape},
                    {out, "out", dtype, shape}});
  });
}

opn_status opn_swiglu_backward(opn_ctx ctx, opn_in dout, opn_in gate, opn_in up, opn_gradient dgate,
                               opn_gradient dup) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(gate, "gate");
    const opn_dtype dtype = gate->dtype;
    for_each(device, element_count(shape),
             SwiGluGrads{{dout, "dout", dtype, shape}, {gate, "gate", dtype, shape},
                         {up, "up", dtype, shape}, {dgate, "dgate", dtype, shape},
                         {dup, "dup", dtype, shape}});
  });
}
