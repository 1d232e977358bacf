#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "cuda_runtime_api.h"

namespace {

struct IllegalAddress {};

// Each allocation's address is an inaccessible mapping, and its contents are kept here.
std::map<const char*, std::vector<char>> memory;
std::vector<std::function<void()>> queued, filling;
cudaError_t sticky = cudaSuccess, last = cudaSuccess;
int device = 0;

char* contents(const void* pointer, size_t bytes) {
  const char* address = static_cast<const char*>(pointer);
  auto found = memory.upper_bound(address);
  if (found == memory.begin()) return nullptr;
  auto& [start, data] = *--found;
  return address + bytes <= start + data.size() ? data.data() + (address - start) : nullptr;
}

void finish_filling() {
  for (const auto& step : std::exchange(filling, {})) step();
}

}  // namespace

namespace opgate::device {
void launch_one() { mock::launch(1, [] {}); }
}  // namespace opgate::device

const char* cudaGetErrorName(cudaError_t error) {
  if (error == cudaErrorIllegalAddress) return "cudaErrorIllegalAddress";
  if (error == cudaErrorUnsupportedPtxVersion) return "cudaErrorUnsupportedPtxVersion";
  return error == cudaErrorInvalidValue ? "cudaErrorInvalidValue" : "cudaErrorInvalidConfiguration";
}

const char* cudaGetErrorString(cudaError_t) { return "as the mock says"; }

cudaError_t cudaGetLastError() { return sticky ? sticky : std::exchange(last, cudaSuccess); }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = std::getenv("MOCK_GPUS") ? 13000 : 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = std::atoi(std::getenv("MOCK_GPUS"));
  return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int index) {
  device = index;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index) {
  std::snprintf(properties->name, sizeof properties->name, "Mock %d", index);
  if (const char* name = std::getenv("MOCK_CARD")) std::strcpy(properties->name, name);
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  finish_filling();
  try {
    for (const auto& kernel : std::exchange(queued, {})) kernel();
  } catch (IllegalAddress) {
    sticky = cudaErrorIllegalAddress;
  }
  return sticky;
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  if (sticky) return sticky;
  *pointer = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memory[static_cast<char*>(*pointer)].resize(bytes);
  return cudaSuccess;
}

cudaError_t cudaFree(void* pointer) {
  if (sticky || !pointer) return sticky;
  finish_filling();
  return memory.erase(static_cast<char*>(pointer)) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  if (sticky) return sticky;
  if (!contents(to, bytes)) return cudaErrorInvalidValue;
  filling.push_back([=] { std::memset(contents(to, bytes), value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  if (sticky || !bytes) return sticky;
  char *device_to = contents(to, bytes), *device_from = contents(from, bytes);
  if (kind == cudaMemcpyHostToDevice && (!device_to || device_from)) return cudaErrorInvalidValue;
  if (kind == cudaMemcpyDeviceToHost && (device_to || !device_from)) return cudaErrorInvalidValue;
  if (kind == cudaMemcpyHostToDevice) {
    std::vector<char> staged(static_cast<const char*>(from), static_cast<const char*>(from) + bytes);
    filling.push_back([=] { std::memcpy(device_to, staged.data(), bytes); });
    return cudaSuccess;
  }
  finish_filling();
  std::memcpy(device_to ? device_to : to, device_from ? device_from : from, bytes);
  return cudaSuccess;
}

void mock::launch(int blocks, std::function<void()> kernel) {
  if (blocks < 1) return void(last = cudaErrorInvalidConfiguration);
  if (std::getenv("MOCK_OLD_DRIVER")) return void(last = cudaErrorUnsupportedPtxVersion);
  queued.push_back(std::move(kernel));
}

void mock::launch_apart(std::function<void()> kernel) { kernel(); }

int mock::current_device() { return device; }

float& mock::at(const float* address) {
  if (char* found = contents(address, sizeof(float))) return *reinterpret_cast<float*>(found);
  throw IllegalAddress{};
}
