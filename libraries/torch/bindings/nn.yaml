# The layers of torch.nn.
format: 1

operators:
  linear:
    use: cublas
    call: F.linear({{ x }}.flatten(1) if flatten else {{ x }}, {{ w }}, {{ bias }})
  convolution:
    use: cudnn_conv
    name: F.convNd
    call: |
      settings = stride or 1, "same" if pad_end else pad or 0, dilate or 1, groups
      spatial("conv", {{ x }})({{ x }}, {{ w }}, {{ bias }}, *settings)
    unsupported:
      - when: >-
          pad_end is not None and (stride or dilate or
          (pad, pad_end) != tuple(zip(*(((k - 1) // 2, k // 2) for k in w.shape[2:]))))
        reason: It pads the two ends unequally only with padding="same".
  transposed_convolution:
    use: cudnn_conv
    name: F.conv_transposeNd
    call: |
      settings = stride or 1, pad or 0, extra or 0, groups, dilate or 1
      spatial("conv_transpose", {{ x }})({{ x }}, {{ w }}, {{ bias }}, *settings)
    unsupported:
      - {when: size is not None, reason: It has no parameter for the result's size.}
      - when: not x.shape[1]
        reason: It refuses images with no channels ("expected weight to be at least 1 at dimension 0").
  integer_convolution:
    name: F.convNd+int64
    # Its result has the dtype of its operands, and int64 is the one that it dilates.
    call: |
      settings = stride or 1, pad or 0, dilate or 1, groups
      spatial("conv", {{ x }})({{ x }}.long(), {{ w }}.long(), None, *settings).int()
    unsupported: {when: device != "cpu", reason: Its integer convolutions are for the CPU only.}
  im2col:
    call: F.unfold({{ x }}, kernel, dilate or 1, pad or 0, stride or 1)
    unsupported:
      - &images {when: len(kernel) != 2, reason: It is documented for images only.}
      - &only_the_batch_is_empty
        when: 0 in x.shape[1:]
        reason: It refuses an empty axis other than the batch's ("non-zero dimensions").
  col2im:
    use: narrow_sums
    call: F.fold({{ x }}, size, kernel, dilate or 1, pad or 0, stride or 1)
    unsupported: [*images, *only_the_batch_is_empty]
  embedding:
    call: F.embedding({{ rows }}, {{ table }})
    other_dtypes: [int32, int64]
    dtypes_reason: It refuses indices that are not int32 or int64.
    unsupported: {when: (rows >= len(table)).any(), reason: It refuses a row past the table's end.}

  max_pool:
    name: F.max_poolNd
    call: pooled("max_pool", {{ x }}, kernel, stride, pad, rounding, channels_last, dilation=dilate or 1)
    unsupported:
      - {when: rounding == "same", reason: It rounds the number of windows up or down.}
      - *only_the_batch_is_empty
  average_pool:
    name: F.avg_poolNd
    call: >-
      pooled("avg_pool", {{ x }}, kernel, stride, pad, rounding, channels_last,
      count_include_pad=count_padding)
    unsupported:
      - when: device == "cpu" and x.ndim == 5 and dtype in ("float16", "bfloat16")
        reason: The CPU refuses volumes of 16-bit floats ("not implemented for 'Half'").
      - *only_the_batch_is_empty
  adaptive_avg_pool, adaptive_max_pool:
    name: F.{{ op }}Nd
    call: channels_first(spatial("{{ op }}", {{ x }}), {{ x }}, channels_last, size)
  max_unpool:
    name: F.max_unpoolNd
    call: spatial("max_unpool", {{ x }})({{ x }}, {{ indices }}, kernel, stride or 1, pad or 0, size)
    other_dtypes: [int64]
    dtypes_reason: It refuses indices that are not int64.
  upsample_nearest:
    call: F.interpolate(xs[0], scale_factor=scale)
    unsupported:
      - {when: len(xs) > 1, reason: It takes one input.}
      - {<<: *only_the_batch_is_empty, when: "0 in xs[0].shape[1:]"}
  affine_grid:
    use: cublas
    name: F.affine_grid
    call: |
      images = len({{ theta }}), 1, *size
      F.affine_grid({{ theta }}.view(-1, 2, 3), images, align_corners).movedim(-1, 1)
    unsupported:
      - when: not theta.size
        reason: It refuses an empty batch ("Expected non-zero, positive output size").
  grid_sample: F.grid_sample({{ x }}, {{ grid }}.movedim(1, -1), align_corners=align_corners)
  interpolate:
    name: F.interpolate
    call: interpolated({{ x }}, size, scale, method, align_corners, channels_last)
    unsupported:
      - {when: method == "cubic" and x.ndim != 4, reason: Its cubic mode is documented for images only.}
      - when: method == "nearest_exact" and align_corners
        reason: It refuses `align_corners` in the nearest modes.

  batch_norm:
    name: F.batch_norm
    call: |
      own = training and not frozen
      given = (None, None) if own else ({{ mean }}, {{ variance }})
      weight = {{ gamma }} if scaled else None
      F.batch_norm({{ x }}.movedim(axis, 1), *given, weight, {{ beta }}, own, eps=eps).movedim(1, axis)
    unsupported:
      - when: training and not frozen and np.prod(np.delete(x.shape, axis)) == 1
        reason: &lone It refuses a lone value ("Expected more than 1 value per channel").
  layer_norm:
    name: F.layer_norm
    call: |
      rows = {{ x }}.movedim(axis, -1)
      F.layer_norm(rows, {{ gamma.shape }}, {{ gamma }}, {{ beta }}, eps).movedim(-1, axis)
  instance_norm:
    use: narrow_partial_sums
    call: F.instance_norm({{ x }}, weight={{ gamma }}, bias={{ beta }}, eps=eps)
    unsupported:
      - when: set(x.shape[2:]) == {1}
        reason: It refuses a lone value ("Expected more than 1 spatial element").
  group_norm:
    use: narrow_partial_sums
    name: F.group_norm
    call: |
      groups = len({{ gamma }})
      by_channel = (one.repeat_interleave({{ x.shape[1] }} // groups) for one in ({{ gamma }}, {{ beta }}))
      F.group_norm({{ x }}, groups, *by_channel, eps)
    unsupported: {when: x.size == gamma.size, reason: *lone}
  local_response_norm:
    use: wide_on_the_cpu, composite
    call: F.local_response_norm({{ x }}, width, alpha, beta, k)
  softmax, softmin, log_softmax:
    call: F.{{ op }}({{ x }}, axis)
    unsupported: {when: temperature is not None, reason: It has no parameter for a temperature.}
  softmax_cast:
    call: F.softmax({{ x }}, axis, dtype=torch.{{ U }})
    precision:
      - when: U == "float16"
        inputs: float16
        reason: &cast_first With `dtype`, the input is documented to be cast first.
      - {when: U == "bfloat16", inputs: bfloat16, reason: *cast_first}
      - {when: U == "float32" and T == "float64", inputs: float32, working: float32, reason: *cast_first}

  rnn:
    use: cudnn_rnn, composite
    name: torch.nn.RNNBase
    call: recurrent(cell, {{ x }}, {{ weights }}, {{ h }}, None, bidirectional)
  lstm:
    use: cudnn_rnn, composite
    name: torch.nn.LSTM
    call: recurrent("lstm", {{ x }}, {{ weights }}, {{ h }}, {{ c }}, bidirectional)
