#include "core/tensor.h"

namespace opn {

Dims shape_of(const opn_tensor* tensor, const char* name) {
  if (!tensor) throw invalid() << name << " is null";
  const Dims shape = read_list(tensor->shape, tensor->rank, name);
  if (element_count(shape) > 0 && !tensor->data) throw invalid() << name << " has null data";
  return shape;
}

void* data_of(const opn_tensor* tensor, const char* name, opn_dtype dtype, const Dims& shape) {
  const Dims actual = shape_of(tensor, name);
  if (tensor->dtype != dtype) {
    throw invalid() << name << " is " << dtype_name(tensor->dtype) << ", should be "
                    << dtype_name(dtype);
  }
  if (!(actual == shape)) {
    throw invalid() << name << " has shape " << actual << ", should have " << shape;
  }
  return tensor->data;
}

}  // namespace opn
