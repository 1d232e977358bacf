// The shape of a batch of activations, against which a fused kernel checks its other arguments.
#pragma once

#include "core/tensor.h"
#include "kernels/batch_norm.h"

namespace opn {

class Activations {
 public:
  Activations(opn_in x, opn_layout layout)
      : shape_(shape_of(x, "x")), channel_axis_(layout == OPN_NHWC ? 3 : 1) {
    if (layout != OPN_NHWC && layout != OPN_NCHW) throw invalid() << "unknown layout " << layout;
    if (x->dtype != OPN_FLOAT16) refuse(x->dtype);
    if (shape_.rank != 4) throw invalid() << "x has shape " << shape_ << ", should have four axes";
  }

  Half* tensor(const opn_tensor* t, const char* name) const {
    return data_of<Half>(t, name, shape_);
  }

  Load<Half> load(opn_in t, const char* name) const { return {tensor(t, name)}; }

  float* vector(const opn_tensor* t, const char* name) const {
    return data_of<float>(t, name, Dims{1, {shape_[channel_axis_]}});
  }

  Half* pooled(opn_out t) const {
    return data_of<Half>(t, "out", Dims{2, {shape_[0], shape_[channel_axis_]}});
  }

  Centred centred(opn_in sum, opn_in x) const {
    const int64_t m = element_count(reduced_shape(shape_, only(channel_axis_), false));
    return {load(x, "x"), vector(sum, "sum"), static_cast<float>(m)};
  }

  // In all three, a is the channel.
  Walk walk() const { return Walk(shape_, channels()); }
  Split per_channel() const { return Split(shape_, ~only(channel_axis_), channels()); }
  Split per_image_and_channel() const {
    return Split(shape_, ~(only(0) | only(channel_axis_)), channels());
  }

 private:
  Dims channels() const { return coordinate_strides(channel_axis_, shape_.rank); }

  Dims shape_;
  int channel_axis_;
};

}  // namespace opn
