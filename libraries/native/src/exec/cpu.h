// The CPU's loop drivers. They cut work into blocks and rows, and leave the rows to templates.
#pragma once

#include "core/function_ref.h"
#include "exec/walk.h"

namespace opn::cpu {

// Row loops take this many elements a step, which compilers turn into vector code.
constexpr int kLanes = 8;

// Points that are neighbours in memory: index goes up by one, and a and b by a fixed step.
struct Row {
  At first;
  At step;
  int64_t length;

  At operator[](int64_t i) const {
    return {first.index + i, first.a + i * step.a, first.b + i * step.b};
  }
};

int64_t block_length(int64_t count);

// Calls body(begin, end) on each block of [0, count), in parallel. The body must not throw.
void for_blocks(int64_t count, int64_t block, FunctionRef<int64_t, int64_t> body);

// Covers a walk over all the axes of its space, in parallel.
void for_rows(const Walk& walk, FunctionRef<Row> body);

// How many partial results each output of a reduction gets.
int64_t part_count(const Split& split);

// Covers a reduction's input, in parallel. Each row comes with a slot, part * outputs + output.
// All of a row `along` the reduced axes belongs to that slot; element i of a row `across` them
// belongs to slot + i.
void for_rows(const Split& split, FunctionRef<Row, int64_t> along,
              FunctionRef<Row, int64_t> across);

}  // namespace opn::cpu
