// Kernels on truth values.
#pragma once

#include "exec/walk.h"
#include "kernels/untyped.h"

namespace opn {

// Bit 2a + b of the table is the result.
struct Connective {
  static constexpr int kAnd = 0b1000, kOr = 0b1110, kXor = 0b0110, kNor = 0b0001;

  Truths a, b;
  int table;

  OPN_HD bool operator()(At at) const { return (table >> (2 * a[at.a] + b[at.b]) & 1) != 0; }
};

// `all` and `any` both look for one element of some truth, which settles the result.
struct Settles {
  Truths x;
  bool truth;

  OPN_HD uint8_t operator()(At at) const { return x[at.index] == truth; }
};

struct StoreSettled {
  bool* data;
  bool truth;

  OPN_HD void operator()(int64_t i, uint8_t settled) const { data[i] = (settled != 0) == truth; }
};

}  // namespace opn
