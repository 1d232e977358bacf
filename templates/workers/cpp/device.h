// The GPU: choosing it, placing tensors on it, and waiting for it.
#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "memory.h"
#include "opgate.h"
#include "platform.h"

#ifdef OPGATE_CUDA
#include <cuda_runtime_api.h>
#ifndef _WIN32
#include <dlfcn.h>
#endif
#endif

namespace opgate::device {

// The device may be unusable until the process ends: CUDA's worst errors are sticky.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Full : Error {
  using Error::Error;
};

#ifdef OPGATE_CUDA

inline void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw Error(std::string(cudaGetErrorName(status)) + ": " + cudaGetErrorString(status));
  }
}

void launch_one();  // in launch.cu

// A card and a driver that pass every other test may still refuse the build's code.
inline void try_a_kernel() {
#ifdef OPGATE_LAUNCHES
  launch_one();
  cudaError_t status = cudaGetLastError();
  if (status == cudaErrorUnsupportedPtxVersion || status == cudaErrorNoKernelImageForDevice ||
      status == cudaErrorJitCompilerNotFound) {
    throw Unavailable(facts["gpu"] + " cannot run this build's kernels (" + cudaGetErrorName(status) +
                      "); set the build's CMAKE_CUDA_ARCHITECTURES, or upgrade the driver");
  }
  check(status);
  check(cudaDeviceSynchronize());
#endif
}

inline void open(int index) {
  int driver = 0, count = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) throw Unavailable("no GPU: there is no CUDA driver; run this where one is");
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary) {
    throw Unavailable("no GPU: the CUDA driver finds no device; run this where one is");
  }
  if (status == cudaErrorInsufficientDriver) {
    throw Unavailable("the CUDA driver is older than the toolkit; upgrade the driver");
  }
  check(status);
  if (index >= count) {
    throw Unavailable("no gpu:" + std::to_string(index) + "; there are " + std::to_string(count));
  }
  check(cudaSetDevice(index));
  cudaDeviceProp properties;
  check(cudaGetDeviceProperties(&properties, index));
  facts["gpu"] = properties.name;
  facts["cuda driver"] = std::to_string(driver / 1000) + "." + std::to_string(driver % 1000 / 10);
  try_a_kernel();
}

// Each copy of the CUDA runtime keeps its own launches' errors. These are the loaded libraries'.
inline std::vector<cudaError_t (*)()> last_errors;

inline void find_other_runtimes() {
  for (const std::string& file : platform::loaded_files()) {
#ifdef _WIN32
    HMODULE library = GetModuleHandleA(file.c_str());
    auto symbol = library ? GetProcAddress(library, "cudaGetLastError") : nullptr;
#else
    if (file.find(".so") == std::string::npos) continue;
    void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    void* symbol = library ? dlsym(library, "cudaGetLastError") : nullptr;
#endif
    auto found = reinterpret_cast<cudaError_t (*)()>(symbol);
    if (found && !std::count(last_errors.begin(), last_errors.end(), found)) {
      last_errors.push_back(found);
      found();  // what the set-up has left there is no case's
    }
  }
  facts["launch errors"] = last_errors.empty()
      ? "seen only in code that is linked statically; a shared library must check its own"
      : "seen, except in a shared library that has a private CUDA runtime";
}

inline void synchronise() {
  cudaError_t status = cudaDeviceSynchronize(), launched = cudaGetLastError();
  for (auto last_error : last_errors) {
    if (cudaError_t other = last_error(); launched == cudaSuccess) launched = other;
  }
  check(status);
  check(launched);
}

// A device has no guard pages, so both sides get a margin. It keeps cudaMalloc's alignment.
class DeviceSlot : public Slot {
 public:
  ~DeviceSlot() override { cudaFree(start_); }

  char* place(size_t bytes, const Placement& placement) override {
    size_t needed = bytes + 2 * kMargin + placement.slack;
    if (needed > capacity_) {
      check(cudaFree(start_));
      start_ = nullptr;
      capacity_ = 0;
      cudaError_t status = cudaMalloc(&start_, needed);
      if (status == cudaErrorMemoryAllocation) throw Full(cudaGetErrorString(cudaGetLastError()));
      check(status);
      capacity_ = needed;
    }
    bytes_ = bytes;
    check(cudaMemset(before(), kCanary, kMargin));
    check(cudaMemset(after(), kCanary, kMargin));
    return before() + kMargin;
  }

  bool margins_intact() override {
    char margins[2 * kMargin];
    read(margins, before(), kMargin);
    read(margins + kMargin, after(), kMargin);
    return all_canary(margins, sizeof margins);
  }

  void write(char* to, const char* from, size_t bytes) override {
    if (bytes) check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
  }

  void read(char* to, const char* from, size_t bytes) override {
    if (bytes) check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
  }

 private:
  char* before() const { return static_cast<char*>(start_); }
  char* after() const { return before() + kMargin + bytes_; }

  void* start_ = nullptr;
  size_t capacity_ = 0, bytes_ = 0;
};

inline std::unique_ptr<Slot> new_slot() { return std::make_unique<DeviceSlot>(); }

inline void copy(void* to, const void* from, size_t bytes) {
  synchronise();  // a copy does not wait for the library's own streams
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  synchronise();  // nor does the library wait for this, before it uses that memory again
}

#else

inline void open(int) { throw std::runtime_error("this worker was built without CUDA"); }
inline void find_other_runtimes() {}
inline void synchronise() {}
inline std::unique_ptr<Slot> new_slot() { return nullptr; }
inline void copy(void*, const void*, size_t) {}

#endif

}  // namespace opgate::device
