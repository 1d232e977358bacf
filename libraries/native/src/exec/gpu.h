// All that the library asks of the CUDA runtime, apart from the launch in grid.h.
#pragma once

#include <cstddef>

namespace opn::gpu {

void* allocate(size_t bytes);
void release(void* data);
void upload(void* data, const void* host, size_t bytes);
void download(void* host, const void* data, size_t bytes);

// Waits for the kernel just launched, and throws if it failed to start or to finish.
void wait();

}  // namespace opn::gpu
