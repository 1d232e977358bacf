// The step that ends every operator which chooses elements: copying rows by a list of them.
#pragma once

#include "core/tensor.h"

namespace opn {

// A tensor seen as (outer, length, inner), around some of its axes.
struct Lines {
  int64_t outer, length, inner;
};

// The axes from first up to, but without, end make the length.
Lines lines_of(const Dims& shape, int first, int end);

// out[o, r, i] = x[o, rows[r], i], for count rows that are on the device and in range. A negative
// row r is row ~r of `other`, which needs outer == 1.
void copy_rows(opn_device device, opn_in x, Lines lines, const int64_t* rows, int64_t count,
               void* out, const void* other = nullptr);

}  // namespace opn
