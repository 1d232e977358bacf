#include "kernels/model/rms_norm.h"

#include "exec/map.h"
#include "exec/reduce.h"
#include "kernels/folds.h"
#include "ops/model/matrix.h"

using namespace opn;

static RmsNorm norm_of(const Matrix& matrix, opn_in x, opn_in weight, double offset,
                       const float* rstd) {
  return {{x, "x", x->dtype, matrix.shape},
          {weight, "weight", x->dtype, matrix.of_row},
          static_cast<float>(offset),
          rstd};
}

opn_status opn_rms_norm(opn_ctx ctx, opn_in x, opn_in weight, double eps, double offset,
                        opn_out out, opn_out rstd) {
  return call(ctx, [&](opn_device device) {
    const Matrix matrix(x, "x");
    const Workspace<float> spare(device, rstd ? 0 : matrix.rows);
    float* scales = rstd ? data_of<float>(rstd, "rstd", matrix.of_column) : spare.data();
    const RmsNorm norm = norm_of(matrix, x, weight, offset, scales);
    const Reals result(out, "out", x->dtype, matrix.shape);
    const StoreInverseRoot sink{scales, static_cast<float>(matrix.width), static_cast<float>(eps)};
    reduce<Sum<float>>(device, matrix.per_row(), Apply<Square, Reals>{norm.x}, sink);
    map(device, matrix.walk(), norm, result);
  });
}

opn_status opn_rms_norm_backward(opn_ctx ctx, opn_in dout, opn_in x, opn_in weight, opn_in rstd,
                                 double offset, opn_gradient dx, opn_gradient dweight) {
  return call(ctx, [&](opn_device device) {
    const Matrix matrix(x, "x");
    const float* scales = data_of<float>(rstd, "rstd", matrix.of_column);
    const RmsNorm norm = norm_of(matrix, x, weight, offset, scales);
    const Reals dy(dout, "dout", x->dtype, matrix.shape);
    const Gradient of_x(dx, "dx", x->dtype, matrix.shape);
    const Gradient of_weight(dweight, "dweight", x->dtype, matrix.of_row);
    if (of_x.wanted()) {
      const Workspace<float> radial(device, matrix.rows);
      reduce<Sum<float>>(device, matrix.per_row(), RadialTerm{norm, dy},
                         StoreMean<float>{radial.data(), matrix.width});
      map(device, matrix.walk(), RmsNormInputGrad{norm, dy, radial.data()}, of_x);
    }
    if (of_weight.wanted()) {
      reduce<Sum<float>>(device, matrix.per_column(), WeightTerm{norm, dy}, of_weight);
    }
  });
}
