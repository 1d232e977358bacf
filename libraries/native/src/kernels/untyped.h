// Tensors whose dtype is looked at on each access. Every thread takes the same branch, and a
// kernel that uses them is compiled once instead of once for each combination of dtypes.
#pragma once

#include "core/portable.h"
#include "core/tensor.h"

namespace opn {

// Any dtype, read as a truth value.
class Truths {
 public:
  explicit Truths(opn_in tensor) : data_(tensor->data), dtype_(tensor->dtype) { size_of(dtype_); }

  // A float's sign bit is left out, so that -0 is false.
  OPN_HD bool operator[](int64_t i) const {
    switch (dtype_) {
      case OPN_INT16: return bits<uint16_t>(i) != 0;
      case OPN_INT32: return bits<uint32_t>(i) != 0;
      case OPN_INT64: return bits<uint64_t>(i) != 0;
      case OPN_FLOAT16: return (bits<uint16_t>(i) & 0x7fff) != 0;
      case OPN_FLOAT32: return bits<uint32_t>(i) << 1 != 0;
      case OPN_FLOAT64: return bits<uint64_t>(i) << 1 != 0;
      default: return bits<uint8_t>(i) != 0;
    }
  }

 private:
  template <class Bits>
  OPN_HD Bits bits(int64_t i) const {
    return static_cast<const Bits*>(data_)[i];
  }

  const void* data_;
  opn_dtype dtype_;
};

// int32 or int64.
class Indices {
 public:
  explicit Indices(opn_in tensor) : data_(tensor->data), wide_(tensor->dtype == OPN_INT64) {
    if (!wide_ && tensor->dtype != OPN_INT32) refuse(tensor->dtype);
  }

  // An output that must have this shape, and room for numbers up to `largest`.
  static Indices output(opn_out out, const char* name, const Dims& shape, int64_t largest) {
    shape_of(out, name);
    data_of(out, name, out->dtype, shape);
    if (out->dtype == OPN_INT32 && largest > INT32_MAX) {
      throw invalid() << name << " is int32, which cannot hold " << largest;
    }
    return Indices(out);
  }

  OPN_HD int64_t operator[](int64_t i) const {
    return wide_ ? static_cast<int64_t*>(data_)[i] : static_cast<int32_t*>(data_)[i];
  }

  OPN_HD void store(int64_t i, int64_t value) const {
    if (wide_) {
      static_cast<int64_t*>(data_)[i] = value;
    } else {
      static_cast<int32_t*>(data_)[i] = static_cast<int32_t>(value);
    }
  }

 private:
  void* data_;
  bool wide_;
};

}  // namespace opn
