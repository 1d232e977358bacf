#include "exec/transfer.h"

#include <algorithm>

#include "core/portable.h"
#include "exec/device.h"

namespace opn {

opn_tensor allocate(opn_device device, opn_result* result, const char* name, opn_dtype dtype,
                    const Dims& shape) {
  if (!result) throw invalid() << name << " is null";
  if (result->data) throw invalid() << name << " should be zeroed or released";
  if (shape.rank > OPN_MAX_RANK) throw invalid() << name << " would have shape " << shape;
  const size_t bytes = static_cast<size_t>(greatest(element_count(shape), 1)) * size_of(dtype);
  *result = {memory_of(device).allocate(bytes), dtype, shape.rank, {}, device};
  std::copy_n(shape.values, shape.rank, result->shape);
  return {result->data, dtype, shape.rank, result->shape};
}

void download_integers(opn_device device, opn_in tensor, int64_t* host, int64_t count) {
  dispatch(IndexTypes{}, tensor->dtype, [&](auto zero) {
    if (count == 0) return;
    const Workspace<decltype(zero)> staged(OPN_CPU, count);
    memory_of(device).download(staged.data(), tensor->data, count * sizeof zero);
    std::copy_n(staged.data(), count, host);
  });
}

void upload_integers(opn_device device, opn_out tensor, const int64_t* host, int64_t count) {
  dispatch(IndexTypes{}, tensor->dtype, [&](auto zero) {
    using Index = decltype(zero);
    if (count == 0) return;
    const Workspace<Index> staged(OPN_CPU, count);
    for (int64_t i = 0; i < count; ++i) {
      staged.data()[i] = static_cast<Index>(host[i]);
      if (staged.data()[i] != host[i]) throw invalid() << host[i] << " does not fit in int32";
    }
    memory_of(device).upload(tensor->data, staged.data(), count * sizeof zero);
  });
}

Dims read_list(opn_device device, opn_in tensor, const char* name) {
  const Dims shape = shape_of(tensor, name);
  if (shape.rank != 1 || shape[0] > OPN_MAX_RANK) {
    throw invalid() << name << " has shape " << shape << ", should be a vector of at most "
                    << OPN_MAX_RANK;
  }
  Dims list{static_cast<int>(shape[0])};
  download_integers(device, tensor, list.values, list.rank);
  return list;
}

int64_t read_integer(opn_device device, opn_in tensor, const char* name) {
  if (element_count(shape_of(tensor, name)) != 1) {
    throw invalid() << name << " should have one element";
  }
  int64_t value = 0;
  download_integers(device, tensor, &value, 1);
  return value;
}

}  // namespace opn

using namespace opn;

opn_status opn_allocate(opn_ctx ctx, opn_dtype dtype, const int64_t* shape, int32_t count,
                        opn_result* out) {
  return call(ctx, [&](opn_device device) {
    allocate(device, out, "out", dtype, read_list(shape, count, "shape"));
  });
}

void opn_release(opn_result* result) {
  if (!result) return;
  if (result->data) memory_of(result->device).release(result->data);
  *result = {};
}
