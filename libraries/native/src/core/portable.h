// Small helpers that host and device code can both call; the standard library's are host-only.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define OPN_HD __host__ __device__
#else
#define OPN_HD
#endif

#ifdef _MSC_VER
#define OPN_ALWAYS_INLINE __forceinline
#else
#define OPN_ALWAYS_INLINE inline __attribute__((always_inline))
#endif

// GCC keeps an array in registers only once the loops over it are unrolled, which -O2 does not do.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define OPN_UNROLL _Pragma("GCC unroll 8")
#else
#define OPN_UNROLL
#endif

namespace opn {

OPN_HD inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

OPN_HD inline int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }

OPN_HD inline int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b != 0); }

template <class To, class From>
OPN_HD To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace opn
