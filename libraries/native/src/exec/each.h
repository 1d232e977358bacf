// Running a kernel once for each of some independent items, such as lines or sequences.
#pragma once

#include "exec/device.h"
#include "exec/grid.h"

namespace opn {

template <class Kernel>
struct EachJob {
  int64_t count;
  Kernel kernel;

  void on_grid() const { grid::launch(count, kernel); }

  void on_cpu() const {
    cpu::for_blocks(count, cpu::block_length(count), [this](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) kernel(i);
    });
  }
};

template <class Kernel>
void for_each(opn_device device, int64_t count, const Kernel& kernel) {
  run(device, EachJob<Kernel>{count, kernel});
}

}  // namespace opn
