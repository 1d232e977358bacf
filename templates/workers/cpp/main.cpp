// The worker's loop: read a request, call the library, and reply. It judges nothing.
#include <chrono>
#include <cstdlib>
#include <memory>
#include <unordered_map>

#include "device.h"
#include "memory.h"
#include "opgate.h"
#include "platform.h"
#include "wire.h"

namespace opgate {

bool on_gpu = false;
std::map<std::string, std::string> options, files, facts;

static std::vector<std::unique_ptr<Slot>> slots;
static std::vector<const Tensor*> owners;  // of the slots that this case uses

static Slot& slot_for(const Tensor& tensor) {
  if (owners.size() == slots.size()) {
    slots.push_back(on_gpu ? device::new_slot() : std::make_unique<HostSlot>());
  }
  owners.push_back(&tensor);
  return *slots[owners.size() - 1];
}

void Tensor::assign(const void* result, size_t result_bytes, std::vector<int64_t> result_shape) {
  data = slot_for(*this).place(result_bytes, false);
  bytes = result_bytes;
  shape = std::move(result_shape);
  if (on_gpu) return device::copy(data, result, bytes);
  std::copy_n(static_cast<const char*>(result), bytes, as<char>());
}

struct Outcome {
  std::string status = "ok", message;
};

template <class Body>
static Outcome attempt(Body body) {
  try {
    body();
    return {};
  } catch (const Unsupported& error) {
    return {"unsupported", error.what()};
  } catch (const Unavailable& error) {
    return {"unavailable", error.what()};
  } catch (const device::Error& error) {
    return {"fatal", error.what()};
  } catch (const std::exception& error) {
    return {"raises", error.what()};
  } catch (...) {
    return {"raises", "an exception that is not a std::exception"};
  }
}

static Attribute attribute(const Value& value) {
  Attribute result{value.tag == 'N', value.integer, value.real, value.text, {}};
  if (value.tag == 'i') result.integers.push_back(value.integer);
  for (const Value& item : value.items) result.integers.push_back(item.integer);
  return result;
}

constexpr size_t kChunk = 1 << 20;

// An output's request holds one element, the poison to fill it with, and its length in bytes.
static void place_output(Tensor& tensor, const Value& poison, size_t bytes, bool at_start) {
  Slot& slot = slot_for(tensor);
  tensor = {true, slot.place(bytes, at_start), bytes, poison.text, poison.shape};
  std::string fill(poison.data, poison.bytes);
  while (fill.size() < std::min(bytes, kChunk)) fill += fill;
  for (size_t done = 0; done < bytes; done += fill.size()) {
    slot.write(tensor.as<char>() + done, fill.data(), std::min(fill.size(), bytes - done));
  }
}

static void prepare(Call& call, const Value& request) {
  bool at_start = request[3].integer != 0;
  call.mode = request[2].text;
  for (const Value& value : request[4].items) call.attributes.push_back(attribute(value));
  call.inputs.resize(request[5].items.size());
  call.outputs.resize(request[6].items.size());
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Value& given = request[5][i];
    if (given.tag == 'N') continue;
    Slot& slot = slot_for(call.inputs[i]);
    char* data = slot.place(given.bytes, at_start);
    slot.write(data, given.data, given.bytes);
    call.inputs[i] = {true, data, given.bytes, given.text, given.shape};
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const Value& wanted = request[6][i];
    if (wanted[2].tag == 'N') {
      place_output(call.outputs[i], wanted[0], wanted[1].integer, at_start);
    } else {
      call.outputs[i] = call.inputs.at(wanted[2].integer);
      call.outputs[i].shape = wanted[0].shape;
    }
  }
}

static bool unchanged(const Tensor& tensor, const Value& given) {
  std::vector<char> now(std::min(given.bytes, kChunk));
  for (size_t done = 0; done < given.bytes; done += kChunk) {
    size_t count = std::min(kChunk, given.bytes - done);
    slots[0]->read(now.data(), tensor.as<char>() + done, count);
    if (std::memcmp(now.data(), given.data + done, count) != 0) return false;
  }
  return true;
}

// The modified inputs, the overrun tensors (inputs, and then outputs), and the outputs.
static void write_results(Writer& reply, const Call& call, const Value& request) {
  std::vector<int64_t> modified, overrun;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!unchanged(call.inputs[i], request[5][i])) modified.push_back(i);
  }
  for (size_t slot = 0; slot < owners.size(); ++slot) {
    if (slots[slot]->margins_intact()) continue;
    int64_t index = 0;
    for (const auto* tensors : {&call.inputs, &call.outputs}) {
      for (const Tensor& tensor : *tensors) {
        if (&tensor == owners[slot]) overrun.push_back(index);
        ++index;
      }
    }
  }
  for (const auto* indices : {&modified, &overrun}) {
    reply.list(indices->size());
    for (int64_t index : *indices) reply.integer(index);
  }
  reply.list(call.outputs.size());
  for (const Tensor& output : call.outputs) {
    char* to = reply.tensor(output.dtype, output.shape, output.bytes);
    slots[0]->read(to, output.as<char>(), output.bytes);
  }
}

// Returns whether the worker can go on.
static bool serve(const Value& request, std::FILE* out) {
  static const auto by_name = [] {
    std::unordered_map<std::string, void (*)(Call&)> table;
    for (const Function& function : functions) table[function.name] = function.run;
    return table;
  }();
  using Clock = std::chrono::steady_clock;
  Call call;
  Writer reply;
  owners.clear();
  Outcome outcome = attempt([&] {
    prepare(call, request);
    auto start = Clock::now();
    by_name.at(request[1].text)(call);
    if (on_gpu) device::synchronise();
    std::chrono::duration<double> seconds = Clock::now() - start;
    reply.list(7).integer(request[0].integer).text("ok").text("").real(seconds.count());
    write_results(reply, call, request);
  });
  if (outcome.status != "ok") {
    // The library may have reported a device error in its own words.
    if (on_gpu && attempt(device::synchronise).status != "ok") outcome.status = "fatal";
    reply = Writer();
    reply.list(7).integer(request[0].integer).text(outcome.status).text(outcome.message);
    reply.real(0).list(0).list(0).list(0);
  }
  reply.send(out);
  return outcome.status != "fatal";
}

static bool greet(const Value& request, std::FILE* out) {
  on_gpu = request[0].tag != 'N';
  for (const Value& pair : request[1].items) options[pair[0].text] = pair[1].text;
  for (const Value& pair : request[2].items) files[pair[0].text] = pair[1].text;
  Outcome outcome = attempt([&] {
    if (on_gpu) device::open(static_cast<int>(request[0].integer));
    set_up();
  });
  Writer reply;
  reply.list(4).text(outcome.status).text(outcome.message).list(facts.size());
  for (const auto& [name, value] : facts) reply.texts({name, value});
  reply.texts(platform::loaded_files()).send(out);
  return outcome.status == "ok";
}

}  // namespace opgate

int main() {
  using namespace opgate;
  platform::report_crashes();
  auto [in, out] = platform::take_streams();
  Reader reader(in);
  Value request;
  if (reader.next(request) && greet(request, out)) {
    while (reader.next(request) && serve(request, out)) continue;
  }
  // Device memory must be freed before the CUDA runtime's own destructors run.
  slots.clear();
  return 0;
}
