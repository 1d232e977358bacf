# Elementwise functions of one array.
format: 1

anchors:
  - &truncated
    when: dtype in integers
    dtype: dtype
    reason: A legacy operator's result has its input's dtype.
  - &truncated_values
    when: dtype in integers
    want: np.trunc(want)
    reason: An integer result is the real one without its fraction, as `cast` documents.

presets:
  nd_unary:
    call: mx.nd.{{ op }}({{ x }}, **into({{ out }}))
  np_unary:
    call: mx.np.{{ op }}({{ x }}, **into({{ out }}))
  c_cbrt:
    precision:
      - when: dtype == "float64"
        ulps: 4
        reason: MXNet calls the C library's cbrt, which glibc's manual puts at 4 ULP in float64.
  keeps_integers:
    differences: [*truncated, *truncated_values]
  np_real:
    differences:
      - when: dtype in integers
        dtype: float32
        reason: Where NumPy makes float64 of integers, mx.np documents float32, its default dtype.
  floats_by_docs:
    dtypes: [float16, float32, float64]
    dtypes_reason: Its docstring admits floats only.

operators:
  abs, negative, sign, square, floor, ceil, trunc:
    - {use: "nd, over, nd_unary"}
    - {use: "np, over, np_unary"}
  abs:
    - {use: np, call: "mx.np.absolute({{ x }})"}
    - {use: np, call: "mx.np.fabs({{ x }})"}
  trunc:
    - {use: nd, call: "mx.nd.fix({{ x }})"}
    - {use: "np, floats_by_docs", call: "mx.np.fix({{ x }})"}

  round:
    - use: nd, over, nd_unary
      differences:
        - when: dtype in floats and check == "forward"
          want: where(abs(x - np.trunc(x)) == 0.5, np.trunc(x) + np.sign(x), want)
          reason: Its docstring rounds halves away from zero.
    - use: nd
      call: mx.nd.rint({{ x }})
      differences:
        - &halves_down
          when: dtype in floats and check == "forward"
          want: where(abs(x - np.trunc(x)) == 0.5, np.floor(x), want)
          reason: Its docstring rounds halves down.
    - use: np
      call: mx.np.rint({{ x }})
      differences:
        - <<: *halves_down
          reason: The example in its docstring rounds both 1.5 and -1.5 down.
  round, around:
    - &around
      use: np
      call: mx.np.around({{ x }}, {{ "decimals" if attributes else 0 }})
      dtypes: [int8, uint8, int32, int64, float32, float64]
      dtypes_reason: MXNet has no int16, and this call refuses float16.
    - {<<: *around, call: "mx.np.round({{ x }}, {{ 'decimals' if attributes else 0 }})"}
    - {<<: *around, call: "mx.np.round_({{ x }}, {{ 'decimals' if attributes else 0 }})"}

  ? sqrt, rsqrt, reciprocal, exp, expm1, log, log2, log10, log1p, sin, cos, tan, arcsin,
    arccos, arctan, sinh, cosh, tanh, arcsinh, arccosh, arctanh, degrees, radians, erf, erfinv,
    gamma, gammaln
  : {use: "nd, over, nd_unary, keeps_integers"}
  rcbrt:
    use: nd, over, nd_unary, keeps_integers
    precision:
      - when: dtype == "float64"
        ulps: 8.5
        reason: >-
          MXNet divides 1 by the C library's cbrt, which glibc's manual puts at 4 ULP in float64.
          That is up to 8 ULP of the reciprocal, which is then rounded.
  cbrt:
    - {use: "nd, over, nd_unary, keeps_integers, c_cbrt"}
    - {use: "np, over, np_unary, np_real, c_cbrt"}
  exp, expm1, log, log2, log1p, tan, arccos, arctan, tanh, arcsinh, arccosh, arctanh:
    {use: "np, over, np_unary, np_real"}
  degrees, radians: {use: "np, over, np_unary, np_real"}
  sqrt, log10, sin, cos, sinh, cosh: {use: "np, over, np_unary, floats_by_docs"}
  reciprocal, arcsin:
    use: np, over, np_unary
    differences:
      - {<<: *truncated, reason: Its docstring gives the result the input's dtype.}
      - *truncated_values
  degrees:
    - &angles
      use: np
      call: mx.np.rad2deg({{ x }})
      dtypes: [float32, float64]
      dtypes_reason: Its docstring admits float32 and float64 only.
  radians: {<<: *angles, call: "mx.np.deg2rad({{ x }})"}
  erf, erfinv, gamma, gammaln: {use: "np, keeps_integers", call: "mx.npx.{{ op }}({{ x }})"}

  clip:
    - use: nd
      call: mx.nd.clip({{ x }}, low, high)
      unsupported: {when: "None in (low, high)", reason: Both limits are required.}
      differences:
        - when: check == "forward" and low > high
          want: where(isnan(want), want, low)
          reason: Its docstring applies the lower limit last.
    - use: np
      call: mx.np.clip({{ x }}, low, high)
      unsupported:
        when: dtype in scalars and mode == "hybridized"
        reason: A Python number alone makes no graph.
  nan_to_num:
    use: np
    call: mx.np.nan_to_num({{ x }}, nan=nan, posinf=posinf, neginf=neginf)
  isnan, isinf, isposinf, isneginf, isfinite, invert: {use: "np, over, np_unary"}
  invert: {use: np, call: "mx.np.bitwise_not({{ x }})"}

  positive:
    - &passes_on
      use: nd
      call: mx.nd.identity({{ x }})
      dtypes: [bool, int8, uint8, int32, int64, float16, float32, float64]
      dtypes_reason: MXNet has no int16.
  stop_gradient: {<<: *passes_on, call: "mx.nd.BlockGrad({{ x }})"}
  as_loss: {<<: *passes_on, call: "mx.nd.make_loss({{ x }})"}

  cast:
    - {<<: *passes_on, call: "mx.nd.Cast({{ x }}, dtype='{{ U }}')"}
    - {use: np, call: "mx.npx.cast({{ x }}, dtype='{{ U }}')"}
    - &amp
      use: nd
      call: mx.nd.amp_cast({{ x }}, dtype="{{ U }}")
      dtypes: [float16, float32]
      other_dtypes: [float16, float32]
      dtypes_reason: Its docstring casts only between float32 and narrower floats.
  cast_to_widest: {<<: *amp, call: "mx.nd.amp_multicast({{ x }}, {{ y }}, num_outputs=2)"}
  cast_to_narrowest:
    <<: *amp
    call: mx.nd.amp_multicast({{ x }}, {{ y }}, num_outputs=2, cast_narrow=True)
