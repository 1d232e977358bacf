#include "exec/cpu.h"

#ifdef _OPENMP
#include <omp.h>
#endif

#include "core/options.h"

namespace opn::cpu {

// Small, so that tensors of a few thousand elements already take the parallel, multi-block path.
constexpr int64_t kMinBlock = 1024;
constexpr int64_t kMaxBlocks = 1024;
// Enough neighbouring outputs to use whole cache lines when reducing across rows.
constexpr int64_t kMinColumns = 64;

int64_t block_length(int64_t count) {
  return scheduled_block(greatest(kMinBlock, ceil_div(count, kMaxBlocks)));
}

void for_blocks(int64_t count, int64_t block, FunctionRef<int64_t, int64_t> body) {
  const int64_t blocks = ceil_div(count, block);
#ifdef _OPENMP
  const int threads = options().threads > 0 ? options().threads : omp_get_max_threads();
#pragma omp parallel for schedule(static) num_threads(threads) if (blocks > 1)
#endif
  for (int64_t i = 0; i < blocks; ++i) body(i * block, least((i + 1) * block, count));
}

// Cuts positions [begin, end) of a walk into rows, and calls body(row, its first position).
template <class Body>
static void cut_rows(const Walk& walk, At origin, int64_t begin, int64_t end, const Body& body) {
  const Walk::Axis& axis = walk.innermost();
  while (begin < end) {
    const int64_t length = least(axis.extent - begin % axis.extent, end - begin);
    body(Row{origin + walk.locate(begin), axis.stride, length}, begin);
    begin += length;
  }
}

void for_rows(const Walk& walk, FunctionRef<Row> body) {
  for_blocks(walk.count(), block_length(walk.count()), [&](int64_t begin, int64_t end) {
    cut_rows(walk, At{}, begin, end, [&](Row row, int64_t) { body(row); });
  });
}

int64_t part_count(const Split& split) {
  const int64_t length = split.reduced.count();
  return greatest(1, ceil_div(length, block_length(length)));
}

// A task is one block of the reduced positions, for a group of neighbouring outputs. No two tasks
// share a slot, so the result does not depend on the number of threads.
void for_rows(const Split& split, FunctionRef<Row, int64_t> along,
              FunctionRef<Row, int64_t> across) {
  const int64_t outputs = split.kept.count();
  const int64_t length = split.reduced.count();
  const int64_t block = block_length(length);
  const bool contiguous = split.reduced.innermost().stride.index == 1;
  const int64_t group = greatest(block / greatest(length, 1), contiguous ? 1 : kMinColumns);
  const int64_t groups = ceil_div(outputs, group);

  for_blocks(part_count(split) * groups, 1, [&](int64_t task, int64_t) {
    const int64_t part = task / groups;
    const int64_t begin = part * block;
    const int64_t end = least(begin + block, length);
    const int64_t first_output = task % groups * group;
    const int64_t end_output = least(first_output + group, outputs);
    if (contiguous) {
      for (int64_t output = first_output; output < end_output; ++output) {
        cut_rows(split.reduced, split.kept.locate(output), begin, end,
                 [&](Row row, int64_t) { along(row, part * outputs + output); });
      }
    } else {
      for (int64_t position = begin; position < end; ++position) {
        cut_rows(split.kept, split.reduced.locate(position), first_output, end_output,
                 [&](Row row, int64_t output) { across(row, part * outputs + output); });
      }
    }
  });
}

}  // namespace opn::cpu
