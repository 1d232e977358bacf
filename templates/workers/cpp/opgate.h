// What a C++ binding may use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace opgate {

// Thrown by a call that the library declines; the case is skipped with this reason.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Thrown by a call that this version of the library lacks; the operator is then "not checked".
struct Absent : Unsupported {
  using Unsupported::Unsupported;
};

// Thrown by `setup` when a prerequisite is missing; the target is then not run.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// How many threads this case asks the library to use, or 0 for its usual number.
inline int threads = 0;

using Integers = std::vector<int64_t>;

// Dense and row-major, unless the binding lists other layouts. On a GPU, `data` is device memory.
struct Tensor {
  bool present = false;  // false for an optional input that the case leaves out
  void* data = nullptr;
  size_t bytes = 0;
  std::string dtype;
  Integers shape;
  Integers steps;  // its strides, if it is not dense
  bool add = false;  // of a gradient: the call is to add to what it holds

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
  int rank() const { return static_cast<int>(shape.size()); }
  int64_t dim(int64_t axis) const { return shape.at(axis < 0 ? axis + rank() : axis); }
  int64_t size() const {
    int64_t count = 1;
    for (int64_t size : shape) count *= size;
    return count;
  }
  // In elements.
  Integers strides() const {
    Integers dense(shape.size(), 1);
    for (int axis = rank() - 1; axis > 0; --axis) dense[axis - 1] = dense[axis] * shape[axis];
    return steps.empty() ? dense : steps;
  }
  int64_t stride(int64_t axis) const { return strides().at(axis < 0 ? axis + rank() : axis); }

  // For a library that allocates its result: copy it, with its shape, into this output.
  void assign(const void* result, size_t result_bytes, std::vector<int64_t> result_shape);
};

// Room that lasts for one case, on the target's device. It starts as junk, and is guarded.
void* scratch_bytes(size_t bytes);
template <class T = char>
T* scratch(size_t count) {
  return static_cast<T*>(scratch_bytes(count * sizeof(T)));
}

struct Attribute {
  bool none;
  int64_t integer;
  double real;
  std::string text;
  Integers integers;  // a lone integer counts as a list of one
  std::vector<double> reals;

  template <class T>
  std::optional<T> unless_none(const T& value) const {
    return none ? std::nullopt : std::optional<T>(value);
  }
};

struct Call {
  std::string mode;
  std::vector<Tensor> inputs, outputs;
  std::vector<Attribute> attributes;
  std::vector<Tensor> saved = {};  // by the forward call, for the backward one
  // For a backward call: by output, and by input. One that is not wanted is not present.
  std::vector<Tensor> cotangents = {}, gradients = {};
};

extern bool on_gpu;
extern std::map<std::string, std::string> options, files;
extern std::map<std::string, std::string> facts;  // shown in the report

// Rendered from the bindings.
struct Function {
  const char* name;
  void (*run)(Call&);
  void (*backward)(Call&) = nullptr;
};
extern const std::vector<Function> functions;
void set_up();
void tear_down();

}  // namespace opgate
