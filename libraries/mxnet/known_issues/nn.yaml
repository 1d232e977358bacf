# Dense, convolution, pooling and sampling layers.
format: 1
anchors:
  - &onednn device == "cpu" and options.get("onednn") != "off"
issues:
  - id: dense-empty-batch-backward-raises
    cause: onednn-refuses-empty-arrays
    calls: mx.nd.FullyConnected, mx.npx.fully_connected
    versions: ">=1.7"
    target: *onednn
    kind: [raises, crash]
    when: dtype == "float32" and not len(x)
    message: delay_alloc
    reason: With oneDNN, the backward pass of an empty batch fails an internal check.
    witness: {dtype: float32, shapes: {x: 0x2, w: 1x2, bias: 1}, grad: write}

  - id: dense-no-features-raises
    cause: onednn-refuses-empty-arrays
    minor: true
    calls: mx.nd.FullyConnected, mx.npx.fully_connected
    versions: ">=1.7"
    target: *onednn
    checks: forward, gradient
    kind: raises
    when: dtype == "float32" and not w.shape[1]
    message: could not create a descriptor
    reason: With oneDNN, an input with no features raises, where the result is the bias.
    witness: {dtype: float32, shapes: {x: 2x0, w: 1x0, bias: 1}}

  - id: convolution-empty-batch-raises
    cause: onednn-refuses-empty-arrays
    calls: mx.nd.Convolution, mx.npx.convolution, mx.nd.Deconvolution, mx.npx.deconvolution
    versions: ">=1.7"
    target: *onednn
    checks: forward, gradient
    kind: [raises, crash]
    when: dtype == "float32" and not len(x)
    message: delay_alloc
    reason: With oneDNN, an empty batch fails an internal check, which surfaces at the next wait.
    witness: {dtype: float32, shapes: {x: 0x2x3x3, w: 2x2x1x1, bias: 2}, grad: write}

  - id: convolution-empty-batch-keeps-weight-gradient
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.nd.Convolution, mx.npx.convolution, mx.nd.Deconvolution, mx.npx.deconvolution
    kind: value
    when: not len(x) and "write" in grad
    where: output == "grad_w" and got == buffer
    reason: An empty batch leaves the weight's gradient buffer as it was, instead of writing zeros.
    witness: {dtype: float64, shapes: {x: 0x1x2x2, w: 1x1x1x1}, grad: write}

  - id: convolution-v1-empty-batch-keeps-weight-gradient
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.nd.Convolution_v1
    versions: "<2"
    kind: value
    when: not len(x) and "write" in grad
    where: output == "grad_w" and got == buffer
    reason: An empty batch leaves the weight's gradient buffer as it was, instead of writing zeros.
    witness: {dtype: float64, shapes: {x: 0x1x2x2, w: 1x1x1x1}, grad: write}

  - id: upsampling-empty-batch-keeps-weight-gradient
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.nd.UpSampling
    ops: upsample_filtered
    kind: value
    when: not len(x) and "write" in grad
    where: output == "grad_w" and got == buffer
    reason: An empty batch leaves the bilinear weight's gradient buffer as it was, instead of writing zeros.
    witness: {dtype: float64, shapes: {x: 0x1x2x2, w: 1x1x1x1}, attrs: scale=1, grad: write}

  - id: convolution-pointwise-ignores-add
    cause: grad-req-add-overwrites
    calls: mx.nd.Convolution, mx.npx.convolution
    device: cpu
    kind: value
    when: >-
      "add" in grad and (dtype != "float32" or options.get("onednn") == "off")
      and set(w.shape[2:]) == {1} and set(stride or [1]) == {1} and not any(pad or [])
    where: output == "grad_x" and close(got, want - added_to)
    reason: Without oneDNN, as in float64, a 1x1 convolution overwrites the data's gradient despite grad_req='add'.
    witness: {dtype: float64, shapes: {x: 1x1x2x2, w: 1x1x1x1}, grad: add}

  - id: convolution-v1-strided-dilated-gradient
    cause: col2im-strided-dilated
    calls: mx.nd.Convolution_v1
    versions: "<2"
    kind: value
    when: stride and dilate and any(s > 1 and d > 1 for s, d in zip(stride, dilate))
    where: >-
      output == "grad_x" and abs(got - added_to) <= abs(cotangents[0]).max() * abs(w).sum((0, 2,
      3)).max() + bound
    reason: Along an axis with both a stride and a dilation, the data's gradient goes to the wrong elements.
    witness: {dtype: float32, shapes: {x: 1x1x1x7, w: 1x1x1x2}, attrs: "stride=(1,2),dilate=(1,3)", grad: write}

  - id: deconvolution-strided-dilated
    cause: col2im-strided-dilated
    calls: mx.nd.Deconvolution, mx.npx.deconvolution
    versions: "<2"
    device: cpu
    kind: [value, nonfinite]
    when: >-
      (dtype != "float32" or options.get("onednn") == "off")
      and stride and dilate and any(s > 1 and d > 1 for s, d in zip(stride, dilate))
    where: >-
      ~(abs(got) > abs(x).max() * np.moveaxis(abs(w), 1, 0).reshape(w.shape[1], -1).sum(1).max() +
      (0 if bias is None else abs(bias).max()) + bound) & (isfinite(got) | (not
      all(isfinite(one).all() for one in inputs)))
    reason: Without oneDNN, as in float64, an axis with both a stride and a dilation gets wrong values.
    witness: {dtype: float64, inputs: {x: [[[1, 2]]], w: [[[3, 4]]]}, attrs: "stride=(2,),dilate=(3,)"}

  - id: deconvolution-target-shape-raises
    calls: mx.nd.Deconvolution, mx.npx.deconvolution
    versions: ">=1.8"
    target: *onednn
    checks: forward, gradient
    kind: raises
    when: dtype == "float32" and size
    message: could not create a descriptor
    reason: The oneDNN kernel does not derive its padding from `target_shape`, and raises. Pass `pad` and `adj`.
    witness: {dtype: float32, shapes: {x: 1x1x3, w: 1x1x3}, attrs: "stride=(2,),size=(5,)"}

  - id: im2col-only-2d
    minor: true
    calls: mx.nd.im2col
    versions: ">=1.7"
    checks: forward, gradient
    kind: raises
    when: len(kernel) != 2
    message: must be in range|shape do not match
    reason: im2col is documented for 1-D to 3-D, but fails an internal check on all but 2-D.
    witness: {dtype: float32, shapes: {x: 1x1x3}, attrs: "kernel=(2,)"}

  - id: col2im-3d-gradient-ignores-the-last-axis
    cause: im2col-only-2d
    calls: mx.nd.col2im
    versions: ">=1.7"
    kind: value
    when: len(kernel) == 3 and size[-1] == 1
    where: (got == buffer) | (abs(got - added_to) <= abs(cotangents[0]).max() + bound)
    reason: >-
      A 3-D col2im passes its checks if the last size is 1, but its gradient is then computed as
      for 2-D, and is wrong.
    witness: {dtype: float32, shapes: {x: 1x27x1}, attrs: "kernel=(3,3,3),pad=(1,1,1),size=(1,1,1)", grad: write}

  - id: col2im-only-2d
    cause: im2col-only-2d
    minor: true
    calls: mx.nd.col2im
    versions: ">=1.7"
    checks: forward, gradient
    kind: raises
    when: len(kernel) != 2
    message: must be in range|shape do not match
    reason: col2im is documented for 1-D to 3-D, but fails an internal check on all but 2-D.
    witness: {dtype: float32, shapes: {x: 1x2x2}, attrs: "kernel=(2,),size=(3,)"}

  - id: max-pooling-drops-nan
    cause: maximum-drops-nan
    calls: mx.nd.Pooling, mx.npx.pooling
    ops: max_pool
    kind: nonfinite
    where: >-
      isnan(want) & (got == np.maximum(want_if(x=where(isnan(x), -inf, x)), np.finfo(dtype).min))
    reason: Max pooling passes over a NaN, and gives the largest of the other values.
    witness: {dtype: float32, inputs: {x: [[[[nan, 1]]]]}}

  - id: max-pooling-raises-negative-infinity
    minor: true
    calls: mx.nd.Pooling, mx.npx.pooling
    ops: max_pool
    kind: nonfinite
    where: (want == -inf) & (got == np.finfo(dtype).min)
    reason: A window of nothing but -inf gives the lowest finite number.
    witness: {dtype: float32, inputs: {x: [[[[-inf]]]]}}

  - id: pooling-same-raises
    calls: mx.nd.Pooling, mx.npx.pooling
    ops: max_pool
    checks: forward, gradient
    kind: raises
    when: rounding == "same"
    message: must be in range
    reason: The `same` convention, which exists only for 1-D, reads three paddings and fails an internal check.
    witness: {dtype: float32, shapes: {x: 1x1x3}, attrs: "kernel=(2,),stride=(2,),rounding=same"}

  - id: pooling-empty-batch-raises
    cause: onednn-refuses-empty-arrays
    calls: mx.nd.Pooling, mx.npx.pooling
    versions: ">=1.7"
    ops: max_pool, average_pool
    target: *onednn
    checks: forward, gradient
    kind: [raises, crash]
    when: dtype == "float32" and not len(x)
    message: delay_alloc
    reason: With oneDNN, an empty batch fails an internal check, which surfaces at the next wait.
    witness: {dtype: float32, shapes: {x: 0x2x4x4}, attrs: "kernel=(2,2)", grad: write}

  - id: pooling-v1-max-pads-with-zeros
    calls: mx.nd.Pooling_v1
    versions: "<2"
    ops: max_pool
    kind: [value, nonfinite]
    when: pad
    where: (want < 0) & (got == 0)
    reason: The padding takes part in the maximum as zeros, so a negative window at the border gives 0.
    witness: {dtype: float32, inputs: {x: [[[[-1]]]]}, attrs: "kernel=(3,3),pad=(1,1)"}

  - id: pooling-v1-max-gradient-goes-to-padding
    cause: pooling-v1-max-pads-with-zeros
    calls: mx.nd.Pooling_v1
    versions: "<2"
    ops: max_pool
    kind: value
    when: pad
    where: >-
      (x < 0) & (close(got, added_to) | (abs(got - want) <= abs(cotangents[0]).max() *
      (np.prod(np.ceil(np.divide(kernel, stride or 1))) - 1) + bound))
    reason: A negative window at the border sends its gradient to the zero padding.
    witness: {dtype: float32, inputs: {x: [[[[-1]]]]}, attrs: "kernel=(3,3),pad=(1,1)", grad: write}

  - id: pooling-v1-average-counts-overhang
    calls: mx.nd.Pooling_v1
    versions: "<2"
    ops: average_pool
    checks: forward, gradient
    kind: value
    when: rounding == "ceil" and any((n + 2 * p - k) % s for n, p, k, s in zip(x.shape[2:], pad or (0, 0), kernel, stride))
    # The last windows, or the elements under them.
    where: >-
      (np.indices(got.shape)[2:] >= np.reshape(np.subtract(got.shape[2:], kernel if grad else 1),
      (2, 1, 1, 1, 1))).any(0) & (abs(got - want) <= abs(cotangents[0]).max() * np.prod(kernel) if
      grad else (got / want <= 1) & (got / want >= 0.99 / np.prod(kernel)))
    reason: With the `full` convention, a last window that overhangs is divided by the whole kernel's size, unlike Caffe's and Pooling's.
    witness: {dtype: float32, shapes: {x: 1x1x2x3}, attrs: "kernel=(2,2),stride=(2,2),rounding=ceil"}

  - id: pooling-v1-average-float32-factor
    cause: float32-constant-in-float64
    minor: true
    calls: mx.nd.Pooling_v1
    versions: "<2"
    ops: average_pool
    checks: forward, gradient
    kind: value
    when: dtype == "float64"
    where: abs(got - want) < 2e-7 * (1 + abs(want))
    reason: The average of float64 data is taken with a float32 factor, and has seven right digits.
    witness: {dtype: float64, shapes: {x: 1x1x1x3}, attrs: "kernel=(1,3)"}

  - id: pooling-v1-global-3d-raises
    minor: true
    calls: mx.nd.Pooling_v1
    versions: "<2"
    checks: forward, gradient
    kind: raises
    when: x.ndim == 5 and kernel is None
    message: dimension do not match
    reason: Global pooling of the documented 3-D data fails an internal check.
    witness: {dtype: float32, shapes: {x: 1x1x2x2x2}}

  - id: roi-pooling-drops-nan
    cause: maximum-drops-nan
    calls: mx.nd.ROIPooling, mx.npx.roi_pooling
    kind: nonfinite
    where: isnan(want) & (np.isin(got, x) | (got == np.finfo("float32").min) | (got == -inf))
    reason: A bin's maximum passes over a NaN.
    witness: {dtype: float32, inputs: {x: [[[[nan, 1]]]], regions: [[0, 0, 0, 1, 0]]}, attrs: "bins=(1,1)"}

  - id: roi-pooling-float32-floor
    minor: true
    calls: mx.nd.ROIPooling, mx.npx.roi_pooling
    kind: [value, nonfinite]
    where: (want < got) & (got == np.finfo("float32").min)
    reason: No bin gives less than the lowest finite float32, even of -inf or of float64 data.
    witness: {dtype: float64, inputs: {x: [[[[-1e300]]]], regions: [[0, 0, 0, 0, 0]]}, attrs: "bins=(1,1)"}

  - id: spatial-transformer-ignores-add
    cause: grad-req-add-overwrites
    calls: mx.nd.SpatialTransformer
    kind: value
    when: '"add" in grad'
    where: close(got, want - added_to)
    reason: With grad_req='add', both gradients overwrite their buffers.
    witness: {dtype: float32, shapes: {x: 1x1x2x2}, inputs: {theta: [[0.5, 0, 0, 0, 0.5, 0]]}, attrs: "size=(2,2)", grad: add}

  - id: multibox-target-ignores-images-without-objects
    calls: mx.npx.multibox_target
    kind: value
    when: (objects[:, 0, 0] < 0).any()
    where: output == "classes" and (objects[:, :1, 0] < 0) & (got == -1)
    reason: In an image with no objects, every anchor gets `ignore_label` instead of the background class, so it trains nothing.
    witness: {dtype: float32, inputs: {anchors: [[[0, 0, 1, 1]]], objects: [[[-1, -1, -1, -1, -1]]]}, shapes: {scores: 1x2x1}}
