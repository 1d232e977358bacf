// The fused kernels of batch norm's forward pass.
#include "exec/map.h"
#include "exec/reduce.h"
#include "kernels/folds.h"
#include "ops/activations.h"

using namespace opn;

static Normalised normalised(const Activations& batch, opn_in beta, opn_in gamma, opn_in rstd,
                             opn_in sum, opn_in x) {
  return {batch.vector(beta, "beta"), batch.vector(gamma, "gamma"), batch.vector(rstd, "rstd"),
          batch.centred(sum, x)};
}

opn_status opn_fused_bn_reduce(opn_ctx ctx, opn_in x, opn_layout layout, opn_out sum,
                               opn_out square_sum) {
  return call(ctx, [&](opn_device device) {
    const Activations batch(x, layout);
    const Apply<Moments, Load<Half>> source{batch.load(x, "x")};
    const StoreEach<float, 2> sink{
        {batch.vector(sum, "sum"), batch.vector(square_sum, "square_sum")}};
    reduce<SumEach<2>>(device, batch.per_channel(), source, sink);
  });
}

opn_status opn_fused_bn_follow_relu(opn_ctx ctx, opn_in beta, opn_in gamma, opn_in rstd, opn_in sum,
                                    opn_in x, opn_layout layout, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Activations batch(x, layout);
    const Apply<Relu, Normalised> source{normalised(batch, beta, gamma, rstd, sum, x)};
    map(device, batch.walk(), source, Store<Half>{batch.tensor(out, "out")});
  });
}

opn_status opn_fused_bn_follow_relu_avgpool(opn_ctx ctx, opn_in z, opn_in beta, opn_in gamma,
                                            opn_in rstd, opn_in sum, opn_in x, opn_layout layout,
                                            opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Activations batch(x, layout);
    const Apply<Relu, HalfSum<Load<Half>, Normalised>> source{
        {batch.load(z, "z"), normalised(batch, beta, gamma, rstd, sum, x)}};
    const Split split = batch.per_image_and_channel();
    const StoreMean<Half> sink{batch.pooled(out), split.reduced.count()};
    reduce<Sum<float>>(device, split, source, sink);
  });
}

opn_status opn_fused_bn_double_follow_relu(opn_ctx ctx, opn_in beta1, opn_in gamma1, opn_in rstd1,
                                           opn_in sum1, opn_in x1, opn_in beta2, opn_in gamma2,
                                           opn_in rstd2, opn_in sum2, opn_in x2, opn_layout layout,
                                           opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Activations batch(x1, layout);
    const Apply<Relu, HalfSum<Normalised, Normalised>> source{
        {normalised(batch, beta1, gamma1, rstd1, sum1, x1),
         normalised(batch, beta2, gamma2, rstd2, sum2, x2)}};
    map(device, batch.walk(), source, Store<Half>{batch.tensor(out, "out")});
  });
}
