// The protocol's values and frames. opgate/verify/wire.py describes the encoding.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace opgate {

struct Value {
  char tag = 'N';
  int64_t integer = 0;
  double real = 0;
  std::string text;  // a string, or a tensor's dtype
  std::vector<Value> items;
  std::vector<int64_t> shape;
  const char* data = nullptr;  // a tensor's bytes, which stay in the frame that brought them
  size_t bytes = 0;

  const Value& operator[](size_t index) const { return items.at(index); }
};

class Reader {
 public:
  explicit Reader(std::FILE* stream) : stream_(stream) {}

  // False at the end of the stream. The value is good until the next call.
  bool next(Value& value) {
    char header[12];
    if (std::fread(header, 1, sizeof header, stream_) != sizeof header) return false;
    if (std::memcmp(header, "OPG1", 4) != 0) throw std::runtime_error("not an opgate frame");
    uint64_t length;
    std::memcpy(&length, header + 4, 8);
    frame_.resize(length);
    if (std::fread(frame_.data(), 1, length, stream_) != length) return false;
    at_ = 0;
    value = parse();
    return true;
  }

 private:
  const char* take(size_t count) {
    if (count > frame_.size() - at_) throw std::runtime_error("a frame ends too early");
    at_ += count;
    return frame_.data() + at_ - count;
  }

  template <class T>
  T number() {
    T result;
    std::memcpy(&result, take(sizeof result), sizeof result);
    return result;
  }

  std::string string() {
    auto length = number<uint64_t>();
    return std::string(take(length), length);
  }

  Value parse() {
    Value value;
    value.tag = *take(1);
    if (value.tag == 'T') value.integer = 1;
    if (value.tag == 'i') value.real = static_cast<double>(value.integer = number<int64_t>());
    if (value.tag == 'd') value.real = number<double>();
    if (value.tag == 's') value.text = string();
    if (value.tag == 'l') {
      for (auto count = number<uint64_t>(); count > 0; --count) value.items.push_back(parse());
    }
    if (value.tag == 't') {
      value.text = string();
      for (auto rank = number<uint64_t>(); rank > 0; --rank) {
        value.shape.push_back(number<int64_t>());
      }
      value.bytes = number<uint64_t>();
      value.data = take(value.bytes);
    }
    return value;
  }

  std::FILE* stream_;
  std::vector<char> frame_;
  size_t at_ = 0;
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

  // Returns where the tensor's bytes go.
  char* tensor(const std::string& dtype, const std::vector<int64_t>& shape, size_t bytes) {
    tag('t').string(dtype).raw<uint64_t>(shape.size());
    for (int64_t size : shape) raw(size);
    raw<uint64_t>(bytes);
    body_.resize(body_.size() + bytes);
    return body_.data() + body_.size() - bytes;
  }

  void send(std::FILE* stream) const {
    uint64_t length = body_.size();
    std::fwrite("OPG1", 1, 4, stream);
    std::fwrite(&length, 8, 1, stream);
    std::fwrite(body_.data(), 1, body_.size(), stream);
    std::fflush(stream);
  }

 private:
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
};

}  // namespace opgate
