// Viterbi decoding, with a thread for each sequence.
#pragma once

#include "kernels/access.h"
#include "kernels/untyped.h"

namespace opn {

// A sequence's rows are [begin, end), and its padding goes on to padded_end.
struct PaddedSpan {
  int64_t begin, end, padded_end;
};

template <class T>
struct Viterbi {
  Load<T> emission, transition;
  int64_t tags;
  const PaddedSpan* spans;
  Wide<T>* scores;  // of the best path to each row and tag
  bool labelled;
  Indices labels;
  int64_t* out;

  OPN_HD void operator()(int64_t sequence) const {
    const PaddedSpan span = spans[sequence];
    for (int64_t row = span.begin; row < span.end; ++row) {
      for (int64_t tag = 0; tag < tags; ++tag) {
        Wide<T> arrival = transition[tag];
        if (row > span.begin) arrival = leaving(row - 1, best(row - 1, tag), tag);
        scores[row * tags + tag] = arrival + emission[row * tags + tag];
      }
    }
    // Finding each origin again costs less than a table of them all.
    int64_t tag = kEnd;
    for (int64_t row = span.end - 1; row >= span.begin; --row) {
      tag = best(row, tag);
      out[row] = labelled ? int64_t{labels[row] == tag} : tag;
    }
    for (int64_t row = span.end; row < span.padded_end; ++row) out[row] = 0;
  }

  static constexpr int64_t kEnd = -1;

  OPN_HD Wide<T> leaving(int64_t row, int64_t from, int64_t to) const {
    const int64_t step = to == kEnd ? tags + from : (from + 2) * tags + to;
    return scores[row * tags + from] + transition[step];
  }

  // The lowest of the tags at this row that lead best to `to`.
  OPN_HD int64_t best(int64_t row, int64_t to) const {
    int64_t found = 0;
    for (int64_t from = 1; from < tags; ++from) {
      if (leaving(row, from, to) > leaving(row, found, to)) found = from;
    }
    return found;
  }
};

}  // namespace opn
