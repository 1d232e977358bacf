#include "kernels/binary.h"

#include "exec/workspace.h"
#include "ops/broadcast.h"

using namespace opn;

opn_status opn_add(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return broadcast<Add, Numbers>(ctx, a, b, out);
}

opn_status opn_subtract(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return broadcast<Subtract, Numbers>(ctx, a, b, out);
}

opn_status opn_multiply(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return broadcast<Multiply, Numbers>(ctx, a, b, out);
}

opn_status opn_divide(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return broadcast<Divide, Floats>(ctx, a, b, out);
}

opn_status opn_maximum(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return broadcast<Maximum, Numbers>(ctx, a, b, out);
}

opn_status opn_minimum(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return broadcast<Minimum, Numbers>(ctx, a, b, out);
}

opn_status opn_power(opn_ctx ctx, opn_in a, opn_in b, opn_out out) {
  return broadcast<Power, Numbers>(ctx, a, b, out);
}

opn_status opn_add_n(opn_ctx ctx, const opn_tensor* inputs, int32_t count, opn_out out) {
  return call(ctx, [&](opn_device device) {
    if (count < 1) throw invalid() << "add_n has " << count << " inputs, needs at least one";
    const Dims shape = shape_of(inputs, "an input");
    dispatch(Numbers{}, inputs->dtype, [&](auto zero) {
      using T = decltype(zero);
      // The list can be of any length, so it cannot travel among a kernel's arguments.
      const Workspace<Load<T>> on_host(OPN_CPU, count);
      for (int32_t k = 0; k < count; ++k) {
        on_host.data()[k] = {data_of<T>(inputs + k, "an input", shape)};
      }
      Workspace<Load<T>> on_device(device, count);
      on_device.upload(on_host.data(), count);
      map(device, Walk(shape), AddAll<T>{on_device.data(), count},
          Store<T>{data_of<T>(out, "out", shape)});
    });
  });
}
