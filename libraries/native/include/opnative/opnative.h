/* opnative: tensor operators for the CPU and CUDA, behind a C ABI.
 *
 * Tensors are dense and row-major, of rank 0 to OPN_MAX_RANK, and need only be element-aligned.
 * The caller allocates every opn_out with its final dtype and shape, and no output may overlap
 * another argument. Operators follow NumPy unless they say otherwise, and axes may be negative.
 * They return once the result is written. float16 is computed in float32.
 *
 * "Floats" are float16, float32 and float64; "numbers" are every dtype but bool. Integer
 * arithmetic wraps. Inputs and outputs share one dtype unless an operator says otherwise.
 */
#ifndef OPNATIVE_OPNATIVE_H
#define OPNATIVE_OPNATIVE_H

#include <stdint.h>

#if defined(_WIN32) && defined(OPN_BUILDING)
#define OPN_API __declspec(dllexport)
#elif defined(_WIN32)
#define OPN_API __declspec(dllimport)
#else
#define OPN_API __attribute__((visibility("default")))
#endif

#define OPN_MAX_RANK 8

/* A fixed underlying type lets the library refuse a stray value without undefined behaviour. */
#ifdef __cplusplus
#define OPN_ENUM(name) enum name : int32_t
extern "C" {
#else
#define OPN_ENUM(name) enum name
#endif

typedef OPN_ENUM(opn_status) {
  OPN_OK = 0,
  OPN_UNSUPPORTED_DTYPE = 1,
  OPN_INVALID_ARGUMENT = 2,
  OPN_NO_BACKEND = 3,
  OPN_DEVICE_ERROR = 4 /* includes running out of memory, on either device */
} opn_status;

typedef OPN_ENUM(opn_dtype) {
  OPN_BOOL = 0, /* one byte, 0 or 1 */
  OPN_INT8 = 1,
  OPN_UINT8 = 2,
  OPN_INT16 = 3,
  OPN_INT32 = 4,
  OPN_INT64 = 5,
  OPN_FLOAT16 = 6,
  OPN_FLOAT32 = 7,
  OPN_FLOAT64 = 8,
  OPN_BFLOAT16 = 9 /* only the language-model kernels take it */
} opn_dtype;

typedef OPN_ENUM(opn_device) { OPN_CPU = 0, OPN_GPU = 1 } opn_device;

typedef OPN_ENUM(opn_layout) { OPN_NHWC = 0, OPN_NCHW = 1 } opn_layout;

typedef OPN_ENUM(opn_reduction) {
  OPN_REDUCTION_NONE = 0,
  OPN_REDUCTION_SUM = 1,
  OPN_REDUCTION_MEAN = 2,
  OPN_REDUCTION_BATCHMEAN = 3 /* the mean over all axes but the first */
} opn_reduction;

typedef OPN_ENUM(opn_index_mode) {
  OPN_INDEX_RAISE = 0, /* a negative index counts from the end, and one out of range is refused */
  OPN_INDEX_CLIP = 1,
  OPN_INDEX_WRAP = 2
} opn_index_mode;

typedef struct opn_tensor {
  void* data; /* on the context's device; may be null if there are no elements */
  opn_dtype dtype;
  int32_t rank;
  const int64_t* shape; /* on the host; may be null at rank 0 */
} opn_tensor;

/* An output whose shape depends on the data, which the library therefore allocates. Pass a zeroed
 * one, and give it to opn_release afterwards, whether or not the call succeeded. */
typedef struct opn_result {
  void* data;
  opn_dtype dtype;
  int32_t rank;
  int64_t shape[OPN_MAX_RANK];
  opn_device device;
} opn_result;

typedef struct opn_context {
  opn_device device;
} opn_context;

typedef const opn_context* opn_ctx;
typedef const opn_tensor* opn_in;  /* its data is only read */
typedef const opn_tensor* opn_out; /* its data is overwritten */

/* The library */

OPN_API const char* opn_version(void);

/* For example "openmp=on blas=off cuda=off grid=off". */
OPN_API const char* opn_backend_info(void);

/* Why this thread's last failed call failed. Valid until its next failure. */
OPN_API const char* opn_last_error(void);

/* Options are process-wide, and must not change while an operator runs.
 *   schedule  "auto" (the default) or "manual"
 *   block     the manual schedule's block length, for loops, reductions and matmul tiles
 *   threads   the number of OpenMP threads
 */
OPN_API opn_status opn_set_option(const char* name, const char* value);

/* An uninitialised tensor on the context's device, as for a value between two operators. */
OPN_API opn_status opn_allocate(opn_ctx ctx, opn_dtype dtype, const int64_t* shape, int32_t count,
                                opn_result* out);
/* Frees a result, if it holds anything, and zeroes it. */
OPN_API void opn_release(opn_result* result);

/* Unary: numbers */

OPN_API opn_status opn_abs(opn_ctx ctx, opn_in x, opn_out out);
OPN_API opn_status opn_negative(opn_ctx ctx, opn_in x, opn_out out);
/* x + step, with the step first converted to x's dtype. */
OPN_API opn_status opn_increment(opn_ctx ctx, opn_in x, double step, opn_out out);

/* Unary: floats */

OPN_API opn_status opn_round(opn_ctx ctx, opn_in x, opn_out out); /* halves go to even */
OPN_API opn_status opn_sqrt(opn_ctx ctx, opn_in x, opn_out out);
OPN_API opn_status opn_rsqrt(opn_ctx ctx, opn_in x, opn_out out);
OPN_API opn_status opn_reciprocal(opn_ctx ctx, opn_in x, opn_out out);
OPN_API opn_status opn_exp(opn_ctx ctx, opn_in x, opn_out out);
OPN_API opn_status opn_log(opn_ctx ctx, opn_in x, opn_out out);

/* Any dtype to out's, rounded once. Floats truncate to integers, and must then be in range. */
OPN_API opn_status opn_cast(opn_ctx ctx, opn_in x, opn_out out);

/* Binary, broadcasting: numbers, but floats for divide. Integer exponents must be >= 0. */

OPN_API opn_status opn_add(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_subtract(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_multiply(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_divide(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_maximum(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_minimum(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_power(opn_ctx ctx, opn_in a, opn_in b, opn_out out);

/* Comparisons, broadcasting: any dtype in, bool out. */

OPN_API opn_status opn_equal(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_less(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_less_equal(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_greater_equal(opn_ctx ctx, opn_in a, opn_in b, opn_out out);

/* The operand of lower rank starts at this axis of the other; -1 aligns their ends, as usual. */
OPN_API opn_status opn_less_aligned(opn_ctx ctx, opn_in a, opn_in b, int64_t axis, opn_out out);
OPN_API opn_status opn_less_equal_aligned(opn_ctx ctx, opn_in a, opn_in b, int64_t axis,
                                          opn_out out);

/* Logic, broadcasting: each input has any dtype and is true where non-zero, and out is bool. */

OPN_API opn_status opn_logical_and(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_logical_or(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_logical_xor(opn_ctx ctx, opn_in a, opn_in b, opn_out out);
OPN_API opn_status opn_logical_not(opn_ctx ctx, opn_in a, opn_out out);

/* The sum, left to right, of an array of count >= 1 tensors of numbers, all of one shape. */
OPN_API opn_status opn_add_n(opn_ctx ctx, const opn_tensor* inputs, int32_t count, opn_out out);

/* Indexing */

/* x where the condition (bool or int8) is non-zero, else y; any dtype. The condition has x's
 * shape, or is a vector that chooses whole rows. */
OPN_API opn_status opn_select(opn_ctx ctx, opn_in condition, opn_in x, opn_in y, opn_out out);

/* The same with a condition of any dtype, and with all three broadcasting. */
OPN_API opn_status opn_where(opn_ctx ctx, opn_in condition, opn_in x, opn_in y, opn_out out);
/* value where the condition's truth is value_if, else x, which holds numbers. */
OPN_API opn_status opn_where_scalar(opn_ctx ctx, opn_in condition, opn_in x, double value,
                                    int32_t value_if, opn_out out);

/* int64 (count, rank): the coordinates of the non-zero elements. Rank 0 counts as (1,). */
OPN_API opn_status opn_nonzero(opn_ctx ctx, opn_in x, opn_result* out);

/* Also called gather and index_select. x has any dtype, and indices are int32 or int64. A null axis
 * takes from the flattened x. */
OPN_API opn_status opn_take(opn_ctx ctx, opn_in x, opn_in indices, const int64_t* axis,
                            opn_index_mode mode, opn_out out);
/* Along index_axis, the first or last of the indices, lie coordinates for x's leading axes. They
 * are read as under OPN_INDEX_RAISE. */
OPN_API opn_status opn_gather_nd(opn_ctx ctx, opn_in x, opn_in indices, int64_t index_axis,
                                 opn_out out);

/* Indices are int32 or int64, and out holds numbers. axis is the new axis's position in out. An
 * index outside [0, depth) gives off_value throughout. */
OPN_API opn_status opn_one_hot(opn_ctx ctx, opn_in indices, int64_t depth, int64_t axis,
                               double on_value, double off_value, opn_out out);

/* Shapes: any dtype. A list is a pointer and a count. */

/* One dimension may be -1. */
OPN_API opn_status opn_reshape(opn_ctx ctx, opn_in x, const int64_t* shape, int32_t count,
                               opn_out out);
OPN_API opn_status opn_expand_dims(opn_ctx ctx, opn_in x, int64_t axis, opn_out out);
/* axes are the places of new axes of size 1, in out. */
OPN_API opn_status opn_unsqueeze(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                                 opn_out out);
/* Null axes mean all those of size 1. */
OPN_API opn_status opn_squeeze(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                               opn_out out);
/* The axes from start to stop, both included, as one. */
OPN_API opn_status opn_flatten_range(opn_ctx ctx, opn_in x, int64_t start, int64_t stop,
                                     opn_out out);
OPN_API opn_status opn_broadcast_to(opn_ctx ctx, opn_in x, const int64_t* shape, int32_t count,
                                    opn_out out);
/* out is one bool, of rank 0. */
OPN_API opn_status opn_is_empty(opn_ctx ctx, opn_in x, opn_out out);
/* Null axes reverse the order. */
OPN_API opn_status opn_transpose(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                                 opn_out out);
OPN_API opn_status opn_tile(opn_ctx ctx, opn_in x, const int64_t* reps, int32_t count, opn_out out);

/* Reductions. Null axes mean all of them; a non-null pointer with count 0 means none.
 * sum, min and max take numbers, the others floats. min and max refuse an empty axis. */

OPN_API opn_status opn_sum(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                           int32_t keepdims, opn_out out);
OPN_API opn_status opn_min(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                           int32_t keepdims, opn_out out);
OPN_API opn_status opn_max(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                           int32_t keepdims, opn_out out);
OPN_API opn_status opn_mean(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                            int32_t keepdims, opn_out out);
OPN_API opn_status opn_mean_square(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                                   int32_t keepdims, opn_out out);
OPN_API opn_status opn_logsumexp(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                                 int32_t keepdims, opn_out out);
/* dy * softmax(x over the axes), where dy has the shape of logsumexp's output. */
OPN_API opn_status opn_logsumexp_grad(opn_ctx ctx, opn_in x, opn_in dy, const int64_t* axes,
                                      int32_t count, int32_t keepdims, opn_out out);

/* Any dtype in, bool out. */
OPN_API opn_status opn_all(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                           int32_t keepdims, opn_out out);
OPN_API opn_status opn_any(opn_ctx ctx, opn_in x, const int64_t* axes, int32_t count,
                           int32_t keepdims, opn_out out);

/* Numbers in, int32 or int64 out: the position of the first NaN, or else of the first extreme. */
OPN_API opn_status opn_argmin(opn_ctx ctx, opn_in x, int64_t axis, int32_t keepdims, opn_out out);
OPN_API opn_status opn_argmax(opn_ctx ctx, opn_in x, int64_t axis, int32_t keepdims, opn_out out);

/* The k best numbers of each line, the best first, and their int32 or int64 places. A NaN is the
 * largest, and ties keep their order. A null axis chooses from the flattened x. */
OPN_API opn_status opn_top_k(opn_ctx ctx, opn_in x, int64_t k, const int64_t* axis, int32_t largest,
                             opn_out values, opn_out indices);

/* A vector's distinct numbers by first appearance, which of them each element is, and how many of
 * each there are. inverse is int32 or int64, and counts gets its dtype. NaNs are all equal. */
OPN_API opn_status opn_unique_with_counts(opn_ctx ctx, opn_in x, opn_result* values,
                                          opn_out inverse, opn_result* counts);

/* With an attribute in an int32 or int64 tensor: one element for axis and k, else a vector. */

OPN_API opn_status opn_take_dynamic(opn_ctx ctx, opn_in x, opn_in indices, opn_in axis,
                                    opn_result* out);
OPN_API opn_status opn_top_k_dynamic(opn_ctx ctx, opn_in x, opn_in k, int64_t axis, int32_t largest,
                                     opn_result* values, opn_result* indices);
OPN_API opn_status opn_broadcast_to_dynamic(opn_ctx ctx, opn_in x, opn_in shape, opn_result* out);
OPN_API opn_status opn_tile_dynamic(opn_ctx ctx, opn_in x, opn_in reps, opn_result* out);

/* Ragged tensors are rows, and int32 or int64 offsets that rise from 0 to the number of rows. An
 * item is the rows between two offsets or, with null offsets, one row. Masks are bool (items, 1).
 */

/* The items whose mask is true, in order, and the rest; any dtype. */
OPN_API opn_status opn_split_lod_tensor(opn_ctx ctx, opn_in x, opn_in mask, opn_in offsets,
                                        opn_dtype offset_dtype, opn_result* if_true,
                                        opn_result* if_false, opn_result* true_offsets,
                                        opn_result* false_offsets);
/* Its inverse: each item is the next unused one of the input that its mask names. */
OPN_API opn_status opn_merge_lod_tensor(opn_ctx ctx, opn_in if_true, opn_in if_false, opn_in mask,
                                        opn_in true_offsets, opn_in false_offsets, opn_out out,
                                        opn_out offsets);

/* Each sequence's best tags, as int64; ties go to the lowest. The float emission is (rows, tags)
 * with offsets for bounds, or (sequences, rows, tags) with lengths. The rows of the transition,
 * (tags + 2, tags), score the first tag, the last, and a step from each tag. With labels, which
 * have bounds' dtype and may be null, out is 1 where they are the best tags. Padding gives 0. */
OPN_API opn_status opn_crf_decoding(opn_ctx ctx, opn_in emission, opn_in transition, opn_in bounds,
                                    opn_in labels, opn_out out);

/* target * (log target - log prediction), and 0 where target is 0. out has the inputs' shape for
 * NONE, rank 0 for SUM and MEAN, and the first axis alone for BATCHMEAN. */
OPN_API opn_status opn_kl_div(opn_ctx ctx, opn_in prediction, opn_in target,
                              opn_reduction reduction, opn_out out);

/* a @ b + bias over equal batch dimensions: floats, int32 and int64. bias is (N,), or null. */
OPN_API opn_status opn_batch_matmul(opn_ctx ctx, opn_in a, opn_in b, opn_in bias,
                                    int32_t transpose_a, int32_t transpose_b, opn_out out);

/* The kernels of language models: float16, bfloat16 or float32, computed in float32.
 *
 * A forward call saves a float32 statistic of each row for its backward call. Pass null for it if
 * there will be none. dout is the gradient of out.
 */

/* Where an input's gradient goes. It has that input's dtype and shape. */
typedef struct opn_gradient {
  opn_out tensor; /* null if it is not wanted */
  int32_t add;    /* whether to add to the tensor, or overwrite it */
} opn_gradient;

/* Zeroed options are plain attention. */
typedef struct opn_attention_options {
  int32_t causal;       /* a query sees no key after its own place */
  int32_t bottom_right; /* the last query stands at the last key; else the first at the first */
  int64_t window;       /* unless 0, a query sees only keys that are less than this far away */
  const double* scale;  /* of the scores; null means 1/sqrt(features) */
  double softcap;       /* unless 0, a score s becomes softcap * tanh(s / softcap) */
} opn_attention_options;

/* softmax(scale * q @ k^T + mask) @ v, on (batch, heads, places, features). Neighbouring query
 * heads share a key head. The mask may be null, broadcasts to the scores, and has q's dtype, or is
 * bool and hides where it is false. logsumexp is (batch, heads, queries). A query that sees no key
 * gives zeros, and a logsumexp of -inf. */
OPN_API opn_status opn_attention(opn_ctx ctx, opn_in q, opn_in k, opn_in v, opn_in mask,
                                 const opn_attention_options* options, opn_out out,
                                 opn_out logsumexp);
OPN_API opn_status opn_attention_backward(opn_ctx ctx, opn_in dout, opn_in q, opn_in k, opn_in v,
                                          opn_in mask, opn_in out, opn_in logsumexp,
                                          const opn_attention_options* options, opn_gradient dq,
                                          opn_gradient dk, opn_gradient dv);

/* x * rstd * (offset + weight), where rstd is 1/sqrt(mean(x^2) + eps) over the last axis. */
OPN_API opn_status opn_rms_norm(opn_ctx ctx, opn_in x, opn_in weight, double eps, double offset,
                                opn_out out, opn_out rstd);
OPN_API opn_status opn_rms_norm_backward(opn_ctx ctx, opn_in dout, opn_in x, opn_in weight,
                                         opn_in rstd, double offset, opn_gradient dx,
                                         opn_gradient dweight);

typedef struct opn_rope_options {
  double base;
  int32_t interleaved; /* pair i is the features 2i and 2i + 1; else i and i + rotary/2 */
  int64_t rotary;      /* how many features turn, from the first; 0 means all */
} opn_rope_options;

/* Turns pair i of (batch, heads, places, features) by position * base^(-2i/rotary). positions are
 * int32 or int64 (batch, places). cos and sin are null, or tables of (positions, pairs) to use. */
OPN_API opn_status opn_rope(opn_ctx ctx, opn_in x, opn_in positions, opn_in cos, opn_in sin,
                            const opn_rope_options* options, opn_out out);
OPN_API opn_status opn_rope_backward(opn_ctx ctx, opn_in dout, opn_in positions, opn_in cos,
                                     opn_in sin, const opn_rope_options* options, opn_gradient dx);

/* gate * sigmoid(gate) * up, all of one shape. */
OPN_API opn_status opn_swiglu(opn_ctx ctx, opn_in gate, opn_in up, opn_out out);
OPN_API opn_status opn_swiglu_backward(opn_ctx ctx, opn_in dout, opn_in gate, opn_in up,
                                       opn_gradient dgate, opn_gradient dup);

typedef struct opn_cross_entropy_options {
  int64_t ignore_index;    /* a row with this label has no loss and no weight */
  double smoothing;        /* the share of the target that is spread over all classes */
  opn_reduction reduction; /* NONE, SUM, or MEAN, which divides by the labels' total weight */
} opn_cross_entropy_options;

/* -weights[label] * log softmax(x)[label], with the classes on the last axis. labels, logsumexp and
 * an unreduced out have x's other axes. labels are int32 or int64, and null weights are all 1. */
OPN_API opn_status opn_cross_entropy(opn_ctx ctx, opn_in x, opn_in labels, opn_in weights,
                                     const opn_cross_entropy_options* options, opn_out out,
                                     opn_out logsumexp);
OPN_API opn_status opn_cross_entropy_backward(opn_ctx ctx, opn_in dout, opn_in x, opn_in labels,
                                              opn_in weights, opn_in logsumexp,
                                              const opn_cross_entropy_options* options,
                                              opn_gradient dx);

/* ResNet-50's fused kernels.
 *
 * Activations and their gradients (x, y, z, dy) are float16 of rank 4; statistics and parameters
 * are float32 vectors over the channels. With M = N*H*W, and sums taken over n, h and w:
 *
 *   BN = (x - sum/M) * rstd * gamma + beta
 *   DG = the sum of g * (x - sum/M)
 *   DX = (a*b/M) * (M*g - dbeta - dgamma * (x - sum/M) / var)
 *
 * A "relu_grad" kernel takes g = dy where y > 0, else 0; a "double" one takes dy = dy1 + dy2. Sums
 * of two float16 values are rounded to float16, and other arithmetic is float32.
 */

/* float32 x of rank 4, padded, as float16. */
OPN_API opn_status opn_fused_pad(opn_ctx ctx, opn_in x, const int64_t before[4],
                                 const int64_t after[4], double value, opn_out out);

OPN_API opn_status opn_fused_bn_reduce(opn_ctx ctx, opn_in x, opn_layout layout, opn_out sum,
                                       opn_out square_sum);

/* With mean = c1*sum and var = c1*square_sum - mean^2: 1/sqrt(var + c2),
 * c4*(moving_var - c3*var) and c4*(moving_mean - mean). */
OPN_API opn_status opn_fused_bn_update(opn_ctx ctx, opn_in sum, opn_in square_sum,
                                       opn_in moving_var, opn_in moving_mean, double c1, double c2,
                                       double c3, double c4, opn_out rstd, opn_out var_step,
                                       opn_out mean_step);

/* max(BN, 0) */
OPN_API opn_status opn_fused_bn_follow_relu(opn_ctx ctx, opn_in beta, opn_in gamma, opn_in rstd,
                                            opn_in sum, opn_in x, opn_layout layout, opn_out out);

/* The mean over h and w of max(z + BN, 0), as float16 (N, C). */
OPN_API opn_status opn_fused_bn_follow_relu_avgpool(opn_ctx ctx, opn_in z, opn_in beta,
                                                    opn_in gamma, opn_in rstd, opn_in sum, opn_in x,
                                                    opn_layout layout, opn_out out);

/* max(BN1 + BN2, 0) */
OPN_API opn_status opn_fused_bn_double_follow_relu(opn_ctx ctx, opn_in beta1, opn_in gamma1,
                                                   opn_in rstd1, opn_in sum1, opn_in x1,
                                                   opn_in beta2, opn_in gamma2, opn_in rstd2,
                                                   opn_in sum2, opn_in x2, opn_layout layout,
                                                   opn_out out);

/* DX, with g = dy */
OPN_API opn_status opn_fused_bn_reduce_grad(opn_ctx ctx, opn_in var, opn_in dgamma, opn_in dbeta,
                                            opn_in dy, opn_in a, opn_in b, opn_in sum, opn_in x,
                                            opn_layout layout, opn_out dx);

OPN_API opn_status opn_fused_relu_grad_bn_reduce_grad(opn_ctx ctx, opn_in var, opn_in dgamma,
                                                      opn_in dbeta, opn_in a, opn_in b, opn_in sum,
                                                      opn_in x, opn_in dy, opn_in y,
                                                      opn_layout layout, opn_out dx);

OPN_API opn_status opn_fused_relu_grad_bn_double_reduce_grad(
    opn_ctx ctx, opn_in var1, opn_in dgamma1, opn_in a1, opn_in b1, opn_in sum1, opn_in x1,
    opn_in dbeta, opn_in var2, opn_in sum2, opn_in x2, opn_in dgamma2, opn_in a2, opn_in b2,
    opn_in dy1, opn_in dy2, opn_in y, opn_layout layout, opn_out dx1, opn_out dx2);

/* float16 g + lambda * float32 w, as float32; any shape. */
OPN_API opn_status opn_fused_l2loss_grad(opn_ctx ctx, opn_in g, opn_in w, double lambda,
                                         opn_out out);

/* Whether float32 x, of any shape, has no NaN or infinity. out is one bool, of any rank. */
OPN_API opn_status opn_fused_is_finite(opn_ctx ctx, opn_in x, opn_out out);

/* dgamma is DG, and dbeta the sum of g. */
OPN_API opn_status opn_fused_relu_grad_bn_update_grad(opn_ctx ctx, opn_in sum, opn_in x, opn_in dy,
                                                      opn_in y, opn_layout layout, opn_out dgamma,
                                                      opn_out dbeta);

OPN_API opn_status opn_fused_relu_grad_bn_double_update_grad(opn_ctx ctx, opn_in sum1, opn_in x1,
                                                             opn_in sum2, opn_in x2, opn_in dy1,
                                                             opn_in dy2, opn_in y,
                                                             opn_layout layout, opn_out dbeta,
                                                             opn_out dgamma1, opn_out dgamma2);

/* dy1 + dy2 where y > c, else c; any shape. c is compared as a float32. */
OPN_API opn_status opn_fused_relu_grad(opn_ctx ctx, opn_in dy1, opn_in dy2, opn_in y, double c,
                                       opn_out out);

OPN_API opn_status opn_fused_bn_update_grad(opn_ctx ctx, opn_in dy, opn_in sum, opn_in x,
                                            opn_layout layout, opn_out dbeta, opn_out dgamma);

/* float32, any shape: d = 1/(q*q), s = 1/sqrt(d) and m = p*s. finite is is_finite of m. */
OPN_API opn_status opn_fused_mul_div_rsqrt_mul_isfinite_red(opn_ctx ctx, opn_in p, opn_in q,
                                                            opn_out finite, opn_out m, opn_out s,
                                                            opn_out d);

#ifdef __cplusplus
}
#endif

#endif
