// As much of the CUDA runtime as the worker uses, for machines with no GPU.
//
// The host cannot touch device memory, kernels run only when the device is synchronised, and a
// kernel's bad access is a sticky error. A fill or a copy to the device returns before it is done.
// MOCK_GPUS gives the number of devices; unset, there is no driver. MOCK_CARD names them all alike,
// and MOCK_OLD_DRIVER has every launch refused.
#pragma once

#include <cstddef>
#include <functional>

enum cudaError_t {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorStubLibrary = 34,
  cudaErrorInsufficientDriver = 35,
  cudaErrorNoDevice = 100,
  cudaErrorNoKernelImageForDevice = 209,
  cudaErrorJitCompilerNotFound = 221,
  cudaErrorUnsupportedPtxVersion = 222,
  cudaErrorIllegalAddress = 700,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost, cudaMemcpyDefault = 4 };
struct cudaDeviceProp {
  char name[256];
};

const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaSetDevice(int index);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaMalloc(void** pointer, size_t bytes);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaMemset(void* to, int value, size_t bytes);
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);

namespace mock {

void launch(int blocks, std::function<void()> kernel);
// On a stream that waits for no other, so the kernel runs at once.
void launch_apart(std::function<void()> kernel);
int current_device();
// How a kernel reaches device memory.
float& at(const float* address);

}  // namespace mock
