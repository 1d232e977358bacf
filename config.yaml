# opgate's defaults. Put your own settings in another file, and pass it with --configfile.
# docs/configuration.md describes every key.

tier: quick # quick | full (adds model sizes) | large (only tensors past 2^31 elements)
seed: 0
outdir: results
ops: all # operator names, family names or globs
only: all # target names or globs
dtypes: all

# Your `builds` and `targets` replace these.
builds:
  host: {library: native, toolchain: host}
  clang: {library: native, toolchain: clang}
  cuda: {library: native, toolchain: cuda, flavour: cuda}

targets:
  native: {build: host, device: cpu}
  native-clang: {build: clang, device: cpu, required: false}
  native-cuda: {build: cuda, device: gpu, required: false}
  mxnet: {library: mxnet, packages: [mxnet==1.9.1], device: cpu}

# Your entries add to these. Each operator derives its calls from a shape (broadcast partners,
# axes, layouts), and takes those of the dtypes that it is defined on.
matrix:
  all:
    dtypes: [bool, int8, uint8, int16, int32, int64, float16, float32, float64]
  unary:
    shapes: [[], [0], [1], [3, 5], [16], [63], [1025], [2, 0, 3], [2, 3, 1, 5, 7], [3, 4097]]
  relu, sigmoid, hard_sigmoid, softsign, softplus, smooth_l1, leaky_relu, prelu, rrelu*, elu, selu, gelu, swish:
    shapes: [[], [0], [1], [3, 5], [1025], [2, 0, 3], [2, 3, 5, 7], [2, 3, 1, 5, 2], [1, 2, 1, 3, 2, 2]]
  binary, comparison:
    shapes: [[], [1], [0, 3], [3, 5], [64], [1025], [2, 3, 7, 5], [33, 257]]
  reduction, kl_div:
    shapes: [[], [1], [0, 3], [3, 5], [64], [1, 7, 1], [2, 3, 7, 5], [3, 4097], [1025, 2, 9]]
  prod, nansum, sum_as, mean_as, sum_except, max_except, lp_norm, var, moments, average, cumsum, diff, trace:
    shapes: [[2, 3, 2, 2, 3, 2]]
  sort*, argsort*, unique, unique_all, unique_inverse, unique_counts, quantile, percentile:
    shapes: [[], [1], [0, 3], [3, 5], [64], [1, 7, 1], [2, 3, 2, 1, 4, 5], [2, 4097]]
  shape, indexing:
    shapes: [[], [1], [0, 3], [3, 5], [1025], [2, 1, 7], [2, 3, 4, 5, 7], [67, 130]]
  transpose, moveaxis, rot90:
    shapes: [[2, 1, 3, 2, 4, 2]]
  tile, swapaxes, flip, roll, repeat, broadcast_axis, broadcast_like, diagonal, tril, concatenate, split:
    shapes: [[2, 1, 3, 2, 1, 2, 2]]
  depth_to_space, space_to_depth, pad_spatial, crop, concatenate, slice:
    shapes: [[2, 3, 4, 5]]
  top_k*, unique_with_counts, program, split_lod_tensor, merge_lod_tensor:
    shapes: [[], [1], [0, 3], [10, 3], [2, 1, 7], [2, 3, 4, 5], [1025]]
  crf_decoding: # rows, tags; or sequences, rows, tags
    shapes: [[0, 3], [1, 1], [11, 5], [300, 9], [1, 1, 2], [3, 0, 2], [5, 7, 3], [2, 33, 17]]
  # The first shape is the one on which every attribute meets every dtype.
  dot, matmul_product, inner, outer, vdot, tensordot, dot_adjacent, einsum, khatri_rao, multi_dot, gemm, scaled_matmul, syrk:
    shapes: [[2, 3, 5, 7], [1, 2, 3], [3, 1, 2], [0, 2, 3, 1]]
  linalg: # batch..., M, N
    shapes: [[2, 3, 5], [4, 2], [1, 1], [1, 3], [0, 0], [2, 0], [0, 2, 3], [2, 1, 2, 2], [33, 35]]
  linalg_norm:
    shapes: [[], [7], [4097]]
  matmul: # batch..., M, K, N
    shapes: [[1, 1, 1], [2, 0, 3], [0, 3, 2], [2, 3, 5, 7], [2, 3, 4, 16, 8], [65, 33, 67], [2, 4097, 3]]
  optimizer:
    shapes: [[5, 7], [], [1], [0], [0, 3], [2, 1, 3, 4], [1025]]
  nn: # N, C, spatial axes; for recurrent layers, steps, batch, features
    shapes: [[2, 4, 5, 7], [3, 5], [2, 4, 9], [1, 2, 1025], [1, 1, 1, 1], [0, 2, 5, 4], [1, 18, 6, 9], [2, 2, 4, 5, 6]]
  linear, embedding, layer_norm, l2_normalize, softmax, softmin, log_softmax:
    shapes: [[], [1], [7], [2, 0]]
  anchor_targets, decode_detections: # batch, objects, anchors
    shapes: [[1, 1, 4], [3, 4, 14]]
  rnn, lstm, rnn_sequence:
    shapes: [[1, 1, 1], [5, 3, 2], [2, 0, 3]]
  fused: # N, H, W, C
    shapes: [[1, 1, 1, 1], [2, 3, 5, 7], [3, 1, 2, 64], [1, 4, 2, 129], [3, 37, 41, 2], [5, 9, 7, 33]]
  sequence_last, sequence_mask, sequence_reverse:
    shapes: [[4, 3, 2], [3, 5], [2, 3, 1, 5, 4], [67, 9, 3], [1, 1, 1], [0, 2, 3], [3, 2, 0]]
  softmax_cross_entropy, softmax_output, svm_output, *_regression_output, normalized_loss, kl_sparsity_penalty, check_constraint:
    shapes: [[4, 7], [3, 4, 5], [2, 3, 2, 5], [3, 257], [5], [1, 2], [3, 1], [], [0, 3]]
  ctc_loss: # time, batch, classes
    shapes: [[6, 3, 4], [9, 2, 11], [1, 1, 2], [4, 0, 3]]
  "*_pdf, *_pmf":
    shapes: [[3, 9], [2, 3, 5], [70, 4], [3], [], [0, 3]]
  # The long shape comes first: it is where each regime and dtype should be met, for the power.
  random_*, dropout:
    shapes: [[2731, 3], [], [0, 3], [2, 1, 5]]
  dropout_inference, dropout_gradient, categorical_gradient, *normal_gradient, logistic_gradient, gumbel_gradient, exponential_gradient, rayleigh_gradient, weibull_gradient, pareto_gradient:
    shapes: [[3, 5], [], [0, 3], [2, 1, 67]]

  # Past 2^16 along an axis, where a 16-bit index wraps and a CUDA grid's second dimension ends.
  unary, binary, comparison, kl_div, unique*, fused_l2loss_grad, fused_*finite*, fused_relu_grad:
    long: [[65599]]
  reduction, sort*, argsort*, top_k*, program, split_lod_tensor, merge_lod_tensor:
    long: [[65599, 2], [2, 65599]]
  indexing, reshape, expand_dims, squeeze, unsqueeze, flatten_range, transpose, tile*, broadcast_to*, concatenate, slice, flip:
    long: [[65599, 2], [2, 65599]]
  batch_matmul:
    long: [[65599, 2, 1], [1, 65599, 2], [2, 1, 65599], [65599, 1, 2, 1]]
  fused_pad, fused_*bn_*grad, fused_bn_reduce, fused_bn_*relu*:
    long: [[1, 65599, 1, 2], [2, 1, 1, 65599]]
  crf_*: # past 2^15 only, since its reference takes a row at a time
    long: [[32801, 2], [32801, 2, 2]]

  # Past the usual tile sizes, and the sizes at which libraries change to another kernel.
  batch_matmul*: {tiled: [[257, 1031, 259]]}
  matmul_product, dot: {tiled: [[131, 521, 259]]}
  linear, sum, mean, var, lp_norm, logsumexp, cumsum, max, layer_norm, softmax, log_softmax:
    tiled: [[259, 1031]]
  layer_norm, softmax, log_softmax, var: {tiled: [[3, 8209], [1031, 67]]}
  convolution, batch_norm, instance_norm, group_norm: {tiled: [[2, 66, 23, 25]]}
  transposed_convolution, max_pool, average_pool: {tiled: [[2, 34, 17, 19]]}
  random_standard_*, random_uniform, random_normal, random_exponential*, random_gamma, random_poisson, random_integers, random_bernoulli, dropout:
    tiled: [[233333, 3]]

