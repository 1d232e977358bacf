format: 1

anchors:
  - &all_axes
    when: axis == ()
    reason: To a legacy reduction, `axis=()` means every axis.
  - &no_elements
    when: x.size == 0
    reason: The legacy max and min refuse any empty input ("Reduction input's size should > 0").
  - &floats_only_before_1_7
    when: version("<1.7") and dtype in integers
    reason: MXNet 1.6 refuses to search integers ("only support floating point types").
  - &float32_result
    when: dtype not in floats
    dtype: float32
    reason: The docstring gives float32 as the result for integer input.
  - &wide_total
    when: dtype in ("int8", "uint8", "int32")
    dtype: int64
    reason: The docstring gives the platform's default integer as the result for narrower ones.
  - &gradient_in_its_dtype
    - when: grad and T == "float16"
      working: float16
      reason: The backward pass computes in the gradient's dtype, and half_t rounds every step.
    - when: grad and T == "float32"
      working: float32
      reason: The backward pass computes in the gradient's dtype, not in the wider `dtype`.
  - &half_accumulator
    when: (U or T) == "float16"
    accumulator: float16
    reason: By its docstring, the accumulator has the result's dtype.
  - &one_value
    shape: want_shape or (1,)
    reason: A legacy reduction over everything has the shape (1,), whatever the shape semantics.

presets:
  reducing:
    differences:
      <<: *one_value
      when: x.ndim or not keepdims
  whole:
    differences: *one_value
  no_bool_in_2:
    unsupported:
      when: version(">=2.0.0a0") and dtype == "bool"
      reason: MXNet 2 refuses it ("This operation does not support bool type").
  np_finding:
    unsupported: *floats_only_before_1_7
  finding:
    unsupported: *floats_only_before_1_7
    differences:
      dtype: dtype
      reason: Legacy operators give indices in the input's dtype.
  flagging:
    differences:
      dtype: float32
      reason: The answer is a float32 1 or 0, as legacy operators give for truth values.

