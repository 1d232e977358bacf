// The protocol's values and frames. opgate/worker/wire.py describes the encoding.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace opgate {

constexpr size_t kChunk = 1 << 20;  // bytes of a tensor that are handled at a time

struct Value {
  char tag = 'N';
  int64_t integer = 0;
  double real = 0;
  std::string text;  // a string, or a tensor's dtype
  std::vector<Value> items;
  std::vector<int64_t> shape;
  mutable std::string data;  // a tensor's bytes, until they have been put in their place

  const Value& operator[](size_t index) const { return items.at(index); }

  // A lone integer counts as a list of one.
  std::vector<int64_t> integers() const {
    std::vector<int64_t> found(tag == 'i', integer);
    for (const Value& item : items) found.push_back(item.integer);
    return found;
  }
};

// The parts of a request, as opgate/worker/protocol.py lists them.
struct Request {
  explicit Request(const Value& message)
      : number(message[0].integer), function(message[1].text), mode(message[2].text),
        placement(message[3].items), attributes(message[4].items), inputs(message[5].items),
        outputs(message[6].items), backward(message[7].items), views(message[8].items),
        timing(message[9].items), fillings(message[10].items),
        saved(message[11].items), form(message[12].items) {}

  bool is_gradient() const { return !backward.empty(); }
  bool is_large() const { return !fillings.empty(); }
  bool is_twice() const { return !form.empty() && form[1].integer; }
  bool is_repeated() const { return !form.empty() && form[2].integer; }
  int threads() const { return form.empty() ? 0 : static_cast<int>(form[4].integer); }
  bool has_earlier() const { return !form.empty() && !form[3].items.empty(); }
  const Value* filling(size_t input) const {
    return is_large() && fillings.at(input).tag != 'N' ? &fillings[input] : nullptr;
  }

  int64_t number;
  const std::string &function, &mode;
  const std::vector<Value>&placement, &attributes, &inputs, &outputs, &backward, &views, &timing,
      &fillings, &saved, &form;
};

class Reader {
 public:
  explicit Reader(std::FILE* stream) : stream_(stream) {}

  // False at the end of the stream.
  bool next(Value& value) {
    value = {};
    try {
      if (string(4) != "OPG1") throw std::runtime_error("not an opgate frame");
      number<uint64_t>();  // the frame's length, which its value also implies
      value = parse();
    } catch (const Ended&) {
      return false;
    }
    return true;
  }

 private:
  struct Ended {};

  void read(void* to, size_t count) {
    if (std::fread(to, 1, count, stream_) != count) throw Ended{};
  }

  template <class T>
  T number() {
    T result;
    read(&result, sizeof result);
    return result;
  }

  std::string string(size_t length) {
    std::string result(length, '\0');
    read(result.data(), length);
    return result;
  }

  Value parse() {
    Value value;
    value.tag = number<char>();
    if (value.tag == 'T') value.integer = 1;
    if (value.tag == 'i') value.real = static_cast<double>(value.integer = number<int64_t>());
    if (value.tag == 'd') value.real = number<double>();
    if (value.tag == 's' || value.tag == 't') value.text = string(number<uint64_t>());
    if (value.tag == 'l') {
      for (auto count = number<uint64_t>(); count > 0; --count) value.items.push_back(parse());
    }
    if (value.tag == 't') {
      for (auto rank = number<uint64_t>(); rank > 0; --rank) {
        value.shape.push_back(number<int64_t>());
      }
      value.data = string(number<uint64_t>());
    }
    return value;
  }

  std::FILE* stream_;
};

// Builds one frame. A list is its length, and then that many values.
class Writer {
 public:
  Writer& list(size_t count) { return tag('l').raw<uint64_t>(count); }
  Writer& integer(int64_t value) { return tag('i').raw(value); }
  Writer& real(double value) { return tag('d').raw(value); }
  Writer& text(const std::string& value) { return tag('s').string(value); }

  Writer& texts(const std::vector<std::string>& values) {
    list(values.size());
    for (const auto& value : values) text(value);
    return *this;
  }

  Writer& integers(const std::vector<int64_t>& values) {
    list(values.size());
    for (int64_t value : values) integer(value);
    return *this;
  }

  template <class T>
  Writer& vector(const std::string& dtype, const std::vector<T>& values) {
    head(dtype, {static_cast<int64_t>(values.size())}, values.size() * sizeof(T));
    for (T value : values) raw(value);
    return *this;
  }

  // The bytes stay where they are, perhaps on a device, until they are sent.
  void tensor(const std::string& dtype, const std::vector<int64_t>& shape, const char* data,
              size_t bytes) {
    head(dtype, shape, bytes);
    gaps_.push_back({body_.size(), data, bytes});
  }

  void send(std::FILE* stream, void (*read)(char*, const char*, size_t) = nullptr) const {
    uint64_t length = body_.size();
    for (const Gap& gap : gaps_) length += gap.bytes;
    std::fwrite("OPG1", 1, 4, stream);
    std::fwrite(&length, 8, 1, stream);
    size_t sent = 0;
    for (const Gap& gap : gaps_) {
      sent += std::fwrite(body_.data() + sent, 1, gap.at - sent, stream);
      std::vector<char> chunk(std::min(gap.bytes, kChunk));
      for (size_t done = 0; done < gap.bytes; done += kChunk) {
        size_t count = std::min(kChunk, gap.bytes - done);
        read(chunk.data(), gap.data + done, count);
        std::fwrite(chunk.data(), 1, count, stream);
      }
    }
    std::fwrite(body_.data() + sent, 1, body_.size() - sent, stream);
    std::fflush(stream);
  }

 private:
  struct Gap {
    size_t at;
    const char* data;
    size_t bytes;
  };

  void head(const std::string& dtype, const std::vector<int64_t>& shape, size_t bytes) {
    tag('t').string(dtype).raw<uint64_t>(shape.size());
    for (int64_t size : shape) raw(size);
    raw<uint64_t>(bytes);
  }

  template <class T>
  Writer& raw(T value) {
    body_.append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }

  Writer& tag(char letter) { return raw(letter); }

  Writer& string(const std::string& value) {
    raw<uint64_t>(value.size());
    body_ += value;
    return *this;
  }

  std::string body_;
  std::vector<Gap> gaps_;
};

}  // namespace opgate