# What `bench` times: mostly the sizes of MXNet's opperf. A later entry replaces an earlier one.
bench_shapes:
  all: &usual [[1024, 1024], [10000, 1], [10000, 100]]
  nn: [[32, 3, 256, 256], [32, 3, 10000, 10]]
  relu, sigmoid, hard_sigmoid, softsign, softplus, smooth_l1, leaky_relu, prelu, rrelu*, elu, selu, gelu, swish: *usual
  softmax, softmin, log_softmax, softmax_cast, ragged_softmax, embedding: *usual
  linalg: [[1024, 1024]]
  matmul: [[1024, 1024, 1024]]
  einsum, khatri_rao: [[128, 128, 128]] # their references hold every product
  grid_sample, spatial_transformer, im2col, col2im, patch_correlation, upsample_*: [[32, 3, 64, 64]] # likewise
  depth_to_space, space_to_depth: [[1, 4, 2, 4], [10, 25, 10, 100]]
  fused: [[32, 56, 56, 64]]
  rnn, lstm, rnn_sequence: [[5, 1024, 16]]
  ctc_loss: [[20, 32, 16]]
  dirichlet_pdf: [[10000, 5]]
  insert_indexed, delete*: [[100, 100]] # MXNet's time grows with the square of the size
  dsplit: [[32, 32, 1024]]
  lars_rates: [[1048576]]
