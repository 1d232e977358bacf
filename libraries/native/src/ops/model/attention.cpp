#include "kernels/model/attention.h"

#include "core/options.h"
#include "exec/each.h"
#include "exec/map.h"
#include "exec/workspace.h"
#include "kernels/access.h"

using namespace opn;

namespace {

// Each tile is a thread of the grid, or a task on the CPU.
template <class Kernel>
struct TilesJob {
  Kernel kernel;

  void on_grid() const { grid::launch(kernel.tiling.count(), kernel); }

  void on_cpu() const {
    cpu::for_blocks(kernel.tiling.count(), 1, [this](int64_t tile, int64_t) { kernel(tile); });
  }
};

// A thread takes one row. A task takes several, which share each tile that comes into its cache.
Tiling tiling_of(opn_device device, const Dims& shape) {
  const int64_t rows = uses_grid(device) ? 1 : least(scheduled_block(kMaxTileRows), kMaxTileRows);
  return {shape[0] * shape[1], shape[2], rows};
}

int64_t tile_keys() { return least(scheduled_block(kMaxTileKeys), kMaxTileKeys); }

// A copy in float32, since the tiles read each element many times.
struct Widened : Workspace<float> {
  Widened(opn_device device, opn_in tensor, const char* name, opn_dtype dtype, const Dims& shape)
      : Workspace(device, element_count(shape)) {
    map(device, Walk(shape), Reals(tensor, name, dtype, shape), Store<float>{data()});
  }
};

Dims four_axes(opn_in tensor, const char* name) {
  const Dims shape = shape_of(tensor, name);
  if (shape.rank != 4) {
    throw invalid() << name << " has shape " << shape << ", should have four axes";
  }
  return shape;
}

struct Shapes {
  Dims q, k, v, out, rows, scores;

  Shapes(opn_in queries, opn_in keys, opn_in values) : q(four_axes(queries, "q")) {
    const Dims given = four_axes(keys, "k");
    if (given[1] == 0 || q[1] % given[1] != 0) {
      throw invalid() << given[1] << " key heads do not divide " << q[1] << " query heads";
    }
    k = {4, {q[0], given[1], given[2], q[3]}};
    v = with_axis(slice(k, 0, 3), 3, four_axes(values, "v")[3]);
    rows = slice(q, 0, 3);
    out = with_axis(rows, 3, v[3]);
    scores = with_axis(rows, 3, k[2]);
  }
};

Mask mask_of(opn_in mask, opn_dtype dtype, const Dims& scores) {
  if (!mask) return {};
  const Dims shape = shape_of(mask, "mask");
  if (!(broadcast_shape(shape, scores) == scores)) {
    throw invalid() << "mask has shape " << shape << ", should broadcast to " << scores;
  }
  const Dims strides = broadcast_strides(shape, 4);
  const bool flags = mask->dtype == OPN_BOOL;
  return {flags ? data_of<bool>(mask, "mask", shape) : nullptr,
          flags ? Reals() : Reals(mask, "mask", dtype, shape),
          {strides[0], strides[1], strides[2], strides[3]}};
}

Span reach_of(const opn_attention_options& options, int64_t queries, int64_t keys) {
  if (options.window < 0) throw invalid() << "window is " << options.window << ", should be >= 0";
  const int64_t place = options.bottom_right ? keys - queries : 0;
  const int64_t window = least(options.window > 0 ? options.window : INT64_MAX, queries + keys);
  return {place - window + 1, place + (options.causal ? 1 : window)};
}

// The checked and widened operands of either pass.
struct Operands {
  Shapes shapes;
  Widened q, k, v;

  Operands(opn_device device, opn_in queries, opn_in keys, opn_in values)
      : shapes(queries, keys, values),
        q(device, queries, "q", queries->dtype, shapes.q),
        k(device, keys, "k", queries->dtype, shapes.k),
        v(device, values, "v", queries->dtype, shapes.v) {}

  Attention with(const Mask& mask, const opn_attention_options* options) const {
    if (!options) throw invalid() << "the options are null";
    if (!(options->softcap >= 0)) throw invalid() << "softcap should be >= 0";
    const int64_t heads = shapes.q[1], queries = shapes.q[2], keys = shapes.k[2];
    const double size = static_cast<double>(shapes.q[3]);
    return {q.data(), k.data(), v.data(), mask, heads, heads / shapes.k[1],
            queries, keys, shapes.q[3], shapes.v[3], reach_of(*options, queries, keys),
            static_cast<float>(options->scale ? *options->scale : 1 / std::sqrt(size)),
            static_cast<float>(options->softcap)};
  }
};

}  // namespace

opn_status opn_attention(opn_ctx ctx, opn_in q, opn_in k, opn_in v, opn_in mask,
                         const opn_attention_options* options, opn_out out, opn_out logsumexp) {
  return call(ctx, [&](opn_device device) {
    const Operands operands(device, q, k, v);
    const Shapes& shapes = operands.shapes;
    const Reals result(out, "out", q->dtype, shapes.out);
    const Workspace<float> sums(device, element_count(shapes.out));
    run(device, TilesJob<AttentionForward>{
                    {operands.with(mask_of(mask, q->dtype, shapes.scores), options),
                     tiling_of(device, shapes.q), tile_keys(), sums.data(), result,
                     Reals::optional(logsumexp, "logsumexp", OPN_FLOAT32, shapes.rows)}});
  });
}

opn_status opn_attention_backward(opn_ctx ctx, opn_in dout, opn_in q, opn_in k, opn_in v,
                                  opn_in mask, opn_in out, opn_in logsumexp,
                                  const opn_attention_options* options, opn_gradient dq,
                                  opn_gradient dk, opn_gradient dv) {
  return call(ctx, [&](opn_device device) {
    const Operands operands(device, q, k, v);
    const Shapes& shapes = operands.shapes;
    const opn_dtype dtype = q->dtype;
    const Gradient of_q(dq, "dq", dtype, shapes.q), of_k(dk, "dk", dtype, shapes.k),
        of_v(dv, "dv", dtype, shapes.v);
    const Widened cotangent(device, dout, "dout", dtype, shapes.out);
    const Workspace<float> means(device, element_count(shapes.rows));
    const AttentionBackward pass{operands.with(mask_of(mask, dtype, shapes.scores), options),
                                 cotangent.data(),
                                 data_of<float>(logsumexp, "logsumexp", shapes.rows), means.data()};
    for_each(device, element_count(shapes.rows),
             AttentionMean{{out, "out", dtype, shapes.out}, pass.dout, shapes.v[3], means.data()});
    if (of_q.wanted()) {
      const Workspace<float> sums(device, element_count(shapes.q));
      run(device, TilesJob<QueryGradients>{
                      {pass, tiling_of(device, shapes.q), tile_keys(), sums.data(), of_q}});
    }
    if (of_k.wanted() || of_v.wanted()) {
      const Workspace<float> keys(device, element_count(shapes.k));
      const Workspace<float> values(device, element_count(shapes.v));
      run(device, TilesJob<KeyGradients>{
                      {pass, tiling_of(device, shapes.k), keys.data(), values.data(), of_k, of_v}});
    }
  });
}
