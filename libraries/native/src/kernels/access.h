// The plain sources and sinks. A source gives the value at a point; a sink stores one by offset.
#pragma once

#include "core/dtype.h"
#include "exec/walk.h"

namespace opn {

template <class T>
struct Load {
  const T* data;
  OPN_HD Wide<T> operator[](int64_t i) const { return static_cast<Wide<T>>(data[i]); }
  OPN_HD Wide<T> operator()(At at) const { return (*this)[at.index]; }
};

// Reads through the walk's first set of strides.
template <class T>
struct Gather {
  Load<T> x;
  OPN_HD Wide<T> operator()(At at) const { return x[at.a]; }
};

template <class Op, class Source>
struct Apply {
  Source source;
  OPN_HD auto operator()(At at) const { return Op{}(source(at)); }
};

template <class T>
struct Store {
  T* data;
  template <class Value>
  OPN_HD void operator()(int64_t i, Value value) const {
    data[i] = static_cast<T>(value);
  }
};

// One value for each output of a fused kernel.
template <int N>
struct Several {
  float values[N];
};

template <class T, int N>
struct StoreEach {
  T* data[N];
  OPN_HD void operator()(int64_t i, Several<N> several) const {
    for (int k = 0; k < N; ++k) data[k][i] = static_cast<T>(several.values[k]);
  }
};

}  // namespace opn
