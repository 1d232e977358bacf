// Tiled attention with an online softmax. No pass holds more of the scores than one tile's row: the
// backward pass computes them again, and gets the probabilities from the saved log-sum-exp.
#pragma once

#include <cmath>

#include "kernels/matmul.h"
#include "kernels/model/reals.h"
#include "kernels/scalar.h"

namespace opn {

constexpr float kHidden = Range<float>::kLowest;  // the score of a key that is not seen
constexpr int64_t kMaxTileRows = 16;
constexpr int64_t kMaxTileKeys = 64;

// If they have nothing in common, its end is not after its beginning.
OPN_HD inline Span overlap(Span a, Span b) {
  return {greatest(a.begin, b.begin), least(a.end, b.end)};
}

// Several sums at once, which compilers turn into vector code.
OPN_HD inline float dot(const float* a, const float* b, int64_t count) {
  float sums[4] = {};
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    OPN_UNROLL
    for (int lane = 0; lane < 4; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < count; ++i) sums[0] += a[i] * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

OPN_HD inline void add_scaled(float* sums, float factor, const float* terms, int64_t count) {
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    float next[4];
    OPN_UNROLL
    for (int lane = 0; lane < 4; ++lane) next[lane] = sums[i + lane] + factor * terms[i + lane];
    OPN_UNROLL
    for (int lane = 0; lane < 4; ++lane) sums[i + lane] = next[lane];
  }
  for (; i < count; ++i) sums[i] += factor * terms[i];
}

OPN_HD inline void clear(float* sums, int64_t count) {
  for (int64_t i = 0; i < count; ++i) sums[i] = 0;
}

// A bool or an additive mask, or neither, broadcast to (batch, heads, queries, keys).
struct Mask {
  const bool* seen;
  Reals added;
  int64_t strides[4];

  OPN_HD float operator[](int64_t i) const {
    return seen ? (seen[i] ? 0 : kHidden) : added.present() ? added[i] : 0;
  }
};

// One query. Its row counts through the batch and the heads, as that of its first key does.
struct Query {
  int64_t row, first_key, first_of_mask;
};

struct Score {
  float value;
  float slope;  // with respect to the product of the query and the key
};

// What every pass needs, with the operands already widened. A head counts through the batch.
struct Attention {
  const float *q, *k, *v;
  Mask mask;
  int64_t heads, group;  // in one sequence; for each key head
  int64_t queries, keys, size, value_size;
  Span reach;  // of the keys that query 0 sees; it moves on by one with each query
  float scale, softcap;

  OPN_HD Query query(int64_t head, int64_t i) const {
    const int64_t* step = mask.strides;
    return {head * queries + i, head / group * keys,
            head / heads * step[0] + head % heads * step[1] + i * step[2]};
  }

  OPN_HD Span keys_seen_by(Span rows) const {
    return overlap({rows.begin + reach.begin, rows.end - 1 + reach.end}, {0, keys});
  }

  OPN_HD Span queries_seeing(Span columns) const {
    return overlap({columns.begin + 1 - reach.end, columns.end - reach.begin}, {0, queries});
  }

  OPN_HD Score score(Query from, int64_t j) const {
    const float bias = mask[from.first_of_mask + j * mask.strides[3]];
    if (bias == kHidden) return {kHidden, 0};
    const float scaled = dot(q + from.row * size, k + (from.first_key + j) * size, size) * scale;
    if (softcap == 0) return {scaled + bias, scale};
    const float capped = std::tanh(scaled / softcap);
    return {softcap * capped + bias, scale * (1 - capped * capped)};
  }
};

// Cuts each head's queries, or its keys, into the tiles that one task or thread takes.
struct Tiling {
  int64_t heads, length, rows;

  OPN_HD int64_t per_head() const { return ceil_div(length, rows); }
  int64_t count() const { return heads * per_head(); }
  OPN_HD int64_t head(int64_t tile) const { return tile / per_head(); }
  OPN_HD Span span(int64_t tile) const { return span_from(tile % per_head() * rows, rows, length); }
};

// Called with the number of a tile of queries, it takes them past their keys, a tile at a time.
struct AttentionForward {
  Attention a;
  Tiling tiling;
  int64_t tile_keys;
  float* sums;  // room for the output in float32
  Reals out, logsumexp;

  // The greatest score so far, and the sum of the exponentials of the scores less that.
  struct Running {
    float peak, total;
  };

  OPN_HD void operator()(int64_t tile) const {
    const int64_t head = tiling.head(tile);
    const Span rows = tiling.span(tile), seen = a.keys_seen_by(rows);
    Running running[kMaxTileRows];
    for (int64_t i = rows.begin; i < rows.end; ++i) {
      running[i - rows.begin] = {kHidden, 0};
      clear(sums + a.query(head, i).row * a.value_size, a.value_size);
    }
    for (int64_t first = seen.begin; first < seen.end; first += tile_keys) {
      for (int64_t i = rows.begin; i < rows.end; ++i) {
        const Span keys = overlap({first, first + tile_keys}, a.keys_seen_by({i, i + 1}));
        absorb(a.query(head, i), keys, running[i - rows.begin]);
      }
    }
    for (int64_t i = rows.begin; i < rows.end; ++i) {
      finish(a.query(head, i).row, running[i - rows.begin]);
    }
  }

