// The fused kernels that have no channel axis.
#include "kernels/fused.h"

#include "core/tensor.h"
#include "exec/map.h"
#include "exec/reduce.h"

using namespace opn;

// The shape of the input that decides whether the kernel takes the call at all.
static Dims leading_shape(opn_in tensor, const char* name, opn_dtype dtype) {
  const Dims shape = shape_of(tensor, name);
  if (tensor->dtype != dtype) refuse(tensor->dtype);
  return shape;
}

static bool* flag_of(opn_out flag, const char* name) {
  return data_of<bool>(flag, name, with_leading_ones(Dims{}, shape_of(flag, name).rank));
}

static void all_finite(opn_device device, const Dims& shape, const float* x, bool* flag) {
  reduce<All>(device, Split(shape, kAllAxes), Apply<IsFinite, Load<float>>{{x}}, Store<bool>{flag});
}

opn_status opn_fused_pad(opn_ctx ctx, opn_in x, const int64_t before[4], const int64_t after[4],
                         double value, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = leading_shape(x, "x", OPN_FLOAT32);
    if (shape.rank != kPadRank) throw invalid() << "x has shape " << shape << ", needs four axes";
    const Dims leading = read_list(before, kPadRank, "before");
    const Dims trailing = read_list(after, kPadRank, "after");
    // These refuse widths that are negative or would overflow below.
    element_count(leading);
    element_count(trailing);

    // Rounded to float16 here, so that the store's rounding changes nothing.
    Padded source{data_of<float>(x, "x", shape), {}, static_cast<float>(Half(value))};
    const Dims strides = dense_strides(shape);
    Dims padded;
    for (int axis = 0; axis < kPadRank; ++axis) {
      padded.push(leading[axis] + shape[axis] + trailing[axis]);
      source.axes[axis] = {leading[axis], shape[axis], padded[axis], strides[axis]};
    }
    const Store<Half> sink{data_of<Half>(out, "out", padded)};
    map(device, Walk(padded), source, sink);
  });
}

opn_status opn_fused_bn_update(opn_ctx ctx, opn_in sum, opn_in square_sum, opn_in moving_var,
                               opn_in moving_mean, double c1, double c2, double c3, double c4,
                               opn_out rstd, opn_out var_step, opn_out mean_step) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = leading_shape(sum, "sum", OPN_FLOAT32);
    const StatisticsUpdate source{{data_of<float>(sum, "sum", shape)},
                                  {data_of<float>(square_sum, "square_sum", shape)},
                                  {data_of<float>(moving_var, "moving_var", shape)},
                                  {data_of<float>(moving_mean, "moving_mean", shape)},
                                  static_cast<float>(c1),
                                  static_cast<float>(c2),
                                  static_cast<float>(c3),
                                  static_cast<float>(c4)};
    const StoreEach<float, 3> sink{{data_of<float>(rstd, "rstd", shape),
                                    data_of<float>(var_step, "var_step", shape),
                                    data_of<float>(mean_step, "mean_step", shape)}};
    map(device, Walk(shape), source, sink);
  });
}

opn_status opn_fused_l2loss_grad(opn_ctx ctx, opn_in g, opn_in w, double lambda, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = leading_shape(g, "g", OPN_FLOAT16);
    const WeightDecay source{{data_of<Half>(g, "g", shape)},
                             {data_of<float>(w, "w", shape)},
                             static_cast<float>(lambda)};
    map(device, Walk(shape), source, Store<float>{data_of<float>(out, "out", shape)});
  });
}

opn_status opn_fused_is_finite(opn_ctx ctx, opn_in x, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = leading_shape(x, "x", OPN_FLOAT32);
    all_finite(device, shape, data_of<float>(x, "x", shape), flag_of(out, "out"));
  });
}

opn_status opn_fused_mul_div_rsqrt_mul_isfinite_red(opn_ctx ctx, opn_in p, opn_in q, opn_out finite,
                                                    opn_out m, opn_out s, opn_out d) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = leading_shape(p, "p", OPN_FLOAT32);
    const Rescaled source{{data_of<float>(p, "p", shape)}, {data_of<float>(q, "q", shape)}};
    bool* flag = flag_of(finite, "finite");
    float* products = data_of<float>(m, "m", shape);
    const StoreEach<float, 3> sink{
        {products, data_of<float>(s, "s", shape), data_of<float>(d, "d", shape)}};
    map(device, Walk(shape), source, sink);
    all_finite(device, shape, products, flag);
  });
}