operators:
  sum, mean:
    - {use: [nd, reducing, compensated_float16_sums], call: "mx.nd.{{ op }}(x, axis=axis, keepdims=keepdims)"}
    - {use: [np, compensated_float16_sums], call: "mx.np.{{ op }}(x, axis=axis, keepdims=keepdims)"}
  max, min:
    - use: nd, reducing
      call: mx.nd.{{ op }}(x, axis=axis, keepdims=keepdims)
      unsupported: *no_elements
    - {use: np, call: "mx.np.{{ op }}(x, axis=axis, keepdims=keepdims)"}
    - {use: np, call: "mx.np.a{{ op }}(x, axis=axis, keepdims=keepdims)"}
  nansum:
    use: nd, reducing, compensated_float16_sums
    call: mx.nd.nansum(x, axis=axis, keepdims=keepdims)
    unsupported: *all_axes
  prod, nanprod:
    use: nd, reducing, float16_steps
    call: mx.nd.{{ op }}(x, axis=axis, keepdims=keepdims)
    unsupported: *all_axes
  prod:
    - {use: np, call: "mx.np.prod(x, axis=axis, keepdims=keepdims)", differences: *wide_total}
    - {use: np, call: "mx.np.product(x, axis=axis, keepdims=keepdims)"}
  sum_except, mean_except:
    use: nd, reducing, compensated_float16_sums
    call: &excluding mx.nd.{{ op[:-7] }}(x, axis=axis, keepdims=keepdims, exclude=True)
  prod_except: {use: [nd, reducing, float16_steps], call: *excluding}
  max_except, min_except: {use: [nd, reducing], call: *excluding, unsupported: *no_elements}
  sum_as, mean_as, prod_as:
    use: np, compensated_float16_sums
    call: mx.np.{{ op[:-3] }}(x, axis=axis, keepdims=keepdims, dtype="{{ U }}")
    precision: *gradient_in_its_dtype
    unsupported:
      when: (T, U) == ("bool", "float16")
      reason: MXNet refuses a float16 result for bool input, and lists the dtypes that it gives.
  var_as:
    use: np, no_bool_in_2
    call: mx.np.var(x, axis=axis, keepdims=keepdims, dtype="{{ U }}")
  count_true: {use: np, call: "mx.np.sum(x, axis=axis, keepdims=keepdims)"}
  integer_mean:
    use: np
    call: mx.np.mean(x, axis=axis, keepdims=keepdims)
    differences: *float32_result

  lp_norm:
    use: nd, reducing, compensated_float16_sums, float16_steps
    call: mx.nd.norm(x, ord=order, axis=axis, keepdims=keepdims)
  lp_norm_as:
    use: nd, reducing
    call: mx.nd.norm(x, ord=order, axis=axis, keepdims=keepdims, out_dtype="{{ U }}")
  multi_sum_sq:
    use: nd, float16_steps
    name: mx.nd.multi_sum_sq
    call: without_gradient(mx.nd.multi_sum_sq(*xs, num_arrays=len(xs)))
    differences:
      dtype: float32
      reason: &float32_sums The sums are float32, as the LARS update that reads them requires.
    precision: {when: dtype == "float64", working: float32, reason: *float32_sums}
  all_finite:
    use: nd, whole, flagging
    name: mx.nd.all_finite
    call: without_gradient(mx.nd.all_finite(x))
  multi_all_finite:
    use: nd, whole, flagging
    name: mx.nd.multi_all_finite
    call: without_gradient(mx.nd.multi_all_finite(*xs, num_arrays=len(xs)))

  argmax, argmin:
    - {use: [nd, finding], call: "mx.nd.{{ op }}(x, axis=axis, keepdims=keepdims)"}
    - use: np, np_finding
      name: mx.np.{{ op }}
      call: |
        index = argmax_as_int64(mx.np.{{ op }}(x, axis=axis))
        mx.np.expand_dims(index, axis) if keepdims else index
  flat_argmax, flat_argmin:
    use: np, np_finding
    name: mx.np.{{ op[5:] }}
    call: argmax_as_int64(mx.np.{{ op[5:] }}(x))
    dtypes: [int8, uint8, int32, int64, float16, float32, float64]
    dtypes_reason: MXNet has no int16, and the docstring leaves out bool.
  row_argmax:
    use: nd, finding
    name: mx.nd.argmax_channel
    call: without_gradient(mx.nd.argmax_channel(x))

  var, std:
    use: np, no_bool_in_2, compensated_float16_sums, float16_steps
    call: mx.np.{{ op }}(x, axis=axis, keepdims=keepdims, ddof=ddof)
    differences: *float32_result
  moments:
    use: nd, reducing, compensated_float16_sums, float16_steps
    call: |
      both = mx.nd.moments(x, tuple(range(len(dims(x)))) if axis is None else axis, keepdims)
      both[0], both[1]
    unsupported:
      when: axis == () or x.ndim == 0
      reason: It refuses an empty list of axes ("Empty axes is not supported").
  average:
    use: np, compensated_float16_sums, float16_steps, no_bool_in_2
    call: mx.np.average(x, axis=axis, weights=weights)
    differences: *float32_result
  average_and_weight:
    use: np, compensated_float16_sums, float16_steps
    call: |
      both = mx.np.average(x, axis=axis, weights=weights, returned=True)
      both[0], both[1]
  histogram:
    use: np
    call: |
      both = mx.np.histogram(x, bins=bins, range=(low, high))
      both[0], both[1]
  histogram_by_edges: {use: np, call: "mx.np.histogram(x, bins=edges)[0]"}
  bincount: {use: np, call: "mx.np.bincount(x, minlength=minlength)"}
  weighted_bincount:
    use: np
    call: mx.np.bincount(x, weights, minlength=minlength)
    other_dtypes: [int8, uint8, int32, int64, float16, float32, float64]
    precision:
      when: U == "float16"
      accumulator: float16
      reason: Each weight is added to its bin, which has the weights' dtype.

  cumsum:
    - use: nd
      call: mx.nd.cumsum(x, axis=axis)
      differences: *wide_total
      precision: *half_accumulator
    - use: np
      call: mx.np.cumsum(x, axis=axis)
      differences: *wide_total
      precision: *half_accumulator
  cumsum_as:
    - use: nd
      call: mx.nd.cumsum(x, axis=axis, dtype="{{ U }}")
      precision: [*half_accumulator, *gradient_in_its_dtype]
    - use: np
      call: mx.np.cumsum(x, axis=axis, dtype="{{ U }}")
      precision: [*half_accumulator, *gradient_in_its_dtype]
  diff: {use: [np, float16_steps, no_bool_in_2], call: "mx.np.diff(x, n=n, axis=axis)"}
  ediff1d:
    use: np
    call: |
      begin, end = to_begin if first is None else first, to_end if last is None else last
      mx.np.ediff1d(x, to_begin=begin, to_end=end)
  trace: {use: [np, float16_sums], call: "mx.np.trace(x, offset, axis1, axis2)"}

  # MXNet lacks these, so each is a chain of its operators (support/composed.py).
  mean_square:
    use: nd, reducing
    name: composed.mean_square
    call: |
      squares = mx.nd.square(composed_wide(x, "{{ T }}"))
      mx.nd.cast(mx.nd.mean(squares, axis=axis, keepdims=keepdims), "{{ T }}")
  logsumexp:
    use: nd, reducing
    name: composed.logsumexp
    unsupported: *no_elements
    call: |
      top, weights = composed_shifted(composed_wide(x, "{{ T }}"), axis)
      result = top + mx.nd.log(mx.nd.sum(weights, axis=axis, keepdims=True))
      # Summing over axes of length 1 only removes them.
      mx.nd.cast(mx.nd.sum(result, axis=axis, keepdims=keepdims), "{{ T }}")
  logsumexp_grad:
    use: nd
    name: composed.logsumexp_grad
    rejects: []  # Its steps broadcast.
    unsupported: *no_elements
    call: |
      _, weights = composed_shifted(composed_wide(x, "{{ T }}"), axis)
      total, g = mx.nd.sum(weights, axis=axis, keepdims=True), composed_wide(dy, "{{ T }}")
      if dims(x):
          g = mx.nd.reshape(g, onp.zeros(dims(x), bool).any(axis, keepdims=True).shape)
      mx.nd.cast(mx.nd.broadcast_mul(weights, g / total), "{{ T }}")
  kl_div:
    use: nd
    name: composed.kl_div
    differences:
      when: reduction != "none"
      shape: want_shape or (1,)
      reason: A legacy reduction over everything has the shape (1,), whatever the shape semantics.
    call: |
      p, t = composed_wide(prediction, "{{ T }}"), composed_wide(target, "{{ T }}")
      result = t * (mx.nd.log(mx.nd.where(t == 0, p, t)) - mx.nd.log(p))
      if reduction == "batchmean":
          result = mx.nd.mean(result, axis=0, exclude=True)
      elif reduction != "none":
          result = getattr(mx.nd, reduction)(result)
      mx.nd.cast(result, "{{ T }}")