  OPN_HD void absorb(Query query, Span keys, Running& running) const {
    float scores[kMaxTileKeys], peak = running.peak;
    for (int64_t j = keys.begin; j < keys.end; ++j) {
      const float score = scores[j - keys.begin] = a.score(query, j).value;
      if (score > peak || is_nan(score)) peak = score;
    }
    if (peak == kHidden) return;
    float* sum = sums + query.row * a.value_size;
    if (peak != running.peak) {
      const float rescale = std::exp(running.peak - peak);
      running = {peak, running.total * rescale};
      for (int64_t d = 0; d < a.value_size; ++d) sum[d] *= rescale;
    }
    for (int64_t j = keys.begin; j < keys.end; ++j) {
      if (scores[j - keys.begin] == kHidden) continue;
      const float power = std::exp(scores[j - keys.begin] - peak);
      running.total += power;
      add_scaled(sum, power, a.v + (query.first_key + j) * a.value_size, a.value_size);
    }
  }

  OPN_HD void finish(int64_t row, Running running) const {
    const bool blind = running.peak == kHidden;
    for (int64_t d = row * a.value_size; d < (row + 1) * a.value_size; ++d) {
      out(d, blind ? 0 : sums[d] / running.total);
    }
    if (logsumexp.present()) logsumexp(row, running.peak + std::log(running.total));
  }
};

// The mean gradient of a query's probabilities is the product of its output and dout.
struct AttentionMean {
  Reals out;
  const float* dout;
  int64_t value_size;
  float* means;

  OPN_HD void operator()(int64_t row) const {
    float total = 0;
    for (int64_t d = row * value_size; d < (row + 1) * value_size; ++d) total += out[d] * dout[d];
    means[row] = total;
  }
};

// What one query and one key give to the gradients.
struct Shares {
  float probability;
  float of_product;  // the gradient of their product
};

struct AttentionBackward : Attention {
  const float *dout, *logsumexp, *means;

  OPN_HD Shares shares(Query from, int64_t j) const {
    const Score found = score(from, j);
    if (found.value == kHidden) return {0, 0};
    const float probability = std::exp(found.value - logsumexp[from.row]);
    const float* value = v + (from.first_key + j) * value_size;
    const float of_probability = dot(dout + from.row * value_size, value, value_size);
    return {probability, probability * (of_probability - means[from.row]) * found.slope};
  }
};

// The queries' and the keys' gradients each have a pass, so that no two threads add to one sum.
struct QueryGradients {
  AttentionBackward a;
  Tiling tiling;
  int64_t tile_keys;
  float* sums;
  Gradient dq;

  OPN_HD void operator()(int64_t tile) const {
    const int64_t head = tiling.head(tile);
    const Span rows = tiling.span(tile), seen = a.keys_seen_by(rows);
    const int64_t begin = a.query(head, rows.begin).row * a.size;
    const int64_t count = (rows.end - rows.begin) * a.size;
    clear(sums + begin, count);
    for (int64_t first = seen.begin; first < seen.end; first += tile_keys) {
      for (int64_t i = rows.begin; i < rows.end; ++i) {
        add(a.query(head, i), overlap({first, first + tile_keys}, a.keys_seen_by({i, i + 1})));
      }
    }
    for (int64_t d = begin; d < begin + count; ++d) dq(d, sums[d]);
  }

  OPN_HD void add(Query query, Span keys) const {
    for (int64_t j = keys.begin; j < keys.end; ++j) {
      const float share = a.shares(query, j).of_product;
      const float* key = a.k + (query.first_key + j) * a.size;
      if (share != 0) add_scaled(sums + query.row * a.size, share, key, a.size);
    }
  }
};

// Called with the number of a tile of keys, it takes them past the queries of all their heads.
struct KeyGradients {
  AttentionBackward a;
  Tiling tiling;
  float *key_sums, *value_sums;
  Gradient dk, dv;

  OPN_HD void operator()(int64_t tile) const {
    const int64_t key_head = tiling.head(tile);
    const Span keys = tiling.span(tile), rows = a.queries_seeing(keys);
    const int64_t begin = key_head * a.keys + keys.begin, end = key_head * a.keys + keys.end;
    clear(key_sums + begin * a.size, (end - begin) * a.size);
    clear(value_sums + begin * a.value_size, (end - begin) * a.value_size);
    for (int64_t head = key_head * a.group; head < (key_head + 1) * a.group; ++head) {
      for (int64_t i = rows.begin; i < rows.end; ++i) {
        add(a.query(head, i), overlap(keys, a.keys_seen_by({i, i + 1})));
      }
    }
    for (int64_t d = begin * a.size; d < end * a.size; ++d) dk(d, key_sums[d]);
    for (int64_t d = begin * a.value_size; d < end * a.value_size; ++d) dv(d, value_sums[d]);
  }

  OPN_HD void add(Query query, Span keys) const {
    const float* dout = a.dout + query.row * a.value_size;
    for (int64_t j = keys.begin; j < keys.end; ++j) {
      const Shares shares = a.shares(query, j);
      if (shares.probability == 0) continue;
      const int64_t key = query.first_key + j;
      add_scaled(key_sums + key * a.size, shares.of_product, a.q + query.row * a.size, a.size);
      add_scaled(value_sums + key * a.value_size, shares.probability, dout, a.value_size);
    }
  }
};

}  // namespace opn
