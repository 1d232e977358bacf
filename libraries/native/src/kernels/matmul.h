// The tiled matrix product, on operands already widened and laid out untransposed.
#pragma once

#include "kernels/access.h"
#include "kernels/scalar.h"

namespace opn {

// A patch of the result stays in registers while its products are summed.
constexpr int kPatchRows = 4;
constexpr int kPatchColumns = 8;

// c (batch, m, n) = a (batch, m, k) @ b (batch, k, n)
template <class T>
struct Product {
  const T* a;
  const T* b;
  T* c;
  int64_t batch, m, n, k;
};

struct Span {
  int64_t begin, end;
};

// Up to `length` from `begin`, stopping at `limit`.
OPN_HD inline Span span_from(int64_t begin, int64_t length, int64_t limit) {
  return {begin, least(begin + length, limit)};
}

// Called with a tile's number, it computes that tile of c. Rows count through the whole batch.
template <class T>
struct TiledProduct {
  Product<T> p;
  int64_t tile_rows, tile_columns, tile_depth;

  OPN_HD int64_t tiles_down() const { return ceil_div(p.m, tile_rows); }
  OPN_HD int64_t tiles_across() const { return ceil_div(p.n, tile_columns); }
  int64_t tile_count() const { return p.batch * tiles_down() * tiles_across(); }

  OPN_HD void operator()(int64_t tile) const {
    const int64_t band = tile / tiles_across();
    const int64_t matrix = band / tiles_down();
    const int64_t first_row = matrix * p.m + band % tiles_down() * tile_rows;
    const Span rows = span_from(first_row, tile_rows, (matrix + 1) * p.m);
    const Span columns = span_from(tile % tiles_across() * tile_columns, tile_columns, p.n);
    for (int64_t i = rows.begin; i < rows.end; ++i) {
      for (int64_t j = columns.begin; j < columns.end; ++j) p.c[i * p.n + j] = 0;
    }
    const T* b = p.b + matrix * p.k * p.n;
    for (int64_t first = 0; first < p.k; first += tile_depth) {
      add_block(b, rows, columns, span_from(first, tile_depth, p.k));
    }
  }

  OPN_HD void add_block(const T* b, Span rows, Span columns, Span depth) const {
    int64_t i = rows.begin;
    for (; i + kPatchRows <= rows.end; i += kPatchRows) {
      add_band<kPatchRows>(b, i, columns, depth);
    }
    for (; i < rows.end; ++i) add_band<1>(b, i, columns, depth);
  }

  template <int kRows>
  OPN_HD void add_band(const T* b, int64_t row, Span columns, Span depth) const {
    int64_t j = columns.begin;
    for (; j + kPatchColumns <= columns.end; j += kPatchColumns) {
      add_patch<kRows, kPatchColumns>(b, row, j, depth);
    }
    for (; j < columns.end; ++j) add_patch<kRows, 1>(b, row, j, depth);
  }

  template <int kRows, int kColumns>
  OPN_HD void add_patch(const T* b, int64_t row, int64_t column, Span depth) const {
    Wrapping<T> sums[kRows][kColumns] = {};
    for (int64_t d = depth.begin; d < depth.end; ++d) {
      OPN_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const Wrapping<T> factor = wrapping(p.a[(row + i) * p.k + d]);
        OPN_UNROLL
        for (int j = 0; j < kColumns; ++j) sums[i][j] += factor * wrapping(b[d * p.n + column + j]);
      }
    }
    for (int i = 0; i < kRows; ++i) {
      for (int j = 0; j < kColumns; ++j) {
        T& total = p.c[(row + i) * p.n + column + j];
        total = static_cast<T>(wrapping(total) + sums[i][j]);
      }
    }
  }
};

// a is the column.
template <class T>
struct AddBias {
  Load<Wide<T>> product;
  Load<T> bias;

  OPN_HD Wide<T> operator()(At at) const {
    return static_cast<Wide<T>>(wrapping(product(at)) + wrapping(bias[at.a]));
  }
};

}  // namespace opn
