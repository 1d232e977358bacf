// The two-pass reduction: fold the input into partial results, then merge those of each output.
//
// A Fold has a State, an identity() and a merge(x, y). Lanes and threads take elements in turns, so
// merge must not depend on the order of its arguments.
#pragma once

#include "exec/device.h"
#include "exec/grid.h"
#include "exec/workspace.h"

namespace opn {

// Pairwise, so that a sum's rounding error grows with the logarithm of the count. Uses the states
// as scratch space.
template <class Fold, class State>
OPN_HD State merge_pairwise(State* states, int64_t count, int64_t stride) {
  for (int64_t gap = 1; gap < count; gap *= 2) {
    for (int64_t i = 0; i + gap < count; i += 2 * gap) {
      states[i * stride] = Fold::merge(states[i * stride], states[(i + gap) * stride]);
    }
  }
  return states[0];
}

// Fills partials[part * outputs + output].
template <class Fold, class Source>
struct FirstPass {
  using State = typename Fold::State;

  Split split;
  Source source;
  State* partials;
  int64_t parts;

  // The parts interleave, so that threads running together read from the same region.
  OPN_HD void operator()(int64_t slot) const {
    const At origin = split.kept.locate(slot % split.kept.count());
    State state = Fold::identity();
    for (int64_t i = slot / split.kept.count(); i < split.reduced.count(); i += parts) {
      state = Fold::merge(state, source(origin + split.reduced.locate(i)));
    }
    partials[slot] = state;
  }

  void on_grid() const { grid::launch(parts * split.kept.count(), *this); }

  void on_cpu() const {
    const int64_t slots = parts * split.kept.count();
    for (int64_t slot = 0; slot < slots; ++slot) partials[slot] = Fold::identity();
    cpu::for_rows(
        split, [this](cpu::Row row, int64_t slot) { fold_along(row, source, partials[slot]); },
        [this](cpu::Row row, int64_t slot) { fold_across(row, source, partials + slot); });
  }

  static void fold_along(cpu::Row row, Source source, State& state) {
    State lanes[cpu::kLanes];
    for (State& lane : lanes) lane = Fold::identity();
    int64_t i = 0;
    for (; i + cpu::kLanes <= row.length; i += cpu::kLanes) {
      for (int lane = 0; lane < cpu::kLanes; ++lane) {
        lanes[lane] = Fold::merge(lanes[lane], source(row[i + lane]));
      }
    }
    for (; i < row.length; ++i) lanes[0] = Fold::merge(lanes[0], source(row[i]));
    state = Fold::merge(state, merge_pairwise<Fold>(lanes, cpu::kLanes, 1));
  }

  static void fold_across(cpu::Row row, Source source, State* states) {
    for (int64_t i = 0; i < row.length; ++i) states[i] = Fold::merge(states[i], source(row[i]));
  }
};

template <class Fold, class Sink>
struct SecondPass {
  typename Fold::State* partials;
  int64_t parts;
  int64_t outputs;
  Sink sink;

  OPN_HD void operator()(int64_t output) const {
    sink(output, merge_pairwise<Fold>(partials + output, parts, outputs));
  }

  void on_grid() const { grid::launch(outputs, *this); }

  void on_cpu() const {
    cpu::for_blocks(outputs, cpu::block_length(outputs), [this](int64_t begin, int64_t end) {
      for (int64_t output = begin; output < end; ++output) (*this)(output);
    });
  }
};

// Calls sink(output, the fold of source(at) over that output's points) for every output.
template <class Fold, class Source, class Sink>
void reduce(opn_device device, const Split& split, const Source& source, const Sink& sink) {
  const int64_t outputs = split.kept.count();
  const int64_t parts = uses_grid(device) ? grid::part_count(split) : cpu::part_count(split);
  const Workspace<typename Fold::State> partials(device, parts * outputs);
  run(device, FirstPass<Fold, Source>{split, source, partials.data(), parts});
  run(device, SecondPass<Fold, Sink>{partials.data(), parts, outputs, sink});
}

}  // namespace opn
