// batch_matmul in three steps: pack the operands, multiply, then add the bias and round.
// Packing leaves one product kernel to serve every transposition, and converts each float16 once.
#include "kernels/matmul.h"

#include "core/options.h"
#include "core/tensor.h"
#include "exec/map.h"
#include "exec/workspace.h"
#include "ops/blas.h"

namespace opn {

// A float32 tile of each of the three matrices fits in a level 1 or 2 cache.
constexpr int64_t kTile = 64;

template <class T>
struct ProductJob {
  Product<T> product;

  void on_grid() const {
    const TiledProduct<T> tiled{product, kPatchRows, kPatchColumns, scheduled_block(kTile)};
    grid::launch(tiled.tile_count(), tiled);
  }

  void on_cpu() const {
#ifdef OPN_OPENBLAS
    if constexpr (std::is_floating_point_v<T>) {
      if (blas::multiply(product)) return;
    }
#endif
    const int64_t side = scheduled_block(kTile);
    const TiledProduct<T> tiled{product, side, side, side};
    cpu::for_blocks(tiled.tile_count(), 1, [&](int64_t tile, int64_t) { tiled(tile); });
  }
};

// A stack of matrices, as it is stored and as the product sees it.
struct Operand {
  Operand(opn_in tensor, const char* name, bool transposed)
      : stored(shape_of(tensor, name)), shape(stored), strides(dense_strides(stored)) {
    if (stored.rank < 2) throw invalid() << name << " has shape " << stored << ", needs two axes";
    if (transposed) {
      swap_last_two(shape);
      swap_last_two(strides);
    }
  }

  static void swap_last_two(Dims& dims) {
    const int64_t last = dims[dims.rank - 1];
    dims[dims.rank - 1] = dims[dims.rank - 2];
    dims[dims.rank - 2] = last;
  }

  int64_t rows() const { return shape[shape.rank - 2]; }
  int64_t columns() const { return shape[shape.rank - 1]; }
  Dims batch() const { return reduced_shape(shape, kAllAxes << (shape.rank - 2), false); }

  template <class T>
  void pack(opn_device device, const T* data, Wide<T>* packed) const {
    map(device, Walk(shape, strides), Gather<T>{{data}}, Store<Wide<T>>{packed});
  }

  Dims stored, shape, strides;
};

static Dims product_shape(const Operand& a, const Operand& b) {
  if (!(a.batch() == b.batch()) || a.columns() != b.rows()) {
    throw invalid() << "cannot multiply " << a.shape << " by " << b.shape;
  }
  Dims shape = a.batch();
  shape.push(a.rows());
  shape.push(b.columns());
  return shape;
}

}  // namespace opn

using namespace opn;

opn_status opn_batch_matmul(opn_ctx ctx, opn_in a, opn_in b, opn_in bias, int32_t transpose_a,
                            int32_t transpose_b, opn_out out) {
  return call(ctx, [&](opn_device device) {
    const Operand left(a, "a", transpose_a != 0);
    const Operand right(b, "b", transpose_b != 0);
    const Dims shape = product_shape(left, right);
    dispatch(Types<int32_t, int64_t, Half, float, double>{}, a->dtype, [&](auto zero) {
      using T = decltype(zero);
      using W = Wide<T>;
      const T* a_data = data_of<T>(a, "a", left.stored);
      const T* b_data = data_of<T>(b, "b", right.stored);
      const T* bias_data = bias ? data_of<T>(bias, "bias", Dims{1, {right.columns()}}) : nullptr;
      const Store<T> sink{data_of<T>(out, "out", shape)};

      const Workspace<W> packed_a(device, element_count(left.shape));
      const Workspace<W> packed_b(device, element_count(right.shape));
      const Workspace<W> sums(device, element_count(shape));
      left.pack(device, a_data, packed_a.data());
      right.pack(device, b_data, packed_b.data());
      run(device, ProductJob<W>{{packed_a.data(), packed_b.data(), sums.data(),
                                 element_count(left.batch()), left.rows(), right.columns(),
                                 left.columns()}});
      if (bias) {
        const Walk by_column(shape, coordinate_strides(shape.rank - 1, shape.rank));
        map(device, by_column, AddBias<T>{{sums.data()}, {bias_data}}, sink);
      } else {
        map(device, Walk(shape), Load<W>{sums.data()}, sink);
      }
    });
  });
}
