// The process-wide options, which shape how work is divided but never what is computed.
#pragma once

#include <cstdint>

namespace opn {

struct Options {
  bool manual = false;
  int64_t block = 256;
  int threads = 0;  // 0 leaves the number to OpenMP
};

const Options& options();

// The block length in force, given the automatic schedule's choice.
int64_t scheduled_block(int64_t automatic);

}  // namespace opn
