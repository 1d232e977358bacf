# Convolutions, pooling, resizing, normalisations, recurrent layers and losses.
format: 1

defaults: {use: floats}

presets:
  channels_first:
    attrs: {channels_last: false}
    limits_reason: ONNX's images have their channels first.
  pool:
    unsupported: {when: "0 in x.shape[1:]", reason: It refuses them ("Only N can be zero").}
  lp_pool:
    call: op.LpPool(x, p=p, **pooling(x, kernel, stride, pad, dilate, pad_end, rounding))
  stacked:
    precision:
      when: dtype == "float16" and len(h) > 1 + bidirectional
      working: float16
      accumulator: float32
      reason: Each layer is a node, whose result has the input's dtype.
  function:
    precision:
      when: dtype == "float16"
      working: float16
      accumulator: float32
      reason: It has no kernel. ONNX defines it by other operators, whose results have the input's dtype.
  global_pool:
    unsupported: {when: max(size) > 1, reason: It pools each image to one pixel.}

operators:
  convolution: op.Conv(x, const(w), const(bias), group=groups, **window(x.ndim - 2, stride, pad, dilate, pad_end))
  transposed_convolution:
    name: op.ConvTranspose
    call: |
      settings = window(x.ndim - 2, stride, pad, dilate, pad_end)
      settings.update({"output_shape": size, "pads": None} if size else {"output_padding": extra})
      op.ConvTranspose(x, const(w), const(bias), group=groups, **settings)
  col2im:
    call: op.Col2Im(x, size, kernel, **window(len(size), stride, pad, dilate))
    unsupported: {when: "not x.shape[1]", reason: It refuses no channels ("must be a positive multiple").}

  max_pool:
    use: [pool, channels_first]
    call: op.MaxPool(x, **pooling(x, kernel, stride, pad, dilate, pad_end, rounding))
  average_pool:
    use: [pool, channels_first]
    call: op.AveragePool(x, count_include_pad=count_padding, **pooling(x, kernel, stride, pad, dilate, pad_end, rounding))
  lp_pool:
    - {use: [pool, channels_first, lp_pool], attrs: {p: 2, channels_last: false}}
    - name: op.LpPool+odd
      use: [pool, lp_pool]
      attrs: {p: [1, 3], channels_last: false}
      domain: [0, inf]
      limits_reason: ONNX takes a norm, where the catalog's odd powers keep their sign.
  adaptive_avg_pool: {use: global_pool, call: op.GlobalAveragePool(x)}
  adaptive_max_pool: {use: global_pool, call: op.GlobalMaxPool(x)}
  roi_max_pool: op21.MaxRoiPool(x, regions, pooled_shape=bins, spatial_scale=scale)
  max_unpool:
    other_dtypes: [int64]
    name: op.MaxUnpool
    call: |
      spread = size or np.multiply(np.subtract(x.shape[2:], 1), stride or 1) + kernel - 2 * np.array(pad or 0)
      # ONNX's indices count through the whole tensor.
      firsts = np.arange(x.shape[0] * x.shape[1]).reshape(x.shape[:2] + (1,) * len(kernel)) * np.prod(spread)
      op.MaxUnpool(x, op.Add(indices, firsts), size and [*x.shape[:2], *size], kernel_shape=kernel, **window(len(kernel), stride, pad, None))

  interpolate:
    name: op.Resize
    unsupported: {when: method == "cubic" and x.ndim != 4, reason: Its cubic mode refuses all but images.}
    call: |
      inputs, settings = resizing(x, size, scale, method, align_corners)
      op.Resize(x, *inputs, **settings)
  grid_sample: op.GridSample(x, op.Transpose(grid, perm=[0, 2, 3, 1]), align_corners=align_corners)
  affine_grid:
    name: op.AffineGrid
    call: |
      grid = op.AffineGrid(op.Reshape(theta, [-1, 2, 3]), [theta.shape[0], 1, *size], align_corners=align_corners)
      op.Transpose(grid, perm=[0, 3, 1, 2])

  batch_norm:
    attrs: {axis: 1, scaled: true}
    name: op.BatchNormalization
    call: |
      learns = training and not frozen
      parameters = map(const, (gamma, beta, mean, variance))
      op.BatchNormalization(x, *parameters, epsilon=eps, training_mode=learns, outputs=3 if learns else 1)[0]
  layer_norm:
    unsupported:
      - {when: axis % x.ndim != x.ndim - 1, reason: It normalises all the axes from `axis` on.}
      - {when: not gamma.size, reason: It refuses empty rows ("must be at least 1").}
    call: op.LayerNormalization(x, const(gamma), const(beta), axis=axis, epsilon=eps)
  instance_norm: op.InstanceNormalization(x, const(gamma), const(beta), epsilon=eps)
  group_norm:
    name: op.GroupNormalization
    call: |
      by_channel = [const(one).repeat(x.shape[1] // gamma.shape[0]) for one in (gamma, beta)]
      statistics = onnx_type("{{ "float64" if T == "float64" else "float32" }}")
      op.GroupNormalization(x, *by_channel, num_groups=gamma.shape[0], epsilon=eps, stash_type=statistics)
  local_response_norm: op.LRN(x, size=width, alpha=alpha, beta=beta, bias=k)

  rnn:
    - {name: op.RNN, use: stacked, attrs: {cell: [relu, tanh]}, call: &one_state "recurrent(cell, x, weights, [h], bidirectional)"}
    - {name: op.GRU, use: stacked, attrs: {cell: [gru]}, call: *one_state}
  lstm:
    name: op.LSTM
    use: stacked
    unsupported: {when: h.shape != c.shape, reason: ONNX's LSTM has no projection.}
    call: recurrent("lstm", x, weights, [h, c], bidirectional)

  nll_loss:
    use: function
    call: op.NegativeLogLikelihoodLoss(x, label, const(weight), ignore_index=ignore_index, reduction=reduction)
  cross_entropy:
    use: function
    call: op.SoftmaxCrossEntropyLoss(x, label, const(weight), ignore_index=ignore_index, reduction=reduction)
