// Kernels that take any layout, each with faults that can be switched on.
#include <algorithm>
#include <cmath>
#include <csignal>
#include <stdexcept>
#include <vector>

enum Fault {
  SOUND, ORDER, ZERO_STRIDE, OVERLAP, DENSE_OUT, GAPS, TWO_PASSES, ZEROES_FIRST, SQUARES, CACHES,
  UNCHECKED, JITTERS, JITTERS_BACKWARD, DENSE_COTANGENT, DENSE_IN_BACKWARD, TRAPS,
  LOSES_THE_REST
};

// The element of x that goes with one of `like`, to which it broadcasts.
template <class Tensor>
float& at(const Tensor& x, const Tensor& like, int64_t flat) {
  int64_t place = 0;
  for (int axis = -1; axis >= -x.rank(); flat /= like.dim(axis--)) {
    if (x.dim(axis) > 1) place += flat % like.dim(axis) * x.stride(axis);
  }
  return x.template as<float>()[place];
}

template <class Tensor>
bool misreads(Fault fault, const Tensor& x) {
  std::vector<int64_t> steps;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) > 1) steps.push_back(x.stride(axis));
  }
  auto count = [&](int64_t stride) { return std::count(steps.begin(), steps.end(), stride); };
  if (fault == ZERO_STRIDE) return count(0);
  if (fault == OVERLAP) return count(1) > 1;
  return fault == ORDER && !count(0) && !std::is_sorted(steps.rbegin(), steps.rend());
}

template <class Tensor>
void product(Fault fault, const Tensor& x, const Tensor& y, const Tensor& out) {
  for (int axis = -1; axis >= -std::min(x.rank(), y.rank()); --axis) {
    if (x.dim(axis) == y.dim(axis) || x.dim(axis) == 1 || y.dim(axis) == 1) continue;
    if (fault == UNCHECKED) return;
    throw std::invalid_argument("the shapes do not broadcast");
  }
  static std::vector<float> table;
  static const void* cached_for = nullptr;
  const int64_t count = out.size();
  const bool cached = fault == CACHES && cached_for == x.data && int64_t(table.size()) == count;
  cached_for = fault == CACHES ? x.data : nullptr;
  table.resize(count);
  float* dense = out.template as<float>();
  if (fault == GAPS && count > 1 && out.rank() == 1 && out.stride(0) == 2) dense[1] = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (fault == ZEROES_FIRST) at(out, out, i) = 0;
    if (fault == TWO_PASSES) at(out, out, i) = at(x, out, i);
    float a = misreads(fault, x) ? 1 : at(x, out, i), b = misreads(fault, y) ? 1 : at(y, out, i);
    if (!cached) table[i] = fault == SQUARES && x.data == y.data ? a * std::fabs(a) : a * b;
    (fault == DENSE_OUT ? dense[i] : at(out, out, i)) = table[i];
  }
}

// Within the bound, but another number in every other call.
inline float jittered(double exact, int calls) {
  float near = exact;
  return calls % 2 || !std::isnormal(near) ? near : std::nextafter(near, exact < near ? 0 : 1e38f);
}

template <class Tensor>
void exponential(Fault fault, const Tensor& x, const Tensor& out, int threads) {
  static int calls = 0;
  calls += fault == JITTERS;
  const int64_t rest = fault == LOSES_THE_REST && threads ? x.size() % threads : 0;
  for (int64_t i = 0; i < x.size() - rest; ++i) {
    at(out, x, i) = jittered(std::exp(double(at(x, x, i))), fault == JITTERS ? calls : 1);
  }
}

template <class Tensor>
void exponential_backward(Fault fault, const Tensor& dy, const Tensor& x, const Tensor& dx) {
  static int calls = 0;
  calls += fault == JITTERS_BACKWARD;
  for (int64_t i = 0; i < x.size(); ++i) {
    int64_t inside = i % (dy.bytes / 4), x_inside = i % (x.bytes / 4);
    double head = fault == DENSE_COTANGENT ? dy.template as<float>()[inside] : at(dy, x, i);
    double input = fault == DENSE_IN_BACKWARD ? x.template as<float>()[x_inside] : at(x, x, i);
    double exact = std::exp(input) * std::fabs(head);
    at(dx, x, i) = std::copysign(jittered(exact, fault == JITTERS_BACKWARD ? calls : 1), head);
  }
}

inline void magnitude(Fault fault, const int32_t* x, int32_t* out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    if (fault == TRAPS && x[i] == INT32_MIN) std::raise(SIGFPE);
    out[i] = x[i] < 0 ? 0u - x[i] : x[i];
  }
}
