// Checked access to positions and labels.
#pragma once

#include "exec/reduce.h"
#include "kernels/folds.h"
#include "kernels/untyped.h"

namespace opn {

inline Indices indices_of(opn_in tensor, const char* name, const Dims& shape) {
  shape_of(tensor, name);
  data_of(tensor, name, tensor->dtype == OPN_INT32 ? OPN_INT32 : OPN_INT64, shape);
  return Indices(tensor);
}

// Gives 1 for an index that is out of range.
struct IsStray {
  Indices indices;
  int64_t limit;
  bool has_exception;
  int64_t exception;

  OPN_HD int operator()(At at) const {
    const int64_t index = indices[at.index];
    return (index < 0 || index >= limit) && !(has_exception && index == exception);
  }
};

// Refuses indices unless each is from 0 up to, but without, the limit, or is the exception.
inline void require_below(opn_device device, opn_in indices, const char* name, int64_t limit,
                          const int64_t* exception = nullptr) {
  const IsStray check{Indices(indices), limit, exception != nullptr, exception ? *exception : 0};
  const Workspace<int> any(device, 1);
  reduce<Max<int>>(device, Split(shape_of(indices, name), kAllAxes), check, Store<int>{any.data()});
  if (any.download(0) > 0) throw invalid() << name << " should be from 0 to " << limit - 1;
}

}  // namespace opn
