# Elementwise functions of one array.
format: 1

operators:
  abs, negative, sign, square: {use: "numbers, flushing", call: "jnp.{{ op }}({{ x }})"}
  round, floor, ceil, trunc: {use: flushing, call: "jnp.{{ op }}({{ x }})"}
  isnan, isinf, isfinite, isposinf, isneginf: jnp.{{ op }}({{ x }})
  invert: {dtypes: [bool, uint8, int32], call: "jnp.invert({{ x }})"}
  logical_not: {dtypes: [bool, int32], call: "jnp.logical_not({{ x }})"}
  stop_gradient: {use: single, call: "lax.stop_gradient({{ x }})"}
  clip: {use: "single, flushing", call: "jnp.clip({{ x }}, low, high)"}
  nan_to_num: {use: single, call: "jnp.nan_to_num({{ x }}, nan=nan, posinf=posinf, neginf=neginf)"}

  sqrt, exp, expm1, log, log1p, sin, cos, tanh: {use: "floats, flushing", call: "jnp.{{ op }}({{ x }})"}
  cbrt, reciprocal, exp2, log2, log10, tan, arcsin, arccos, arctan, sinh, cosh, arcsinh, arccosh, arctanh:
    {use: flushing, dtypes: [bfloat16, float32, float64], call: "jnp.{{ op }}({{ x }})"}
  rsqrt: {use: "floats, flushing", call: "lax.rsqrt({{ x }})"}
  degrees, radians: {use: "single, flushing", call: "jnp.{{ op }}({{ x }})"}
