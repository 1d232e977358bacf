#include "ops/blas.h"

#include <cblas.h>

namespace opn::blas {

// cblas takes int extents, and refuses a leading dimension of zero.
static bool fits(int64_t extent) { return extent > 0 && extent <= INT32_MAX; }

template <class T, class Gemm>
static bool multiply_with(Gemm gemm, const Product<T>& p) {
  if (!fits(p.m) || !fits(p.n) || !fits(p.k)) return false;
  const int m = static_cast<int>(p.m);
  const int n = static_cast<int>(p.n);
  const int k = static_cast<int>(p.k);
  for (int64_t i = 0; i < p.batch; ++i) {
    gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, T{1}, p.a + i * m * k, k,
         p.b + i * k * n, n, T{0}, p.c + i * m * n, n);
  }
  return true;
}

bool multiply(const Product<float>& product) { return multiply_with(cblas_sgemm, product); }

bool multiply(const Product<double>& product) { return multiply_with(cblas_dgemm, product); }

}  // namespace opn::blas
