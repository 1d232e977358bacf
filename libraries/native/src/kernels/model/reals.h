// The tensors of the language-model kernels. As in untyped.h, the dtype is looked at on each
// access, so that a kernel is compiled once for all three.
#pragma once

#include "core/bfloat16.h"
#include "core/tensor.h"
#include "exec/walk.h"

namespace opn {

// float16, bfloat16 or float32, read and written as float32. It is a source and a sink.
class Reals {
 public:
  Reals() = default;  // an absent tensor

  // A tensor that must have this dtype and shape.
  Reals(opn_in tensor, const char* name, opn_dtype dtype, const Dims& shape)
      : dtype_(dtype), present_(true) {
    if (dtype != OPN_FLOAT16 && dtype != OPN_BFLOAT16 && dtype != OPN_FLOAT32) refuse(dtype);
    data_ = data_of(tensor, name, dtype, shape);
  }

  static Reals optional(opn_in tensor, const char* name, opn_dtype dtype, const Dims& shape) {
    return tensor ? Reals(tensor, name, dtype, shape) : Reals();
  }

  OPN_HD bool present() const { return present_; }

  OPN_HD float operator[](int64_t i) const {
    switch (dtype_) {
      case OPN_FLOAT16: return static_cast<float>(static_cast<const Half*>(data_)[i]);
      case OPN_BFLOAT16: return static_cast<float>(static_cast<const BFloat16*>(data_)[i]);
      default: return static_cast<const float*>(data_)[i];
    }
  }

  OPN_HD float operator()(At at) const { return (*this)[at.index]; }

  OPN_HD void operator()(int64_t i, float value) const {
    switch (dtype_) {
      case OPN_FLOAT16: static_cast<Half*>(data_)[i] = Half(value); break;
      case OPN_BFLOAT16: static_cast<BFloat16*>(data_)[i] = BFloat16(value); break;
      default: static_cast<float*>(data_)[i] = value;
    }
  }

 private:
  void* data_ = nullptr;
  opn_dtype dtype_ = OPN_FLOAT32;
  bool present_ = false;
};

// A sink that overwrites a gradient or adds to it, and does nothing if it is not wanted.
class Gradient {
 public:
  Gradient(opn_gradient given, const char* name, opn_dtype dtype, const Dims& shape)
      : buffer_(Reals::optional(given.tensor, name, dtype, shape)), add_(given.add != 0) {}

  OPN_HD bool wanted() const { return buffer_.present(); }

  OPN_HD void operator()(int64_t i, float value) const {
    if (wanted()) buffer_(i, add_ ? buffer_[i] + value : value);
  }

 private:
  Reals buffer_;
  bool add_;
};

}  // namespace opn
