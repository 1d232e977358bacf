// Turns an operator's description into the callbacks that MXNet's extension interface asks for.
//
// An operator is a struct with the lists `inputs` and `outputs` of dtypes, `output_shape`, which
// also checks the inputs' shapes, and `forward`.
#pragma once

#include <mxnet/lib_api.h>

#include <algorithm>

using Attributes = std::unordered_map<std::string, std::string>;
using Shape = std::vector<unsigned int>;
using Shapes = std::vector<Shape>;
using Tensors = std::vector<mxnet::ext::MXTensor>;

inline float number(const Attributes& attributes, const std::string& name) {
  const auto found = attributes.find(name);
  if (found == attributes.end()) throw std::invalid_argument("needs the attribute " + name);
  return static_cast<float>(std::stod(found->second));
}

inline Shape common_shape(const Shapes& shapes) {
  for (const Shape& shape : shapes) {
    if (shape != shapes[0]) throw std::invalid_argument("the inputs differ in shape");
  }
  return shapes[0];
}

// No exception may cross into MXNet, which can be built with another C++ runtime.
template <class Body>
mxnet::ext::MXReturnValue reported(const Body& body) {
  try {
    body();
    return mxnet::ext::MX_SUCCESS;
  } catch (const std::exception& error) {
    MX_ERROR_MSG << error.what();
    return mxnet::ext::MX_FAIL;
  }
}

template <class Op>
void register_operator(const char* name) {
  using namespace mxnet::ext;
  Registry<CustomOp>::get()
      ->add(name)
      .setParseAttrs([](const Attributes&, int* inputs, int* outputs) {
        *inputs = static_cast<int>(std::size(Op::inputs));
        *outputs = static_cast<int>(std::size(Op::outputs));
        return MX_SUCCESS;
      })
      .setInferType([](const Attributes&, std::vector<int>* inputs, std::vector<int>* outputs) {
        return reported([&] {
          if (!std::equal(inputs->begin(), inputs->end(), Op::inputs, std::end(Op::inputs))) {
            throw std::invalid_argument("an input has the wrong dtype");
          }
          outputs->assign(Op::outputs, std::end(Op::outputs));
        });
      })
      .setInferShape([](const Attributes& attributes, Shapes* inputs, Shapes* outputs) {
        return reported(
            [&] { outputs->assign(outputs->size(), Op::output_shape(attributes, *inputs)); });
      })
      .setForward(
          [](const Attributes& attributes, Tensors* inputs, Tensors* outputs, const OpResource&) {
            return reported([&] { Op::forward(attributes, *inputs, *outputs); });
          },
          "cpu")
      // MXNet 1.x refuses to hybridize an operator that has no backward pass, even for inference.
      .setBackward(
          [](const Attributes&, Tensors*, Tensors*, const OpResource&) {
            return reported([] { throw std::logic_error("this operator has no gradient"); });
          },
          "cpu");
}
