// The passes of a prefix sum, which numbers the elements that an operator keeps.
#pragma once

#include "core/portable.h"

namespace opn {

// Replaces each chunk's values by the sums of those before them, and notes the chunk's total.
struct ScanChunks {
  int64_t* values;
  int64_t count, chunk;
  int64_t* totals;

  OPN_HD void operator()(int64_t part) const {
    int64_t total = 0;
    for (int64_t i = part * chunk; i < least((part + 1) * chunk, count); ++i) {
      const int64_t value = values[i];
      values[i] = total;
      total += value;
    }
    totals[part] = total;
  }
};

struct AddChunkStarts {
  int64_t* values;
  int64_t chunk;
  const int64_t* starts;

  OPN_HD void operator()(int64_t i) const { values[i] += starts[i / chunk]; }
};

}  // namespace opn
