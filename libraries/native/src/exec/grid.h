// Launches a kernel on a grid of threads: under CUDA, or as plain loops with OPN_GRID_ON_HOST.
// Kernels use no barriers or shared memory, so running their threads in turn is faithful.
#pragma once

#include "exec/cpu.h"
#include "exec/gpu.h"

namespace opn::grid {

struct Geometry {
  int64_t blocks;
  int64_t threads;  // in each block
};

Geometry geometry_for(int64_t count);

// How many partial results, and so threads, each output of a reduction gets.
int64_t part_count(const Split& split);

template <class Kernel>
OPN_HD void run_thread(Geometry geometry, int64_t block, int64_t thread, int64_t count,
                       const Kernel& kernel) {
  const int64_t stride = geometry.blocks * geometry.threads;
  for (int64_t i = block * geometry.threads + thread; i < count; i += stride) kernel(i);
}

#ifdef __CUDACC__
template <class Kernel>
__global__ void entry(int64_t count, const Kernel kernel) {
  run_thread(Geometry{gridDim.x, blockDim.x}, blockIdx.x, threadIdx.x, count, kernel);
}
#endif

// Calls kernel(i) for each i in [0, count), and waits for all of them.
template <class Kernel>
void launch(int64_t count, const Kernel& kernel) {
  if (count == 0) return;  // CUDA refuses an empty grid
  const Geometry geometry = geometry_for(count);
#ifdef __CUDACC__
  entry<<<static_cast<unsigned>(geometry.blocks), static_cast<unsigned>(geometry.threads)>>>(
      count, kernel);
  gpu::wait();
#else
  cpu::for_blocks(geometry.blocks, 1, [&](int64_t block, int64_t) {
    for (int64_t thread = 0; thread < geometry.threads; ++thread) {
      run_thread(geometry, block, thread, count, kernel);
    }
  });
#endif
}

}  // namespace opn::grid
