#include "kernels/model/rope.h"

#include "exec/each.h"
#include "exec/map.h"
#include "exec/workspace.h"
#include "ops/model/indices.h"

using namespace opn;

static int64_t pairs_of(const opn_rope_options* options, int64_t size) {
  if (!options) throw invalid() << "the options are null";
  const int64_t rotary = options->rotary == 0 ? size : options->rotary;
  if (rotary < 0 || rotary > size || rotary % 2 != 0) {
    throw invalid() << "the rotary size is " << rotary << ", should be even and at most " << size;
  }
  return rotary / 2;
}

static void rotate(opn_device device, opn_in x, opn_in positions, opn_in cos, opn_in sin,
                   const opn_rope_options* options, bool backward, opn_gradient out) {
  const char* name = backward ? "dout" : "x";
  const Dims shape = shape_of(x, name);
  if (shape.rank != 4) {
    throw invalid() << name << " has shape " << shape << ", should have four axes";
  }
  const int64_t pairs = pairs_of(options, shape[3]), places = shape[0] * shape[2];
  const Reals input(x, name, x->dtype, shape);
  const Gradient sink(out, backward ? "dx" : "out", x->dtype, shape);
  const Workspace<Turn> turns(device, places * pairs);
  FindTurns find{indices_of(positions, "positions", {2, {shape[0], shape[2]}}), {}, {}, pairs,
                 static_cast<float>(options->base), turns.data()};
  if (cos || sin) {
    const Dims table{2, {shape_of(cos, "cos")[0], pairs}};
    find.cos = {cos, "cos", x->dtype, table};
    find.sin = {sin, "sin", x->dtype, table};
    require_below(device, positions, "positions", table[0]);
  } else if (!(options->base > 0)) {
    throw invalid() << "base should be above 0";
  }
  if (!sink.wanted()) return;
  for_each(device, places * pairs, find);
  const Walk walk(shape, Dims{4, {shape[2], 0, 1, 0}}, coordinate_strides(3, 4));
  map(device, walk, Rotate{input, turns.data(), pairs, options->interleaved != 0, backward}, sink);
}

opn_status opn_rope(opn_ctx ctx, opn_in x, opn_in positions, opn_in cos, opn_in sin,
                    const opn_rope_options* options, opn_out out) {
  return call(ctx, [&](opn_device device) {
    shape_of(out, "out");
    rotate(device, x, positions, cos, sin, options, false, {out, 0});
  });
}

opn_status opn_rope_backward(opn_ctx ctx, opn_in dout, opn_in positions, opn_in cos, opn_in sin,
                             const opn_rope_options* options, opn_gradient dx) {
  return call(ctx, [&](opn_device device) {
    rotate(device, dout, positions, cos, sin, options, true, dx);
  });
}
