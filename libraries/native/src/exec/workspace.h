// Scratch memory on the device of a call.
#pragma once

#include <cstddef>

#include "opnative/opnative.h"

namespace opn {

struct Memory {
  void* (*allocate)(size_t bytes);
  void (*release)(void* data);
  void (*upload)(void* data, const void* host, size_t bytes);
  void (*download)(void* host, const void* data, size_t bytes);
};

const Memory& memory_of(opn_device device);

// Uninitialised.
template <class T>
class Workspace {
 public:
  // Never empty, since allocators disagree about zero bytes.
  Workspace(opn_device device, int64_t count)
      : memory_(memory_of(device)),
        data_(static_cast<T*>(memory_.allocate(bytes(count > 0 ? count : 1)))) {}
  ~Workspace() { memory_.release(data_); }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  T* data() const { return data_; }
  void upload(const T* host, int64_t count) { memory_.upload(data_, host, bytes(count)); }

  T download(int64_t i) const {
    T value;
    memory_.download(&value, data_ + i, sizeof value);
    return value;
  }

 private:
  static size_t bytes(int64_t count) { return static_cast<size_t>(count) * sizeof(T); }

  const Memory& memory_;
  T* data_;
};

}  // namespace opn
