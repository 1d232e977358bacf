# Elementwise functions of one tensor.
format: 1

operators:
  abs, negative, round, floor, ceil, trunc, sign, square: torch.{{ op }}({{ x }})
  isnan, isinf, isposinf, isneginf, isfinite, logical_not: torch.{{ op }}({{ x }})
  positive: {use: numbers, call: "torch.positive({{ x }})"}
  invert: torch.bitwise_not({{ x }})
  stop_gradient: torch.detach({{ x }})
  cast: {use: stored, name: Tensor.to, call: "{{ x }}.to(torch.{{ U }})"}
  around:
    call: torch.round({{ x }}, decimals=decimals)
    dtypes: [float16, bfloat16, float32, float64]
    dtypes_reason: With `decimals` it refuses integers ("not implemented for 'Int'").
  clip:
    - &clamp
      call: torch.clamp({{ x }}, low, high)
      dtypes: [int8, uint8, int16, int32, int64, float16, bfloat16, float32, float64]
      dtypes_reason: It takes a tensor, and no Python number.
    - <<: *clamp
      call: F.hardtanh({{ x }}, low, high)
      unsupported:
        - when: low is None or high is None or low > high
          reason: It needs both limits, and refuses them if they cross.
  nan_to_num: torch.nan_to_num({{ x }}, nan, posinf, neginf)

  sqrt, rsqrt, reciprocal, exp, expm1, log, log2, log10, log1p, erf, erfinv: &function
    {use: real, call: "torch.{{ op }}({{ x }})"}
  sin, cos, tan, arcsin, arccos, arctan, sinh, cosh, tanh, arcsinh, arccosh, arctanh: *function
  degrees: {use: real, call: "torch.rad2deg({{ x }})"}
  radians: {use: real, call: "torch.deg2rad({{ x }})"}
  gammaln: {use: real, call: "torch.lgamma({{ x }})"}
