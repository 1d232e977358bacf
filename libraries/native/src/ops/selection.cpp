// nonzero, top_k and unique_with_counts, on a prefix sum and a sort.
#include "kernels/selection.h"

#include <utility>

#include "core/options.h"
#include "exec/each.h"
#include "exec/transfer.h"
#include "kernels/scan.h"
#include "ops/rows.h"

using namespace opn;

constexpr int64_t kScanChunk = 32;

// Replaces each value by the sum of those before it, and returns the sum of all.
static int64_t scan(opn_device device, int64_t* values, int64_t count) {
  if (count == 0) return 0;
  const int64_t chunk = greatest(scheduled_block(kScanChunk), 2);
  const int64_t parts = ceil_div(count, chunk);
  const Workspace<int64_t> totals(device, parts);
  for_each(device, parts, ScanChunks{values, count, chunk, totals.data()});
  if (parts == 1) return totals.download(0);
  const int64_t total = scan(device, totals.data(), parts);
  for_each(device, count, AddChunkStarts{values, chunk, totals.data()});
  return total;
}

// Sorts each line, in a space of two entries for each element. Returns the half that has them.
static const Entry* sort(opn_device device, opn_in x, Lines lines, bool descending, Entry* space) {
  const int64_t count = lines.outer * lines.length * lines.inner;
  Entry *from = space, *to = space + count;
  dispatch(Numbers{}, x->dtype, [&](auto zero) {
    using T = decltype(zero);
    const Load<T> source{static_cast<const T*>(x->data)};
    for_each(device, count, MakeEntries<T>{source, lines.length, lines.inner, descending, from});
  });
  for (int64_t width = 1; width < lines.length; width *= 2) {
    for_each(device, count, MergeRuns{from, to, lines.length, width});
    std::swap(from, to);
  }
  return from;
}

opn_status opn_nonzero(opn_ctx ctx, opn_in x, opn_result* out) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = with_leading_ones(shape_of(x, "x"), 1);
    const int64_t count = element_count(shape);
    const Workspace<int64_t> numbers(device, count);
    for_each(device, count, MarkTrue{Truths(x), numbers.data()});
    const Dims out_shape{2, {scan(device, numbers.data(), count), shape.rank}};
    auto* result = static_cast<int64_t*>(allocate(device, out, "out", OPN_INT64, out_shape).data);
    WriteCoordinates write{Truths(x), numbers.data(), shape.rank, {}, result};
    for (int axis = 0; axis < shape.rank; ++axis) write.shape[axis] = shape[axis];
    for_each(device, count, write);
  });
}

static Dims best_shape(Dims shape, int axis, int64_t k) {
  if (k < 0 || k > shape[axis]) {
    throw invalid() << "k is " << k << ", should be from 0 to " << shape[axis];
  }
  shape[axis] = k;
  return shape;
}

static void top_k(opn_device device, opn_in x, const Dims& shape, int64_t k, int axis, bool largest,
                  opn_out values, opn_out indices) {
  const Dims out_shape = best_shape(shape, axis, k);
  void* result = data_of(values, "values", x->dtype, out_shape);
  const Indices places = Indices::output(indices, "indices", out_shape, shape[axis] - 1);
  const int64_t count = element_count(shape), chosen = element_count(out_shape);
  const Lines lines = lines_of(shape, axis, axis + 1);
  const Workspace<Entry> space(device, 2 * count);
  const Workspace<int64_t> offsets(device, chosen);
  const Entry* sorted = sort(device, x, lines, largest, space.data());
  for_each(device, chosen, ReadBest{sorted, lines.length, k, lines.inner, places, offsets.data()});
  copy_rows(device, x, {1, count, 1}, offsets.data(), chosen, result);
}

opn_status opn_top_k(opn_ctx ctx, opn_in x, int64_t k, const int64_t* axis, int32_t largest,
                     opn_out values, opn_out indices) {
  return call(ctx, [&](opn_device device) {
    const Dims given = shape_of(x, "x");
    const Dims shape = axis ? given : Dims{1, {element_count(given)}};
    top_k(device, x, shape, k, axis ? read_axis(*axis, shape.rank) : 0, largest != 0, values,
          indices);
  });
}

opn_status opn_top_k_dynamic(opn_ctx ctx, opn_in x, opn_in k, int64_t axis, int32_t largest,
                             opn_result* values, opn_result* indices) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    const int along = read_axis(axis, shape.rank);
    const Dims out_shape = best_shape(shape, along, read_integer(device, k, "k"));
    const opn_tensor best = allocate(device, values, "values", x->dtype, out_shape);
    const opn_tensor places = allocate(device, indices, "indices", OPN_INT64, out_shape);
    top_k(device, x, shape, out_shape[along], along, largest != 0, &best, &places);
  });
}

opn_status opn_unique_with_counts(opn_ctx ctx, opn_in x, opn_result* values, opn_out inverse,
                                  opn_result* counts) {
  return call(ctx, [&](opn_device device) {
    const Dims shape = shape_of(x, "x");
    if (shape.rank != 1) throw invalid() << "x has shape " << shape << ", should be a vector";
    const int64_t count = shape[0];
    const Indices numbered = Indices::output(inverse, "inverse", shape, count);
    const Lines line{1, count, 1};
    const Workspace<Entry> space(device, 2 * count);
    const Workspace<Group> groups(device, count);
    const Workspace<int64_t> numbers(device, count);
    const Entry* sorted = sort(device, x, line, false, space.data());
    for_each(device, count, FindGroups{sorted, count, groups.data(), numbers.data()});

    const Dims distinct{1, {scan(device, numbers.data(), count)}};
    void* result = allocate(device, values, "values", x->dtype, distinct).data;
    const opn_tensor sizes = allocate(device, counts, "counts", inverse->dtype, distinct);
    const Workspace<int64_t> firsts(device, distinct[0]);
    for_each(device, count,
             WriteGroups{groups.data(), numbers.data(), numbered, Indices(&sizes), firsts.data()});
    copy_rows(device, x, line, firsts.data(), distinct[0], result);
  });
}
