#include "exec/device.h"

namespace opn {

opn_status call(opn_ctx ctx, FunctionRef<opn_device> body) {
  return status_of([&] {
    if (!ctx) throw invalid() << "the context is null";
    if (ctx->device != OPN_CPU && ctx->device != OPN_GPU) {
      throw invalid() << "unknown device " << ctx->device;
    }
#ifndef OPN_CUDA
    if (ctx->device == OPN_GPU) {
      throw Error{OPN_NO_BACKEND} << "this build has no GPU backend; configure with -DOPN_CUDA=ON";
    }
#endif
    body(ctx->device);
  });
}

}  // namespace opn
