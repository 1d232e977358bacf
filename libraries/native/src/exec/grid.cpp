#include "exec/grid.h"

#include "core/options.h"

namespace opn::grid {

// The most that a block can have whatever registers its kernel needs.
constexpr int64_t kMaxThreads = 256;
constexpr int64_t kMaxBlocks = 4096;
// So few that small tensors go round the grid-stride loop more than once.
constexpr int64_t kMaxManualBlocks = 3;

constexpr int64_t kMinPartLength = 128;
// One thread merges all the parts of an output.
constexpr int64_t kMaxParts = 16384;

Geometry geometry_for(int64_t count) {
  const int64_t threads = least(scheduled_block(kMaxThreads), kMaxThreads);
  const int64_t limit = options().manual ? kMaxManualBlocks : kMaxBlocks;
  return {least(ceil_div(count, threads), limit), threads};
}

int64_t part_count(const Split& split) {
  const int64_t parts = ceil_div(split.reduced.count(), scheduled_block(kMinPartLength));
  return greatest(1, least(parts, kMaxParts));
}

}  // namespace opn::grid
