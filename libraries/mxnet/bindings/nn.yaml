# Network layers. support/nn.py has the helpers whose names start with nn_.
format: 1

presets:
  nn_gemm:
    unsupported:
      - when: dtype == "float16" and device == "cpu"
        reason: MXNet multiplies float16 matrices only on a GPU ("FP16 gemm on cpu not implemented").
  nn_float32:
    dtypes: [float32]
    dtypes_reason: It refuses other dtypes ("Unsupported data type", "Other DTypes are not supported").
  nn_deconvolution:
    unsupported:
      - when: x.ndim == 5 and (dilate or dtype != "float32" or device != "cpu" or options.get("onednn") == "off")
        reason: Deconvolution is documented for 1-D and 2-D. It refuses 3-D unless oneDNN takes the call.
  nn_pooling_v1:
    unsupported:
      - when: channels_last or rounding == "same"
        reason: Pooling_v1 has no `layout`, and no `same` convention.
      - when: x.ndim == 3 or x.ndim == 5 and kernel
        reason: Pooling_v1 refuses 1-D data and 3-D kernels ("3D kernel not implemented").
  nn_softmax_cast:
    precision:
      - {when: T == "float16", working: float16, accumulator: float16, reason: &cast "`dtype` is documented as the output's alone, and the steps keep the input's."}
      - {when: T == "float32", working: float32, reason: *cast}
  nn_rnn:
    unsupported:
      - when: '"add" in grad and (dtype != "float32" or device != "cpu" or options.get("onednn") == "off")'
        reason: Without oneDNN, RNN refuses grad_req='add' ("AddTo is not supported").
      - when: grad and inputs[-1].shape != h.shape and device == "cpu"
        reason: MXNet has "No training support for LSTM with projection on CPU".

