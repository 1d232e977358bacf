# Every mutant that `quick` did not kill, from both samples. These labels are model-labelled.

# No valid call can show them: the answer stays right, and no memory is touched that should not be.
equivalent:
  "core/half.h:41:84 - => +": Only the low 16 bits are kept, and the constant has none set.
  "core/half.h:53:51 29 => 30": Rounding to odd needs two spare bits, and this still leaves eleven.
  "exec/reduce.h:17:8 int64_t => int16_t": The CPU merges at most 1,024 parts.
  "exec/reduce.h:18:10 int64_t => int16_t": The CPU merges at most 1,024 parts.
  "exec/reduce.h:39:51 < => <=": Only the CUDA grid calls this.
  "exec/walk.h:44:35 0 => 1": The stride of an axis of one element is never used.
  "kernels/gather.h:12:3 if (length == 0) return kNoRow; => ;": No index into an empty axis is valid.
  "kernels/gather.h:30:24 axis < depth && row != kNoRow => axis < depth && row != kNoRow - 1": Only an invalid index ends the loop early.
  "kernels/unary.h:25:16 > => >=": The integer 0 is its own negative.
  "ops/cast.cpp:11:5 shape_of(out, \"out\"); => ;": It only refuses invalid arguments.
  "ops/derived.cpp:77:5 shape_of(x, \"x\"); => ;": It only refuses invalid arguments.
  "ops/ragged.cpp:160:3 data_of(bounds, \"bounds\", bounds->dtype, slice(shape, 0, 1)); => ;": It only refuses invalid arguments.
  "ops/selection.cpp:114:49 false => true": Equal values are neighbours in either order, and both sorts are stable.
  "ops/selection.cpp:14:11 int64_t => int16_t": The constant is 32.
  "ops/selection.cpp:19:63 2 => 3": Any chunk of two or more gives the same sums.
  "ops/selection.cpp:40:15 from, to => to, from": A swap is symmetric.
  "kernels/arg_extreme.h:35:23 < => <=": No two candidates have the same position.
  "kernels/sort.h:46:49 2 => 3": A search that cuts at a third finds the same place.
  "ops/ragged.cpp:107:29 true, false => false, true": The two sides are independent.
  "ops/ragged.cpp:36:5 for (int64_t item = 0; item < items_; ++item) rising &= values[item] <= values[item + 1]; => ;": It only refuses invalid arguments.
  "ops/ragged.cpp:71:40 1 => 2": It only allocates more.

# Real faults that `quick` does not see.
missed:
  "exec/walk.cpp:20:17 || => &&": It overflows only with a tile of rank 8 that repeats every axis.
  "kernels/batch_norm.h:111:23 < => <=": A write past a local array, which changes no answer. It takes a sanitizer.
  "ops/derived.cpp:22:29 1 => 2": A write past scratch memory, which changes no answer. It takes a sanitizer.
  "ops/gather.cpp:46:31 < => <=": A read and a write past an array, only at the largest rank.
  "exec/cpu.cpp:58:9 int64_t => int16_t": It needs a reduction over 33 million elements.
  "exec/reduce.h:16:59 int64_t => int16_t": It needs over 32,767 outputs of over 1,024 terms each.
  "kernels/crf.h:34:5 int64_t => int16_t": &tags It needs over 32,767 tags, and so a billion transitions.
  "kernels/crf.h:50:36 int64_t => int16_t": *tags
  "ops/ragged.cpp:179:11 int64_t => int16_t": *tags
