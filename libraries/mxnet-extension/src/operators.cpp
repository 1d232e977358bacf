// Fused kernels of ResNet-50 training, as operators for mx.library.load.
#include "half.h"
#include "registration.h"

using mxnet::ext::kFloat16;
using mxnet::ext::kFloat32;

namespace {

struct Elementwise {
  static Shape output_shape(const Attributes&, const Shapes& shapes) { return common_shape(shapes); }
};

struct L2LossGrad : Elementwise {
  static constexpr int inputs[] = {kFloat16, kFloat32}, outputs[] = {kFloat32};

  static void forward(const Attributes& attributes, Tensors& in, Tensors& out) {
    const float decay = number(attributes, "decay");
    const Half* g = in[0].data<Half>();
    const float* w = in[1].data<float>();
    for (int64_t i = 0, count = out[0].size(); i < count; ++i) {
      out[0].data<float>()[i] = g[i] + decay * w[i];
    }
  }
};

struct ReluGrad : Elementwise {
  static constexpr int inputs[] = {kFloat16, kFloat16, kFloat16}, outputs[] = {kFloat16};

  static void forward(const Attributes& attributes, Tensors& in, Tensors& out) {
    const float c = number(attributes, "c");
    const Half *dy1 = in[0].data<Half>(), *dy2 = in[1].data<Half>(), *y = in[2].data<Half>();
    for (int64_t i = 0, count = out[0].size(); i < count; ++i) {
      out[0].data<Half>()[i] = Half(y[i] > c ? dy1[i] + dy2[i] : c);
    }
  }
};

struct BatchNormUpdate : Elementwise {
  static constexpr int inputs[] = {kFloat32, kFloat32, kFloat32, kFloat32};
  static constexpr int outputs[] = {kFloat32, kFloat32, kFloat32};

  static void forward(const Attributes& attributes, Tensors& in, Tensors& out) {
    const float c1 = number(attributes, "c1"), c2 = number(attributes, "c2");
    const float c3 = number(attributes, "c3"), c4 = number(attributes, "c4");
    const float *total = in[0].data<float>(), *squares = in[1].data<float>();
    const float *moving_variance = in[2].data<float>(), *moving_mean = in[3].data<float>();
    for (int64_t i = 0, count = out[0].size(); i < count; ++i) {
      const float mean = c1 * total[i], variance = c1 * squares[i] - mean * mean;
      out[0].data<float>()[i] = 1 / std::sqrt(variance + c2);
      out[1].data<float>()[i] = c4 * (moving_variance[i] - c3 * variance);
      out[2].data<float>()[i] = c4 * (moving_mean[i] - mean);
    }
  }
};

struct BatchNormReduce {
  static constexpr int inputs[] = {kFloat16}, outputs[] = {kFloat32, kFloat32};

  static bool channels_first(const Attributes& attributes) {
    const auto found = attributes.find("layout");
    if (found == attributes.end() || found->second == "NHWC") return false;
    if (found->second == "NCHW") return true;
    throw std::invalid_argument("the layout must be NHWC or NCHW");
  }

  static Shape output_shape(const Attributes& attributes, const Shapes& shapes) {
    if (shapes[0].size() != 4) throw std::invalid_argument("the input must have rank 4");
    return {shapes[0][channels_first(attributes) ? 1 : 3]};
  }

  static void forward(const Attributes& attributes, Tensors& in, Tensors& out) {
    const int64_t channels = out[0].size();
    const int64_t run = channels_first(attributes) ? in[0].shape[2] * in[0].shape[3] : 1;
    std::vector<double> sums(channels), squares(channels);
    for (int64_t i = 0, count = in[0].size(); i < count; ++i) {
      const double x = in[0].data<Half>()[i];
      sums[i / run % channels] += x;
      squares[i / run % channels] += x * x;
    }
    std::copy(sums.begin(), sums.end(), out[0].data<float>());
    std::copy(squares.begin(), squares.end(), out[1].data<float>());
  }
};

const bool registered = [] {
  register_operator<L2LossGrad>("fused_l2loss_grad");
  register_operator<ReluGrad>("fused_relu_grad");
  register_operator<BatchNormUpdate>("fused_bn_update");
  register_operator<BatchNormReduce>("fused_bn_reduce");
  return true;
}();

}  // namespace

// MXNet has already checked that its interface has the version of our lib_api.h.
mxnet::ext::MXReturnValue initialize(int) { return mxnet::ext::MX_SUCCESS; }