operators:
  linear:
    - use: [nd, nn_gemm]
      call: mx.nd.FullyConnected(*nn_given(x, w, bias), num_hidden=dims(w)[0], no_bias=bias is None, flatten=flatten)
    - use: [np, nn_gemm]
      call: mx.npx.fully_connected(*nn_given(x, w, bias), num_hidden=dims(w)[0], no_bias=bias is None, flatten=flatten)

  convolution:
    - use: [nd, nn_gemm]
      call: >-
        mx.nd.Convolution(*nn_given(x, w, bias), **nn_filters(w, bias, dims(w)[0], groups),
        **nn_sliding(stride=stride, pad=pad, dilate=dilate))
    - use: [nd, nn_gemm]
      call: >-
        mx.nd.Convolution_v1(*nn_given(x, w, bias), **nn_filters(w, bias, dims(w)[0], groups),
        **nn_sliding(stride=stride, pad=pad, dilate=dilate))
      unsupported:
        - when: x.ndim != 4
          reason: Convolution_v1 refuses 1-D and 3-D ("1D convolution not supported", "Volume convolution").
    - use: [np, nn_gemm]
      call: >-
        mx.npx.convolution(*nn_given(x, w, bias), **nn_filters(w, bias, dims(w)[0], groups),
        **nn_sliding(stride=stride, pad=pad, dilate=dilate))

  transposed_convolution:
    - use: [nd, nn_gemm, nn_deconvolution]
      call: >-
        mx.nd.Deconvolution(*nn_given(x, w, bias), **nn_filters(w, bias, dims(w)[1] * groups, groups),
        **nn_sliding(stride=stride, pad=pad, dilate=dilate, adj=extra, target_shape=size))
    - use: [np, nn_gemm, nn_deconvolution]
      call: >-
        mx.npx.deconvolution(*nn_given(x, w, bias), **nn_filters(w, bias, dims(w)[1] * groups, groups),
        **nn_sliding(stride=stride, pad=pad, dilate=dilate, adj=extra, target_shape=size))

  upsample_filtered:
    use: [nd, nn_gemm]
    call: mx.nd.UpSampling(x, w, scale=scale, sample_type="bilinear", num_filter=dims(x)[1], num_args=2)

  upsample_nearest:
    use: [nd, float16_steps]
    call: >-
      mx.nd.UpSampling(*xs, scale=scale, sample_type="nearest", num_args=len(xs),
      multi_input_mode="sum" if add else "concat")

  im2col:
    use: nd
    call: mx.nd.im2col(x, kernel=kernel, **nn_sliding(stride=stride, pad=pad, dilate=dilate))

  col2im:
    use: [nd, float16_sums]
    call: mx.nd.col2im(x, output_size=size, kernel=kernel, **nn_sliding(stride=stride, pad=pad, dilate=dilate))

  patch_correlation:
    use: [nd, float16_sums]
    call: >-
      mx.nd.Correlation(a, b, kernel_size=patch, max_displacement=reach, stride1=stride,
      stride2=reach_stride, pad_size=pad, is_multiply=multiply)

  embedding:
    - use: nd
      call: mx.nd.Embedding(rows, table, input_dim=dims(table)[0], output_dim=dims(table)[1], dtype="{{ T }}")
    - use: np
      call: mx.npx.embedding(rows, table, input_dim=dims(table)[0], output_dim=dims(table)[1], dtype="{{ T }}")

  max_pool, sum_pool:
    - use: nd
      call: mx.nd.Pooling(x, pool_type="{{ op[:3] }}", **nn_pooling(x, kernel, stride, pad, rounding, channels_last))
    - use: [nd, nn_pooling_v1]
      call: mx.nd.Pooling_v1(x, pool_type="{{ op[:3] }}", **nn_pooling(x, kernel, stride, pad, rounding, channels_last))
      precision:
        when: op == "sum_pool" and dtype == "float16"
        accumulator: float16
        reason: It adds in half_t, which rounds every result to float16 (mshadow/half.h).
    - use: np
      call: mx.npx.pooling(x, pool_type="{{ op[:3] }}", **nn_pooling(x, kernel, stride, pad, rounding, channels_last))

  average_pool:
    - use: nd
      call: >-
        mx.nd.Pooling(x, pool_type="avg", count_include_pad=count_padding,
        **nn_pooling(x, kernel, stride, pad, rounding, channels_last))
    - use: [nd, nn_pooling_v1, float16_sums]
      call: mx.nd.Pooling_v1(x, pool_type="avg", **nn_pooling(x, kernel, stride, pad, rounding, channels_last))
      unsupported:
        - {when: not count_padding, reason: Pooling_v1 has no `count_include_pad`.}
    - use: np
      call: >-
        mx.npx.pooling(x, pool_type="avg", count_include_pad=count_padding,
        **nn_pooling(x, kernel, stride, pad, rounding, channels_last))

  lp_pool:
    - use: nd
      call: mx.nd.Pooling(x, pool_type="lp", p_value=p, **nn_pooling(x, kernel, stride, pad, rounding, channels_last))
    - use: np
      call: mx.npx.pooling(x, pool_type="lp", p_value=p, **nn_pooling(x, kernel, stride, pad, rounding, channels_last))

  roi_max_pool:
    - {use: nd, call: "mx.nd.ROIPooling(x, regions, pooled_size=bins, spatial_scale=scale)"}
    - {use: np, call: "mx.npx.roi_pooling(x, regions, pooled_size=bins, spatial_scale=scale)"}

  batch_norm:
    - use: [nd, float16_steps]
      adapter: NnNdBatchNorm
      call: >-
        mx.nd.BatchNorm(x, gamma, beta, mean, variance, axis=axis, eps=eps, fix_gamma=not scaled,
        use_global_stats=frozen)
    - use: [nd, float16_steps]
      adapter: NnNdBatchNorm
      # Only its symbol takes the moving statistics.
      modes: [hybridized]
      call: >-
        mx.nd.BatchNorm_v1(data=x, gamma=gamma, beta=beta, moving_mean=mean, moving_var=variance, eps=eps,
        fix_gamma=not scaled, use_global_stats=frozen)
      unsupported: &batch_norm_v1
        - {when: axis % x.ndim != 1, reason: BatchNorm_v1 has no `axis`.}
    - use: [np, float16_steps]
      adapter: NnNpBatchNorm
      call: >-
        mx.npx.batch_norm(x, gamma, beta, mean, variance, axis=axis, eps=eps, fix_gamma=not scaled,
        use_global_stats=frozen)

  batch_norm_statistics:
    - use: [nd, float16_steps]
      adapter: NnNdTrainingStep
      in_place: &moving {new_mean: mean, new_variance: variance}
      call: >-
        mx.nd.BatchNorm(x, mx.nd.ones_like(mean), mx.nd.zeros_like(mean), mean, variance, axis=axis,
        eps=eps, momentum=momentum, output_mean_var=True)
    - use: [nd, float16_steps]
      adapter: NnNdTrainingStep
      in_place: *moving
      modes: [hybridized]
      # Its third output is documented as the variance itself.
      call: |
        y, own_mean, own_variance = mx.nd.BatchNorm_v1(
            data=x, gamma=mx.nd.ones_like(mean), beta=mx.nd.zeros_like(mean), moving_mean=mean,
            moving_var=variance, eps=eps, momentum=momentum, output_mean_var=True)
        y, own_mean, mx.nd.rsqrt(own_variance + eps)
      unsupported: *batch_norm_v1
    - use: [np, float16_steps]
      adapter: NnNpTrainingStep
      in_place: *moving
      call: >-
        mx.npx.batch_norm(x, mx.np.ones_like(mean), mx.np.zeros_like(mean), mean, variance, axis=axis,
        eps=eps, momentum=momentum, output_mean_var=True)

  layer_norm:
    - {use: [nd, float16_steps], call: "mx.nd.LayerNorm(x, gamma, beta, axis=axis, eps=eps)"}
    - {use: [np, float16_steps], call: "mx.npx.layer_norm(x, gamma, beta, axis=axis, eps=eps)"}

  layer_norm_statistics:
    - {use: [nd, float16_steps], call: "mx.nd.LayerNorm(x, gamma, beta, axis=axis, eps=eps, output_mean_var=True)[1:]"}

  instance_norm:
    use: [nd, nn_float32]
    call: mx.nd.InstanceNorm(x, gamma, beta, eps=eps)

  group_norm:
    use: [nd, compensated_float16_sums, float16_steps]
    name: mx.nd.GroupNorm
    call: |
      groups = dims(gamma)[0]
      if MXNET_2:  # which has a gamma and a beta for each channel
          gamma, beta = (mx.nd.repeat(one, dims(x)[1] // groups) for one in (gamma, beta))
      mx.nd.GroupNorm(x, gamma, beta, num_groups=groups, eps=eps)

  l2_normalize:
    use: [nd, float16_sums]
    call: >-
      mx.nd.L2Normalization(x, eps=eps, mode={"sample": "instance", "channels": "channel", "space": "spatial"}[over])
    unsupported:
      - when: over == "channels" and x.ndim < 3
        reason: L2Normalization refuses its channel mode below rank 3.

  local_response_norm:
    use: nd
    call: mx.nd.LRN(x, nsize=width, alpha=alpha, beta=beta, knorm=k)
    unsupported:
      - when: width > x.shape[1] and (dtype != "float32" or options.get("onednn") == "off" or not x.size)
        reason: Without oneDNN, LRN refuses a window wider than the channels ("local size must be smaller").

  softmax, log_softmax:
    - {use: [nd, float16_sums], call: "mx.nd.{{ op }}(x, axis=axis, temperature=temperature)"}
    - {use: [np, float16_sums], call: "mx.npx.{{ op }}(x, axis=axis, temperature=temperature)"}

  softmin:
    use: [nd, float16_sums]
    call: mx.nd.softmin(x, axis=axis, temperature=temperature)

  softmax:
    use: [nd, float16_sums]
    call: mx.nd.SoftmaxActivation(x, mode="instance" if axis in (-1, len(dims(x)) - 1) else "channel")
    unsupported:
      - when: temperature is not None or axis % x.ndim not in (1, x.ndim - 1)
        reason: SoftmaxActivation has no temperature, and works along the last axis or the channels.

  softmax_cast:
    - {use: [nd, nn_softmax_cast], call: "mx.nd.softmax(x, axis=axis, dtype='{{ U }}')"}
    - {use: [np, nn_softmax_cast], call: "mx.npx.softmax(x, axis=axis, dtype='{{ U }}')"}

  ragged_softmax:
    - {use: [nd, float16_sums], call: "mx.nd.softmax(x, lengths, axis=axis, temperature=temperature, use_length=True)"}
    - {use: [np, float16_sums], call: "mx.npx.softmax(x, length=lengths, axis=axis, temperature=temperature, use_length=True)"}

  rnn:
    - use: [nd, nn_gemm, nn_rnn]
      call: mx.nd.RNN(x, weights, h, state_outputs=True, **nn_recurrence(cell, h, None, bidirectional))
    - use: [np, nn_gemm, nn_rnn]
      call: mx.npx.rnn(x, weights, h, state_outputs=True, **nn_recurrence(cell, h, None, bidirectional))

  lstm:
    - use: [nd, nn_gemm, nn_rnn]
      call: mx.nd.RNN(x, weights, h, c, state_outputs=True, **nn_recurrence("lstm", h, c, bidirectional))
    - use: [np, nn_gemm, nn_rnn]
      call: mx.npx.rnn(x, weights, h, c, state_outputs=True, **nn_recurrence("lstm", h, c, bidirectional))

  rnn_sequence:
    - use: [nd, nn_gemm, nn_rnn]
      call: mx.nd.RNN(*nn_given(x, weights, h, c), **nn_recurrence(cell, h, c, bidirectional))
    - use: [np, nn_gemm, nn_rnn]
      call: mx.npx.rnn(*nn_given(x, weights, h, c), **nn_recurrence(cell, h, c, bidirectional))

  affine_grid:
    use: [nd, nn_float32]
    call: mx.nd.GridGenerator(theta, transform_type="affine", target_shape=size)

  flow_grid:
    use: [nd, nn_float32]
    call: mx.nd.GridGenerator(flow, transform_type="warp")

  grid_sample:
    use: [nd, float16_steps]
    call: mx.nd.BilinearSampler(x, grid)

  spatial_transformer:
    use: [nd, nn_gemm]
    call: mx.nd.SpatialTransformer(x, theta, target_shape=size, transform_type="affine", sampler_type="bilinear")

  anchor_boxes:
    use: [np, nn_float32]
    call: mx.npx.multibox_prior(x, sizes=sizes, ratios=ratios, clip=clip, offsets=offsets, steps=steps or (-1, -1))
    unsupported:
      when: 0 in x.shape[2:]
      reason: MXNet refuses an empty image ("Input height should > 0").

  anchor_targets:
    use: [np, nn_float32]
    call: mx.npx.multibox_target(anchors, objects, scores, overlap_threshold=threshold, variances=variances)
    unsupported: {when: form == "long_objects_2", reason: "A label may have further columns, as ImageDetIter's do."}

  decode_detections:
    use: [np, nn_float32]
    call: >-
      mx.npx.multibox_detection(scores, offsets, anchors, clip=clip, threshold=threshold,
      nms_threshold=overlap, force_suppress=across_classes, variances=variances)
