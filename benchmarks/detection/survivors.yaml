# Every mutant that `quick` did not kill, from both samples. The equivalence is model-labelled.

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
  # The second sample
  "core/half.h:22:45 0x0400 => 0x401": Both formulas give the smallest normal number.
  "exec/cpu.cpp:60:76 1 => 2": It only changes how outputs are grouped into tasks.
  "exec/reduce.h:17:29 < => <=": The further round has no pair to merge.
  "exec/reduce.h:36:26 int64_t => int16_t": Only the CUDA grid calls this.
  "exec/reduce.h:39:10 int64_t => int16_t": Only the CUDA grid calls this.
  "exec/reduce.h:40:7 state = Fold::merge(state, source(origin + split.reduced.locate(i))); => ;": Only the CUDA grid calls this.
  "exec/reduce.h:59:28 <= => <": The tail loop takes the last block, and any order of summation is valid.
  "exec/reduce.h:76:3 int64_t => int16_t": The CPU merges at most 1,024 parts.
  "exec/walk.h:34:33 > => >=": A position is below the count, so the further step gives the same offset.
  "kernels/folds.h:20:46 > => >=": It can only pick the other of +0 and -0, and either is a maximum.
  "kernels/gather.h:9:11 int64_t => int16_t": The constant is -1.
  "ops/derived.cpp:21:39 1 => 2": It only allocates more.
  "ops/derived.cpp:59:10 int64_t => int16_t": An axis is at most 8.
  "ops/fused.cpp:25:94 4 => 5": The length of an array parameter means nothing in C++.
  "ops/gather.cpp:20:86 3 => 4": The further stride is never read.
  "ops/gather.cpp:64:32 0 => 1": With one coordinate, that stride is multiplied by 0.
  "ops/indexing.cpp:12:18 > => >=": It only refuses invalid arguments.
  "ops/matmul.cpp:14:11 int64_t => int16_t": The constant is 64.
  "ops/matmul.cpp:21:33 product, kPatchRows => kPatchRows, product": Only the CUDA grid calls this.
  "ops/movement.cpp:56:29 < => <=": No axis past the rank is in the set.
  "ops/ragged.cpp:35:34 && => ||": It only refuses invalid arguments.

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
  # The second sample
  "exec/cpu.cpp:24:41 > => >=": It asks OpenMP for 0 threads, which is invalid, but which GCC's runtime takes for the default.
  "exec/cpu.cpp:35:11 int64_t => int16_t": It needs a block of over 32,767 elements, and so a tensor of 33 million.
  "exec/reduce.h:58:5 int64_t => int16_t": It needs a block of over 32,767 elements, and so a tensor of 33 million.
  "kernels/crf.h:44:53 int64_t => int16_t": *tags
  "kernels/crf.h:52:10 int64_t => int16_t": *tags
  "ops/gather.cpp:44:9 int64_t => int16_t": It needs over 32,767 indices, and the long shapes lengthen only the source.
