format: 1

presets:
  no_bool_in_2:
    unsupported:
      when: version(">=2.0.0a0") and dtype == "bool"
      reason: MXNet 2 refuses it ("This operation does not support bool type").
  no_half_sort:
    dtypes: [bool, int8, uint8, int32, int64, float32, float64]
    dtypes_reason: MXNet has no int16, and its sort refuses float16 ("does not support float16").
  legacy_sort:
    dtypes: [int8, uint8, int32, int64, float32, float64]
    dtypes_reason: MXNet has no int16, and its legacy sort refuses bool and float16.

operators:
  sort:
    - {use: [nd, legacy_sort], call: "mx.nd.sort(x, axis=axis)"}
    - {use: [np, no_half_sort], call: "mx.np.sort(x, axis=axis)"}
  sort_descending: {use: [nd, legacy_sort], call: "mx.nd.sort(x, axis=axis, is_ascend=False)"}
  argsort:
    - use: nd, legacy_sort
      call: mx.nd.argsort(x, axis=axis)
      differences: {dtype: float32, reason: The documented default of its `dtype` is float32.}
    - {use: [np, no_half_sort], call: "mx.np.argsort(x, axis=axis)"}
  argsort_descending:
    use: nd, legacy_sort
    call: mx.nd.argsort(x, axis=axis, is_ascend=False, dtype="int64")

  quantile, percentile:
    use: np, float16_steps
    call: mx.np.{{ op }}(x, q, axis=axis, interpolation=method, keepdims=keepdims)
    other_dtypes: [float16, float32, float64]
    differences:
      when: dtype not in floats
      dtype: float32
      reason: Like MXNet's mean, it gives the default float, float32, for integer input.

  unique: {use: [np, no_bool_in_2], call: "mx.np.unique(x, axis=axis)"}
  unique_all:
    use: np, no_bool_in_2
    call: |
      found = mx.np.unique(x, True, True, True, axis=axis)
      tuple(found[n] for n in range(4))
  unique_inverse, unique_counts:
    use: np, no_bool_in_2
    call: |
      found = mx.np.unique(x, return_{{ op[7:] }}=True, axis=axis)
      found[0], found[1]
