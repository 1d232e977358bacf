// A case's tensors: put into slots before the call, and inspected after it.
#pragma once

#include <memory>

#include "device.h"
#include "memory.h"
#include "opgate.h"
#include "wire.h"

namespace opgate {

constexpr int64_t kScratch = -1;  // where a reply would give a tensor's number

// What a reply calls one of the call's tensors.
inline int64_t number_of(const Call& call, const Tensor* tensor) {
  int64_t number = 0;
  for (auto* list : {&call.inputs, &call.outputs, &call.saved, &call.cotangents, &call.gradients}) {
    for (const Tensor& one : *list) {
      if (&one == tensor) return number;
      ++number;
    }
  }
  return kScratch;
}

class Tensors {
 public:
  // Takes the request's input bytes as it goes, so that a large case is not held twice.
  void place(Call& call, const Request& request) {
    used_.clear();
    placement_ = {request.placement[0].integer != 0,
                  static_cast<size_t>(request.placement[1].integer),
                  static_cast<size_t>(request.placement[2].integer)};
    call.inputs.resize(request.inputs.size());
    call.outputs.resize(request.outputs.size());
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (request.inputs[i].tag == 'N') continue;
      place_input(call.inputs[i], request.inputs[i], i, request.filling(i));
    }
    if (request.is_twice()) call.inputs.at(1) = call.inputs[0];
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      place_output(call, call.outputs[i], request.outputs[i]);
    }
    call.saved.resize(request.saved.size());
    for (size_t i = 0; i < call.saved.size(); ++i) {
      place_output(call, call.saved[i], request.saved[i]);
    }
    if (request.is_gradient()) place_backward(call, request);
    auto given = request.views.begin();
    for (auto* list : {&call.inputs, &call.outputs, &call.cotangents}) {
      for (size_t i = 0; i < list->size() && given != request.views.end(); ++i, ++given) {
        if (given->tag != 'N') view((*list)[i], *given);
      }
    }
    placed_ = used_.size();
  }

  // What the forward call returned is the caller's, so the backward call must leave it alone.
  void watch_outputs(const Call& call) {
    for (const Tensor& output : call.outputs) {
      for (Use& use : used_) {
        if (use.owner == number_of(call, &output)) use.digest = digest(use);
      }
    }
  }

  // The buffer of each input that has one, whether or not the call was given it.
  std::vector<Tensor> buffers(const Call& call) const {
    std::vector<Tensor> found;
    for (size_t i = 0; i < buffers_.size(); ++i) {
      const Tensor& given = call.gradients[i];
      if (buffers_[i].present) found.push_back(given.present ? given : buffers_[i]);
    }
    return found;
  }

  // More room, for a result that the library allocated or for its scratch space.
  char* take(size_t bytes, int64_t owner) {
    if (used_.size() == slots_.size()) {
      slots_.push_back(on_gpu ? device::new_slot() : std::make_unique<HostSlot>());
    }
    Slot* slot = slots_[used_.size()].get();
    used_.push_back({slot, slot->place(bytes, placement_), bytes, owner, {}});
    return used_.back().data;
  }

  char* scratch(size_t bytes) {
    take(bytes, kScratch);
    fill(used_.back(), "\xff");
    return used_.back().data;
  }

  // Gives back what the last call took, before the same call is made again.
  void rewind() { used_.resize(placed_); }

  size_t bytes() const {
    size_t total = 0;
    for (const Use& use : used_) total += use.bytes;
    return total;
  }

  Integers modified() const {
    Integers found;
    for (const Use& use : used_) {
      if (use.digest && *use.digest != digest(use)) found.push_back(use.owner);
    }
    return found;
  }

  Integers overrun() const {
    Integers found;
    for (const Use& use : used_) {
      if (!use.slot->margins_intact()) found.push_back(use.owner);
    }
    return found;
  }

  void read(char* to, const char* from, size_t bytes) const { slots_.at(0)->read(to, from, bytes); }

  std::vector<uint64_t> digests(const std::vector<Tensor>& results) const {
    std::vector<uint64_t> found;
    for (const Tensor& one : results) {
      found.push_back(digest({slots_.at(0).get(), one.as<char>(), one.bytes, kScratch, {}}));
    }
    return found;
  }

  void release() {
    used_.clear();
    slots_.clear();
  }

 private:
  struct Use {
    Slot* slot;
    char* data;
    size_t bytes;
    int64_t owner;  // see number_of
    std::optional<uint64_t> digest;  // of what the call may only read, before the call
  };

  // A filling has a large input's shape, its length in bytes, and patches over what repeats.
  void place_input(Tensor& tensor, const Value& given, int64_t number, const Value* filling) {
    size_t bytes = filling ? (*filling)[1].integer : given.data.size();
    tensor = {true, take(bytes, number), bytes, given.text, given.shape, {}};
    Use& use = used_.back();
    fill(use, given.data);
    std::string().swap(given.data);
    if (filling) {
      tensor.shape = (*filling)[0].integers();
      for (const Value& patch : (*filling)[2].items) {
        use.slot->write(use.data + patch[0].integer, patch[1].data.data(), patch[1].data.size());
      }
    }
    use.digest = digest(use);
  }

  // `wanted` has one element of poison, the length in bytes, and the input that it overwrites.
  void place_output(const Call& call, Tensor& output, const Value& wanted) {
    if (wanted[2].tag == 'N') {
      size_t bytes = wanted[1].integer;
      output = {true, take(bytes, number_of(call, &output)), bytes, wanted[0].text, {}, {}};
      fill(used_.back(), wanted[0].data);
    } else {
      output = call.inputs.at(wanted[2].integer);
    }
    output.shape = wanted[0].shape;
  }

  void place_backward(Call& call, const Request& request) {
    const Value &asked = request.backward[0], &buffers = request.backward[1];
    call.cotangents.resize(call.outputs.size());
    call.gradients.resize(call.inputs.size());
    for (size_t i = 0; i < call.cotangents.size(); ++i) {
      const Value& given = request.backward[2][i];
      if (given.tag == 'N') continue;
      place_input(call.cotangents[i], given, number_of(call, &call.cotangents[i]), nullptr);
      call.cotangents[i].shape = call.outputs[i].shape;
    }
    buffers_.assign(buffers.items.size(), {});
    for (size_t i = 0; i < buffers_.size(); ++i) {
      if (buffers[i].tag == 'N') continue;
      place_input(buffers_[i], buffers[i], number_of(call, &call.gradients[i]), nullptr);
      used_.back().digest.reset();
      buffers_[i].add = asked[i].text == "add";
      if (asked[i].text != "null") call.gradients[i] = buffers_[i];
    }
  }

  // The shape that the library sees, its strides in elements, and its offset in bytes.
  static void view(Tensor& tensor, const Value& given) {
    tensor.shape = given[0].integers();
    tensor.steps = given[1].integers();
    tensor.data = tensor.as<char>() + given[2].integer;
    tensor.bytes -= given[2].integer;
  }

  static void fill(const Use& use, const std::string& pattern) {
    if (!pattern.empty() && pattern.size() < std::min(use.bytes, kChunk)) {
      return fill(use, pattern + pattern);
    }
    for (size_t done = 0; done < use.bytes; done += pattern.size()) {
      use.slot->write(use.data + done, pattern.data(), std::min(pattern.size(), use.bytes - done));
    }
  }

  // Every step can be undone, so a change to one word always changes the result.
  static uint64_t digest(const Use& use) {
    auto mixed = [](uint64_t state, uint64_t word) {
      state = (state ^ word) * 0x9e3779b97f4a7c15;
      return state ^ state >> 29;
    };
    uint64_t lanes[4] = {1, 2, 3, 4};
    std::vector<uint64_t> words;
    for (size_t done = 0; done < use.bytes; done += kChunk) {
      size_t count = std::min(kChunk, use.bytes - done);
      words.assign((count + 31) / 32 * 4, 0);
      use.slot->read(reinterpret_cast<char*>(words.data()), use.data + done, count);
      for (const uint64_t *at = words.data(), *end = at + words.size(); at < end; at += 4) {
        for (int lane = 0; lane < 4; ++lane) lanes[lane] = mixed(lanes[lane], at[lane]);
      }
    }
    return mixed(mixed(mixed(mixed(0, lanes[0]), lanes[1]), lanes[2]), lanes[3]);
  }

  std::vector<std::unique_ptr<Slot>> slots_;
  std::vector<Use> used_;
  std::vector<Tensor> buffers_;  // by input
  Placement placement_;
  size_t placed_ = 0;
};

}  // namespace opgate
