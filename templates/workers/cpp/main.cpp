// The worker's loop: read a request, call the library, and reply. It judges nothing.
#include <chrono>
#include <cstdlib>
#include <unordered_map>

#include "device.h"
#include "opgate.h"
#include "platform.h"
#include "tensors.h"
#include "wire.h"

namespace opgate {

bool on_gpu = false;
std::map<std::string, std::string> options, files, facts;

static Tensors tensors;
static Call call;  // the latest, whose outputs a large case goes on to fetch

void Tensor::assign(const void* result, size_t result_bytes, std::vector<int64_t> result_shape) {
  data = tensors.take(result_bytes, number_of(call, this));
  bytes = result_bytes;
  shape = std::move(result_shape);
  if (on_gpu) return device::copy(data, result, bytes);
  std::copy_n(static_cast<const char*>(result), bytes, as<char>());
}

// Filling a device's memory may return before it is done, and a library's own streams do not wait.
static void finish_filling() {
  if (on_gpu) device::synchronise();
}

void* scratch_bytes(size_t bytes) {
  void* found = tensors.scratch(bytes);
  finish_filling();
  return found;
}

struct Outcome {
  std::string status = "ok", message;
};

template <class Body>
static Outcome attempt(Body body) {
  try {
    body();
    return {};
  } catch (const Absent& error) {
    return {"absent", error.what()};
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

static void prepare(const Request& request) {
  call = {request.mode, {}, {}, {}};
  threads = request.threads();
  for (const Value& value : request.attributes) {
    call.attributes.push_back(
        {value.tag == 'N', value.integer, value.real, value.text, value.integers(), {}});
    for (const Value& item : value.items) call.attributes.back().reals.push_back(item.real);
  }
  try {
    tensors.place(call, request);
    finish_filling();
  } catch (const device::Full&) {
    if (request.is_large()) throw Unsupported("it does not fit in the GPU's memory");
    throw;
  }
}

static const Function& function_of(const Request& request) {
  static const auto by_name = [] {
    std::unordered_map<std::string, const Function*> table;
    for (const Function& function : functions) table[function.name] = &function;
    return table;
  }();
  return *by_name.at(request.function);
}

// Returns the seconds that the call took, to the end of the device's work.
static double run(void (*function)(Call&)) {
  auto start = std::chrono::steady_clock::now();
  function(call);
  if (on_gpu) device::synchronise();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

static Writer& begin(Writer& reply, int64_t number, const Outcome& outcome, double seconds) {
  return reply.list(7).integer(number).text(outcome.status).text(outcome.message).real(seconds);
}

static std::vector<Tensor> results_of(const Request& request, double& seconds) {
  prepare(request);
  seconds = run(function_of(request).run);
  if (!request.is_gradient()) return call.outputs;
  tensors.watch_outputs(call);
  seconds += run(function_of(request).backward);
  return tensors.buffers(call);
}

static void answer(const Value& message, Writer& reply) {
  const Request request(message);
  double seconds = 0;
  std::vector<uint64_t> first;
  // A first call takes a copy of the request. Its tensors lie where the second call's will.
  if (request.is_repeated() || request.has_earlier()) {
    Value earlier = message;
    if (request.has_earlier()) earlier.items[5] = request.form[3];
    first = tensors.digests(results_of(Request(earlier), seconds));
  }
  const std::vector<Tensor> results = results_of(request, seconds);
  bool differs = request.is_repeated() && first != tensors.digests(results);
  begin(reply, request.number, {differs ? "unrepeatable" : "ok", ""}, seconds);
  reply.integers(tensors.modified()).integers(tensors.overrun()).list(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const Tensor& output = results[i];
    // A tensor that is packed or not dense goes back in the shape of its storage.
    bool stored = !request.is_gradient() && !request.views.empty() &&
                  request.views[call.inputs.size() + i].tag != 'N';
    reply.tensor(output.dtype, stored ? request.outputs[i][0].shape : output.shape,
                 output.as<char>(), request.is_large() ? 0 : output.bytes);
  }
}

// Replies with each run's seconds, and with the peak of memory in bytes, or -1. Of a gradient's
// run, only the backward call counts.
static void time_calls(const Request& request, Writer& reply) {
  prepare(request);
  int64_t before = on_gpu ? -1 : platform::restart_peak();
  int64_t placed = tensors.bytes();
  std::vector<double> seconds;
  for (int64_t i = -request.timing[0].integer; i < request.timing[1].integer; ++i) {
    tensors.rewind();
    double taken = run(function_of(request).run);
    if (request.is_gradient()) taken = run(function_of(request).backward);
    if (i >= 0) seconds.push_back(taken);
  }
  int64_t peak = before < 0 ? -1 : placed + std::max<int64_t>(platform::peak() - before, 0);
  begin(reply, request.number, {}, 0).list(0).list(0).list(2);
  reply.vector("float64", seconds).vector("int64", Integers{peak});
}

// Replies with some bytes of an output of the latest call.
static void fetch(const Value& message, Writer& reply) {
  const Tensor& output = call.outputs.at(message[2].integer);
  size_t start = message[3].integer, count = message[4].integer;
  if (start + count > output.bytes) throw std::runtime_error("the output is too short");
  begin(reply, message[0].integer, {}, 0).list(0).list(0).list(1);
  reply.tensor("uint8", {message[4].integer}, output.as<char>() + start, count);
}

// Returns whether the worker can go on.
static bool serve(const Value& message, std::FILE* out) {
  Writer reply;
  Outcome outcome = attempt([&] {
    if (message[1].tag == 'N') return fetch(message, reply);
    Request request(message);
    request.timing.empty() ? answer(message, reply) : time_calls(request, reply);
  });
  if (outcome.status != "ok") {
    // The library may have reported a device error in its own words.
    if (on_gpu && attempt(device::synchronise).status != "ok") outcome.status = "fatal";
    reply = Writer();
    begin(reply, message[0].integer, outcome, 0).list(0).list(0).list(0);
  }
  reply.send(out, [](char* to, const char* from, size_t bytes) { tensors.read(to, from, bytes); });
  return outcome.status != "fatal";
}

static bool greet(const Value& request, std::FILE* out) {
  on_gpu = request[0].tag != 'N';
  for (const Value& pair : request[1].items) options[pair[0].text] = pair[1].text;
  for (const Value& pair : request[2].items) files[pair[0].text] = pair[1].text;
  Outcome outcome = attempt([&] {
    if (on_gpu) device::open(static_cast<int>(request[0].integer));
    set_up();
    if (on_gpu) device::find_other_runtimes();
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
  Value message;
  Outcome ending;
  if (reader.next(message) && greet(message, out)) {
    while (reader.next(message) && serve(message, out)) continue;
    ending = attempt(tear_down);
  }
  // Device memory must be freed before the CUDA runtime's own destructors run.
  tensors.release();
  std::fputs(ending.message.c_str(), stderr);
  return ending.status != "ok";
}
