// Kernels that choose elements by their values.
#pragma once

#include "kernels/sort.h"
#include "kernels/untyped.h"

namespace opn {

struct MarkTrue {
  Truths x;
  int64_t* marks;

  OPN_HD void operator()(int64_t i) const { marks[i] = x[i]; }
};

struct WriteCoordinates {
  Truths x;
  const int64_t* numbers;
  int rank;
  int64_t shape[OPN_MAX_RANK];
  int64_t* out;

  OPN_HD void operator()(int64_t i) const {
    if (!x[i]) return;
    int64_t* coordinates = out + numbers[i] * rank;
    for (int axis = rank - 1; axis >= 0; --axis) {
      coordinates[axis] = i % shape[axis];
      i /= shape[axis];
    }
  }
};

// For each element of a result (outer, k, inner): its place in its line, and its offset in x.
struct ReadBest {
  const Entry* sorted;
  int64_t length, k, inner;
  Indices places;
  int64_t* offsets;

  OPN_HD void operator()(int64_t i) const {
    const int64_t outer = i / inner / k, lane = i % inner;
    const int64_t place = sorted[(outer * inner + lane) * length + i / inner % k].place;
    places.store(i, place);
    offsets[i] = (outer * length + place) * inner + lane;
  }
};

// The elements that equal some element.
struct Group {
  int64_t first, size;
};

struct FindGroups {
  const Entry* sorted;
  int64_t count;
  Group* groups;
  int64_t* marks;  // 1 at each value's first appearance

  OPN_HD void operator()(int64_t i) const {
    const Entry entry = sorted[i];
    const int64_t start = count_below(sorted, count, entry.key, false);
    const int64_t end = count_below(sorted, count, entry.key, true);
    groups[entry.place] = {sorted[start].place, end - start};
    marks[entry.place] = start == i;
  }
};

struct WriteGroups {
  const Group* groups;
  const int64_t* numbers;
  Indices inverse, counts;
  int64_t* firsts;

  OPN_HD void operator()(int64_t i) const {
    const Group group = groups[i];
    const int64_t number = numbers[group.first];
    inverse.store(i, number);
    if (group.first != i) return;
    counts.store(number, group.size);
    firsts[number] = i;
  }
};

}  // namespace opn
