// A stable merge sort in which each element finds its own place, so that threads never meet.
#pragma once

#include "kernels/access.h"
#include "kernels/scalar.h"

namespace opn {

struct Entry {
  uint64_t key;
  int64_t place;  // in its line, before sorting
};

// An unsigned number in the value's order. The zeros are equal, and NaNs are equal and highest.
template <class T>
OPN_HD uint64_t key_of(T value) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(static_cast<int64_t>(value)) ^ kSign;
  } else {
    const uint64_t bits = bit_cast<uint64_t>(static_cast<double>(value));
    return is_nan(value) ? UINT64_MAX : value < 0 ? ~bits : bits | kSign;
  }
}

// Lays out x, seen as (outer, length, inner), as (outer, inner, length).
template <class T>
struct MakeEntries {
  Load<T> x;
  int64_t length, inner;
  bool descending;
  Entry* entries;

  OPN_HD void operator()(int64_t i) const {
    const int64_t line = i / length, place = i % length;
    const uint64_t key = key_of(x[(line / inner * length + place) * inner + line % inner]);
    entries[i] = {descending ? ~key : key, place};
  }
};

// How many of some sorted entries have a lower key or, with `or_equal`, no higher one.
OPN_HD inline int64_t count_below(const Entry* entries, int64_t count, uint64_t key,
                                  bool or_equal) {
  int64_t low = 0, high = count;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (entries[middle].key < key || (or_equal && entries[middle].key == key)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Merges each line's sorted runs of `width` entries in pairs.
struct MergeRuns {
  const Entry* from;
  Entry* to;
  int64_t length, width;

  OPN_HD void operator()(int64_t i) const {
    const int64_t place = i % length, line = i - place, run = place / width;
    const int64_t other = least((run ^ 1) * width, length);
    const int64_t passed =
        count_below(from + line + other, least(width, length - other), from[i].key, run % 2 == 1);
    to[line + run / 2 * 2 * width + place % width + passed] = from[i];
  }
};

}  // namespace opn
