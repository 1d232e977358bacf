// The elementwise loop: sink(at.index, source(at)) at every point of a walk.
#pragma once

#include "exec/device.h"
#include "exec/grid.h"

namespace opn {

template <class Source, class Sink>
struct MapJob {
  Walk walk;
  Source source;
  Sink sink;

  OPN_HD void operator()(int64_t i) const { sink(i, source(walk.locate(i))); }

  void on_grid() const { grid::launch(walk.count(), *this); }

  void on_cpu() const {
    cpu::for_rows(walk, [this](cpu::Row row) { map_row(row, source, sink); });
  }

  // Taking copies, and reading all lanes before writing any, spares the compiler from proving
  // that the output overlaps nothing.
  static void map_row(cpu::Row row, Source source, Sink sink) {
    int64_t i = 0;
    for (; i + cpu::kLanes <= row.length; i += cpu::kLanes) {
      decltype(source(At{})) values[cpu::kLanes];
      for (int lane = 0; lane < cpu::kLanes; ++lane) values[lane] = source(row[i + lane]);
      for (int lane = 0; lane < cpu::kLanes; ++lane) sink(row[i + lane].index, values[lane]);
    }
    for (; i < row.length; ++i) sink(row[i].index, source(row[i]));
  }
};

template <class Source, class Sink>
void map(opn_device device, const Walk& walk, const Source& source, const Sink& sink) {
  run(device, MapJob<Source, Sink>{walk, source, sink});
}

}  // namespace opn
