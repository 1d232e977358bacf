#include "core/dtype.h"

namespace opn {

const char* dtype_name(opn_dtype dtype) {
  static const char* const kNames[] = {"bool",  "int8",    "uint8",   "int16",   "int32",
                                       "int64", "float16", "float32", "float64", "bfloat16"};
  return dtype >= OPN_BOOL && dtype <= OPN_BFLOAT16 ? kNames[dtype] : "an unknown dtype";
}

void refuse(opn_dtype dtype) {
  throw Error{OPN_UNSUPPORTED_DTYPE} << "this operator does not take " << dtype_name(dtype);
}

}  // namespace opn
