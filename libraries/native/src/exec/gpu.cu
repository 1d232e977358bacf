#include "exec/gpu.h"

#include <cuda_runtime.h>

#include "core/error.h"

namespace opn::gpu {

static void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would be blamed for it
  throw Error{OPN_DEVICE_ERROR} << "CUDA: " << cudaGetErrorString(result);
}

void* allocate(size_t bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes));
  return data;
}

// Unchecked: destructors call it, often because of an earlier error.
void release(void* data) { cudaFree(data); }

void upload(void* data, const void* host, size_t bytes) {
  check(cudaMemcpy(data, host, bytes, cudaMemcpyHostToDevice));
}

void download(void* host, const void* data, size_t bytes) {
  check(cudaMemcpy(host, data, bytes, cudaMemcpyDeviceToHost));
}

void wait() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

}  // namespace opn::gpu
