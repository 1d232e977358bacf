#include "kernels/loss.h"

#include "core/tensor.h"
#include "exec/map.h"
#include "exec/reduce.h"
#include "kernels/folds.h"

using namespace opn;

static AxisSet axes_of(opn_reduction reduction, int rank) {
  switch (reduction) {
    case OPN_REDUCTION_NONE:
      return 0;
    case OPN_REDUCTION_SUM:
    case OPN_REDUCTION_MEAN:
      return kAllAxes;
    case OPN_REDUCTION_BATCHMEAN:
      if (rank == 0) throw invalid() << "batchmean needs a batch axis";
      return ~only(0);
  }
  throw invalid() << "unknown reduction " << reduction;
}

opn_status opn_kl_div(opn_ctx ctx, opn_in prediction, opn_in target, opn_reduction reduction,
                      opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(prediction, "prediction");
    const AxisSet reduced = axes_of(reduction, shape.rank);
    dispatch(Floats{}, prediction->dtype, [&](auto zero) {
      using T = decltype(zero);
      const KlTerm<T> terms{{data_of<T>(prediction, "prediction", shape)},
                            {data_of<T>(target, "target", shape)}};
      T* result = data_of<T>(out, "out", reduced_shape(shape, reduced, false));
      if (reduction == OPN_REDUCTION_NONE) {
        map(device, Walk(shape), terms, Store<T>{result});
      } else {
        const Split split(shape, reduced);
        const int64_t divisor = reduction == OPN_REDUCTION_SUM ? 1 : split.reduced.count();
        reduce<Sum<Wide<T>>>(device, split, terms, StoreMean<T>{result, divisor});
      }
    });
  });
}
