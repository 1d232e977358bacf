// The fused kernels of batch norm's and ReLU's backward pass.
#include "exec/map.h"
#include "exec/reduce.h"
#include "ops/activations.h"

using namespace opn;

using Masked = ReluGrad<Load<Half>>;
using MaskedSum = ReluGrad<HalfSum<Load<Half>, Load<Half>>>;

static Masked masked(const Activations& batch, opn_in dy, opn_in y) {
  return {batch.load(dy, "dy"), batch.load(y, "y")};
}

static MaskedSum masked_sum(const Activations& batch, opn_in dy1, opn_in dy2, opn_in y) {
  return {{batch.load(dy1, "dy1"), batch.load(dy2, "dy2")}, batch.load(y, "y")};
}

static InputGrad input_grad(const Activations& batch, opn_in var, opn_in dgamma, opn_in dbeta,
                            opn_in a, opn_in b, opn_in sum, opn_in x) {
  return {batch.vector(var, "var"), batch.vector(dgamma, "dgamma"), batch.vector(dbeta, "dbeta"),
          batch.vector(a, "a"),     batch.vector(b, "b"),           batch.centred(sum, x)};
}

opn_status opn_fused_bn_reduce_grad(opn_ctx ctx, opn_in var, opn_in dgamma, opn_in dbeta, opn_in dy,
                                    opn_in a, opn_in b, opn_in sum, opn_in x, opn_layout layout,
                                    opn_out dx) {
  return call(ctx, [&](opn_device device) {
    const Activations batch(x, layout);
    const InputGrads<Load<Half>, 1> source{batch.load(dy, "dy"),
                                           {input_grad(batch, var, dgamma, dbeta, a, b, sum, x)}};
    map(device, batch.walk(), source, StoreEach<Half, 1>{{batch.tensor(dx, "dx")}});
  });
}

opn_status opn_fused_relu_grad_bn_reduce_grad(opn_ctx ctx, opn_in var, opn_in dgamma, opn_in dbeta,
                                              opn_in a, opn_in b, opn_in sum, opn_in x, opn_in dy,
                                              opn_in y, opn_layout layout, opn_out dx) {
  return call(ctx, [&](opn_device device) {
    const Activations batch(x, layout);
    const InputGrads<Masked, 1> source{masked(batch, dy, y),
                                       {input_grad(batch, var, dgamma, dbeta, a, b, sum, x)}};
    map(device, batch.walk(), source, StoreEach<Half, 1>{{batch.tensor(dx, "dx")}});
  });
}

opn_status opn_fused_relu_grad_bn_double_reduce_grad(
    opn_ctx ctx, opn_in var1, opn_in dgamma1, opn_in a1, opn_in b1, opn_in sum1, opn_in x1,
    opn_in dbeta, opn_in var2, opn_in sum2, opn_in x2, opn_in dgamma2, opn_in a2, opn_in b2,
    opn_in dy1, opn_in dy2, opn_in y, opn_layout layout, opn_out dx1, opn_out dx2) {
  return call(ctx, [&](opn_device device) {
    const Activations batch(x1, layout);
    const InputGrads<MaskedSum, 2> source{
        masked_sum(batch, dy1, dy2, y),
        {input_grad(batch, var1, dgamma1, dbeta, a1, b1, sum1, x1),
         input_grad(batch, var2, dgamma2, dbeta, a2, b2, sum2, x2)}};
    const StoreEach<Half, 2> sink{{batch.tensor(dx1, "dx1"), batch.tensor(dx2, "dx2")}};
    map(device, batch.walk(), source, sink);
  });
}

opn_status opn_fused_bn_update_grad(opn_ctx ctx, opn_in dy, opn_in sum, opn_in x, opn_layout layout,
                                    opn_out dbeta, opn_out dgamma) {
  return call(ctx, [&](opn_device device) {
    const Activations batch(x, layout);
    const ParameterGrads<Load<Half>, 1> source{batch.load(dy, "dy"), {batch.centred(sum, x)}};
    const StoreEach<float, 2> sink{{batch.vector(dbeta, "dbeta"), batch.vector(dgamma, "dgamma")}};
    reduce<SumEach<2>>(device, batch.per_channel(), source, sink);
  });
}

opn_status opn_fused_relu_grad_bn_update_grad(opn_ctx ctx, opn_in sum, opn_in x, opn_in dy,
                                              opn_in y, opn_layout layout, opn_out dgamma,
                                              opn_out dbeta) {
  return call(ctx, [&](opn_device device) {
    const Activations batch(x, layout);
    const ParameterGrads<Masked, 1> source{masked(batch, dy, y), {batch.centred(sum, x)}};
    const StoreEach<float, 2> sink{{batch.vector(dbeta, "dbeta"), batch.vector(dgamma, "dgamma")}};
    reduce<SumEach<2>>(device, batch.per_channel(), source, sink);
  });
}

opn_status opn_fused_relu_grad_bn_double_update_grad(opn_ctx ctx, opn_in sum1, opn_in x1,
                                                     opn_in sum2, opn_in x2, opn_in dy1, opn_in dy2,
                                                     opn_in y, opn_layout layout, opn_out dbeta,
                                                     opn_out dgamma1, opn_out dgamma2) {
  return call(ctx, [&](opn_device device) {
    const Activations batch(x1, layout);
    const ParameterGrads<MaskedSum, 2> source{masked_sum(batch, dy1, dy2, y),
                                              {batch.centred(sum1, x1), batch.centred(sum2, x2)}};
    const StoreEach<float, 3> sink{{batch.vector(dbeta, "dbeta"), batch.vector(dgamma1, "dgamma1"),
                                    batch.vector(dgamma2, "dgamma2")}};
    reduce<SumEach<3>>(device, batch.per_channel(), source, sink);
  });
}

opn_status opn_fused_relu_grad(opn_ctx ctx, opn_in dy1, opn_in dy2, opn_in y, double c,
                               opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(dy1, "dy1");
    if (dy1->dtype != OPN_FLOAT16) refuse(dy1->dtype);
    const MaskedSum source{{{data_of<Half>(dy1, "dy1", shape)}, {data_of<Half>(dy2, "dy2", shape)}},
                           {data_of<Half>(y, "y", shape)},
                           static_cast<float>(c)};
    map(device, Walk(shape), source, Store<Half>{data_of<Half>(out, "out", shape)});
  });
}
