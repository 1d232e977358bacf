// Which device a call is for, and which code path serves it.
#pragma once

#include "core/error.h"

namespace opn {

// The edge of every operator: checks the context, and turns the body's failure into a status.
opn_status call(opn_ctx ctx, FunctionRef<opn_device> body);

inline bool uses_grid([[maybe_unused]] opn_device device) {
#ifdef OPN_GRID_ON_HOST
  return true;
#else
  return device == OPN_GPU;
#endif
}

// Jobs are class templates, so the path that a build leaves out is never instantiated.
template <class Job>
void run([[maybe_unused]] opn_device device, const Job& job) {
#if defined(OPN_GRID_ON_HOST)
  job.on_grid();
#elif defined(OPN_CUDA)
  uses_grid(device) ? job.on_grid() : job.on_cpu();
#else
  job.on_cpu();
#endif
}

}  // namespace opn
