# The backward operators of ATen, called directly, as compilers and custom functions do. Autograd
# checks a cotangent's shape first, so only here must they check it themselves.
format: 1

defaults:
  dtypes: [float32]
  dtypes_reason: Autograd reaches the same kernels, in every dtype.
  views: []
  forms: []
  rejects: [cotangents]
  unsupported: {when: not grad, reason: The forward call is verified under its own name.}

presets:
  images_and_volumes:
    ranks: {x: 4-5}
    attrs: {channels_last: false}
  windows:
    unsupported:
      - when: rounding == "same" or not kernel
        reason: It takes a kernel's size, and rounds the number of windows up or down.
      - when: 0 in x.shape[1:]
        reason: It refuses an empty axis other than the batch's ("non-batch dimensions").
  sized_by_the_cotangent:
    unsupported:
      - when: form and int(form[-1]) > 1
        reason: It takes the size of the forward call's result from the cotangent.

operators:
  adaptive_avg_pool:
    use: images_and_volumes, sized_by_the_cotangent
    name: aten._adaptive_avg_poolNd_backward
    call: spatial("adaptive_avg_pool", {{ x }})({{ x }}, size)
    backward: aten_backward("_adaptive_avg_pool", {{ x }})({{ grad_out }}, {{ x }})
  adaptive_max_pool:
    use: images_and_volumes
    name: aten.adaptive_max_poolNd_backward
    call: spatial("adaptive_max_pool", {{ x }})({{ x }}, size)
    backward: |
      _, places = spatial("adaptive_max_pool", {{ x }})({{ x }}, size, True)
      aten_backward("adaptive_max_pool", {{ x }})({{ grad_out }}, {{ x }}, places)
  average_pool:
    use: images_and_volumes, windows
    name: aten.avg_poolNd_backward
    call: pooled("avg_pool", {{ x }}, kernel, stride, pad, rounding, False, count_include_pad=count_padding)
    backward: |
      window = kernel, stride or [1], pad or [0], rounding == "ceil"
      aten_backward("avg_pool", {{ x }})({{ grad_out }}, {{ x }}, *window, count_padding, None)
  max_pool:
    use: images_and_volumes, windows
    name: aten.max_poolNd_with_indices_backward
    call: pooled("max_pool", {{ x }}, kernel, stride, pad, rounding, False, dilation=dilate or 1)
    backward: |
      window = kernel, stride or [1], pad or [0], dilate or [1], rounding == "ceil"
      _, places = spatial("max_pool", {{ x }})({{ x }}, *window, True)
      aten_backward("max_pool", {{ x }}, "_with_indices")({{ grad_out }}, {{ x }}, *window, places)
  pad_spatial:
    name: aten.padNd_backward
    ranks: 3-5
    attrs: {fill: [edge, reflect]}
    call: >-
      F.pad({{ x }}, last_axis_first(width), {"edge": "replicate"}.get(fill, fill))
    backward: |
      kind = "replication_pad" if fill == "edge" else "reflection_pad"
      aten_backward(kind, {{ x }})({{ grad_out }}, {{ x }}, last_axis_first(width))
  interpolate:
    name: aten.upsample_backward
    attrs: {method: [nearest, linear], channels_last: false, scale: [None]}
    unsupported: {when: method == "nearest" and align_corners, reason: Its nearest mode has no corners.}
    call: interpolated({{ x }}, size, None, method, align_corners, False)
    backward: |
      linear = method == "linear"
      kind = ("", "bi", "tri")[{{ x.rank }} - 3] * linear + method
      settings = size, {{ x.shape }}, *[align_corners] * linear
      aten_backward(f"upsample_{kind}", {{ x }})({{ grad_out }}, *settings)
  grid_sample:
    name: aten.grid_sampler_backward
    call: F.grid_sample({{ x }}, {{ grid }}.movedim(1, -1), align_corners=align_corners)
    backward: |
      settings = {{ grid }}.movedim(1, -1), 0, 0, align_corners, [True, True]
      of_x, of_grid = aten_backward("grid_sampler_", {{ x }})({{ grad_out }}, {{ x }}, *settings)
      of_x, of_grid.movedim(-1, 1)
  softmax, log_softmax:
    name: aten._{{ op }}_backward_data
    attrs: {temperature: [None]}
    call: F.{{ op }}({{ x }}, axis)
    backward: torch.ops.aten._{{ op }}_backward_data({{ grad_out }}, {{ out }}, axis, {{ x }}.dtype)
  layer_norm:
    name: aten.native_layer_norm_backward
    attrs: {axis: [-1]}
    call: F.layer_norm({{ x }}, {{ gamma.shape }}, {{ gamma }}, {{ beta }}, eps)
    backward: |
      aten, scaling = torch.ops.aten, ({{ gamma }}, {{ beta }})
      _, *saved = aten.native_layer_norm({{ x }}, {{ gamma.shape }}, *scaling, eps)
      aten.native_layer_norm_backward({{ grad_out }}, {{ x }}, {{ gamma.shape }}, *saved, *scaling, [True] * 3)
  glu:
    name: aten.glu_backward
    call: F.glu({{ x }}, axis)
    backward: torch.ops.aten.glu_backward({{ grad_out }}, {{ x }}, axis)
