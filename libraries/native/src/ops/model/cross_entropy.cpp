#include "kernels/model/cross_entropy.h"

#include "exec/each.h"
#include "exec/map.h"
#include "exec/reduce.h"
#include "kernels/folds.h"
#include "ops/model/indices.h"
#include "ops/model/matrix.h"

using namespace opn;

// Checks every label before any is followed.
static CrossEntropy checked(opn_device device, const Matrix& matrix, opn_in x, opn_in labels,
                            opn_in weights, const opn_cross_entropy_options* options,
                            const float* logsumexp) {
  if (!options) throw invalid() << "the options are null";
  if (options->reduction < OPN_REDUCTION_NONE || options->reduction > OPN_REDUCTION_MEAN) {
    throw invalid() << "the reduction should be none, sum or mean";
  }
  if (!(options->smoothing >= 0 && options->smoothing <= 1)) {
    throw invalid() << "smoothing should be from 0 to 1";
  }
  const CrossEntropy entropy{{x, "x", x->dtype, matrix.shape},
                             Reals::optional(weights, "weights", x->dtype, matrix.of_row),
                             indices_of(labels, "labels", matrix.of_column),
                             matrix.width,
                             options->ignore_index,
                             static_cast<float>(options->smoothing),
                             logsumexp};
  require_below(device, labels, "labels", matrix.width, &options->ignore_index);
  return entropy;
}

static float total(opn_device device, int64_t count, const EntropyTerm& terms) {
  const Workspace<float> sum(device, 1);
  reduce<Sum<float>>(device, Split(Dims{1, {count}}, kAllAxes), terms, Store<float>{sum.data()});
  return sum.download(0);
}

static float divisor(opn_device device, const CrossEntropy& entropy, int64_t rows,
                     opn_reduction reduction) {
  if (reduction != OPN_REDUCTION_MEAN) return 1;
  return total(device, rows, {entropy, EntropyTerm::kRowWeight});
}

opn_status opn_cross_entropy(opn_ctx ctx, opn_in x, opn_in labels, opn_in weights,
                             const opn_cross_entropy_options* options, opn_out out,
                             opn_out logsumexp) {
  return call(ctx, [&](opn_device device) {
    const Matrix matrix(x, "x");
    const int64_t rows = matrix.rows;
    const Workspace<float> spare(device, logsumexp ? 0 : rows), smoothed(device, rows);
    float* sums =
        logsumexp ? data_of<float>(logsumexp, "logsumexp", matrix.of_column) : spare.data();
    const CrossEntropy entropy = checked(device, matrix, x, labels, weights, options, sums);
    const bool reduced = options->reduction != OPN_REDUCTION_NONE;
    const Reals result(out, "out", x->dtype, reduced ? Dims{} : matrix.of_column);

    reduce<OnlineSoftmax>(device, matrix.per_row(), Apply<OneExponential, Reals>{entropy.x},
                          StoreLogSumExp{sums});
    if (entropy.smoothing != 0) {
      reduce<Sum<float>>(device, matrix.per_row(), EntropyTerm{entropy, EntropyTerm::kClassLoss},
                         Store<float>{smoothed.data()});
    }
    const EntropyTerm losses{entropy, EntropyTerm::kRowLoss, smoothed.data()};
    const float loss =
        reduced ? total(device, rows, losses) / divisor(device, entropy, rows, options->reduction)
                : 0;
    for_each(device, reduced ? 1 : rows, StoreLoss{losses, reduced, loss, result});
  });
}

opn_status opn_cross_entropy_backward(opn_ctx ctx, opn_in dout, opn_in x, opn_in labels,
                                      opn_in weights, opn_in logsumexp,
                                      const opn_cross_entropy_options* options, opn_gradient dx) {
  return call(ctx, [&](opn_device device) {
    const Matrix matrix(x, "x");
    const float* sums = data_of<float>(logsumexp, "logsumexp", matrix.of_column);
    const CrossEntropy entropy = checked(device, matrix, x, labels, weights, options, sums);
    const bool reduced = options->reduction != OPN_REDUCTION_NONE;
    const Reals dy(dout, "dout", x->dtype, reduced ? Dims{} : matrix.of_column);
    const Gradient sink(dx, "dx", x->dtype, matrix.shape);
    if (!sink.wanted()) return;
    const EntropyGrad source{entropy, dy, reduced,
                             divisor(device, entropy, matrix.rows, options->reduction),
                             total(device, matrix.width, {entropy, EntropyTerm::kClassWeight})};
    map(device, matrix.walk(), source, sink);
  });
}
