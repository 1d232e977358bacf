#include "exec/workspace.h"

#include <cstdlib>
#include <cstring>

#include "core/error.h"
#include "exec/gpu.h"

namespace opn {

static void* allocate(size_t bytes) {
  void* data = std::malloc(bytes);
  if (!data) {
    throw Error{OPN_DEVICE_ERROR} << "no memory for " << static_cast<int64_t>(bytes) << " bytes";
  }
  return data;
}

static void release(void* data) { std::free(data); }

static void copy(void* to, const void* from, size_t bytes) { std::memcpy(to, from, bytes); }

const Memory& memory_of([[maybe_unused]] opn_device device) {
#ifdef OPN_CUDA
  static const Memory kGpu{gpu::allocate, gpu::release, gpu::upload, gpu::download};
  if (device == OPN_GPU) return kGpu;
#endif
  static const Memory kHost{allocate, release, copy, copy};
  return kHost;
}

}  // namespace opn
