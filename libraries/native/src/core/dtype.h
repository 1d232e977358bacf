// The C++ type behind each dtype, and the step from a run-time dtype to a template argument.
#pragma once

#include <type_traits>

#include "core/error.h"
#include "core/half.h"

namespace opn {

template <class T>
struct DtypeOf;
template <> struct DtypeOf<bool> { static constexpr opn_dtype value = OPN_BOOL; };
template <> struct DtypeOf<int8_t> { static constexpr opn_dtype value = OPN_INT8; };
template <> struct DtypeOf<uint8_t> { static constexpr opn_dtype value = OPN_UINT8; };
template <> struct DtypeOf<int16_t> { static constexpr opn_dtype value = OPN_INT16; };
template <> struct DtypeOf<int32_t> { static constexpr opn_dtype value = OPN_INT32; };
template <> struct DtypeOf<int64_t> { static constexpr opn_dtype value = OPN_INT64; };
template <> struct DtypeOf<Half> { static constexpr opn_dtype value = OPN_FLOAT16; };
template <> struct DtypeOf<float> { static constexpr opn_dtype value = OPN_FLOAT32; };
template <> struct DtypeOf<double> { static constexpr opn_dtype value = OPN_FLOAT64; };

// The type in which values stored as T are computed.
template <class T>
using Wide = std::conditional_t<std::is_same_v<T, Half>, float, T>;

template <class... Ts>
struct Types {};
using Floats = Types<Half, float, double>;
using Numbers = Types<int8_t, uint8_t, int16_t, int32_t, int64_t, Half, float, double>;
using AllTypes = Types<bool, int8_t, uint8_t, int16_t, int32_t, int64_t, Half, float, double>;
using IndexTypes = Types<int32_t, int64_t>;

const char* dtype_name(opn_dtype dtype);

[[noreturn]] void refuse(opn_dtype dtype);

// Calls body(T{}) for the T among Ts that the dtype names.
template <class... Ts, class Body>
void dispatch(Types<Ts...>, opn_dtype dtype, const Body& body) {
  const bool found = ((dtype == DtypeOf<Ts>::value && (body(Ts{}), true)) || ...);
  if (!found) refuse(dtype);
}

// Refuses a dtype that does not exist.
inline size_t size_of(opn_dtype dtype) {
  size_t size = 0;
  dispatch(AllTypes{}, dtype, [&](auto zero) { size = sizeof zero; });
  return size;
}

// Dispatches to an unsigned integer of the dtype's size, for operators that only move bits.
template <class Body>
void dispatch_bits(opn_dtype dtype, const Body& body) {
  switch (size_of(dtype)) {
    case 1: return body(uint8_t{});
    case 2: return body(uint16_t{});
    case 4: return body(uint32_t{});
    default: return body(uint64_t{});
  }
}

}  // namespace opn
