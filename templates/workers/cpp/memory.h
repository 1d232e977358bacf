// Where tensors live: placed so that touching anything beside one is noticed.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "platform.h"

#if defined(__SANITIZE_ADDRESS__)
#define OPGATE_ASAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define OPGATE_ASAN
#endif
#endif

namespace opgate {

constexpr size_t kMargin = 256;  // canary bytes on a side that has no guard page
constexpr char kCanary = '\x5c';

inline bool all_canary(const char* bytes, size_t count) {
  return std::all_of(bytes, bytes + count, [](char byte) { return byte == kCanary; });
}

// Room for one tensor, used again by case after case.
class Slot {
 public:
  virtual ~Slot() = default;
  // `at_start` puts the tensor against the guard before it, and otherwise the one after it.
  virtual char* place(size_t bytes, bool at_start) = 0;
  virtual bool margins_intact() = 0;
  virtual void write(char* to, const char* from, size_t bytes) { std::copy_n(from, bytes, to); }
  virtual void read(char* to, const char* from, size_t bytes) { std::copy_n(from, bytes, to); }
};

#ifdef OPGATE_ASAN

// ASan watches both ends of a plain allocation, and would see nothing inside a mapping.
class HostSlot : public Slot {
 public:
  ~HostSlot() override { std::free(data_); }

  char* place(size_t bytes, bool) override {
    std::free(data_);
    data_ = static_cast<char*>(std::malloc(bytes));
    return data_;
  }

  bool margins_intact() override { return true; }

 private:
  char* data_ = nullptr;
};

#else

class HostSlot : public Slot {
 public:
  ~HostSlot() override { release(); }

  char* place(size_t bytes, bool at_start) override {
    size_t needed = bytes + kMargin;
    // A mapping far too large is given back, or one big case would hold its memory for good.
    if (needed > capacity_ || capacity_ > 2 * needed + (64 << 20)) {
      release();
      capacity_ = (needed + page_ - 1) / page_ * page_;
      start_ = platform::map_guarded(capacity_, page_);
    }
    char* data = at_start ? start_ : start_ + capacity_ - bytes;
    margin_ = at_start ? data + bytes : data - kMargin;
    std::memset(margin_, kCanary, kMargin);
    return data;
  }

  bool margins_intact() override { return all_canary(margin_, kMargin); }

 private:
  void release() {
    if (start_) platform::unmap_guarded(start_, capacity_, page_);
    start_ = nullptr;
    capacity_ = 0;
  }

  size_t page_ = platform::page_size(), capacity_ = 0;
  char* start_ = nullptr;
  char* margin_ = nullptr;
};

#endif

}  // namespace opgate
