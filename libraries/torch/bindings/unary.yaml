# Elementwise functions of one tensor.
format: 1

operators:
  abs, negative, round, floor, ceil, trunc, sign, square:
    {use: over, call: "torch.{{ op }}({{ x }}, out={{ out }})"}
  isnan, isinf, isfinite: torch.{{ op }}({{ x }})
  isposinf, isneginf, logical_not: {use: over, call: "torch.{{ op }}({{ x }}, out={{ out }})"}
  positive: {use: numbers, call: "torch.positive({{ x }})"}
  invert: {use: over, call: "torch.bitwise_not({{ x }}, out={{ out }})"}
  stop_gradient: torch.detach({{ x }})
  cast: {use: stored, name: Tensor.to, call: "{{ x }}.to(torch.{{ U }})"}
  around:
    use: over
    call: torch.round({{ x }}, decimals=decimals, out={{ out }})
    dtypes: [float16, bfloat16, float32, float64]
    dtypes_reason: With `decimals` it refuses integers ("not implemented for 'Int'").
  clip:
    - &clamp
      use: over
      call: torch.clamp({{ x }}, low, high, out={{ out }})
      dtypes: [int8, uint8, int16, int32, int64, float16, bfloat16, float32, float64]
      dtypes_reason: It takes a tensor, and no Python number.
    - <<: *clamp
      use: []
      call: F.hardtanh({{ x }}, low, high)
      unsupported:
        - when: low is None or high is None or low > high
          reason: It needs both limits, and refuses them if they cross.
  nan_to_num: {use: over, call: "torch.nan_to_num({{ x }}, nan, posinf, neginf, out={{ out }})"}

  sqrt, rsqrt, reciprocal, exp, expm1, log, log2, log10, log1p, erf, erfinv: &function
    {use: "real, over", call: "torch.{{ op }}({{ x }}, out={{ out }})"}
  sin, cos, tan, arcsin, arccos, arctan, sinh, cosh, arcsinh, arccosh, arctanh: *function
  tanh: {<<: *function, use: "real, over, gradient_from_the_result"}
  degrees: {use: "real, over", call: "torch.rad2deg({{ x }}, out={{ out }})"}
  radians: {use: "real, over", call: "torch.deg2rad({{ x }}, out={{ out }})"}
  gammaln: {use: "real, over", call: "torch.lgamma({{ x }}, out={{ out }})"}
