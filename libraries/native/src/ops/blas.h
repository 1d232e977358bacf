// Matrix products by OpenBLAS. Each returns false, having done nothing, if cblas cannot take it.
#pragma once

#include "kernels/matmul.h"

namespace opn::blas {

bool multiply(const Product<float>& product);
bool multiply(const Product<double>& product);

}  // namespace opn::blas
