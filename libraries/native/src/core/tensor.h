// Checked access to the caller's tensors. Names are the parameters' own, for error messages.
#pragma once

#include "core/dtype.h"
#include "core/shape.h"

namespace opn {

// Call this before touching a tensor's fields: it refuses a null or malformed one.
Dims shape_of(const opn_tensor* tensor, const char* name);

// The data of a tensor that must have this dtype and shape.
void* data_of(const opn_tensor* tensor, const char* name, opn_dtype dtype, const Dims& shape);

template <class T>
T* data_of(const opn_tensor* tensor, const char* name, const Dims& shape) {
  return static_cast<T*>(data_of(tensor, name, DtypeOf<T>::value, shape));
}

}  // namespace opn
