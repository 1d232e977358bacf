# Elementwise functions of two arrays of one dtype.
format: 1

defaults:
  forms: [extremes]

presets:
  binary:
    call: jnp.{{ op }}({{ x }}, {{ y }})

operators:
  add, multiply: {use: "binary, numbers, flushing"}
  divide: {use: "binary, flushing"}
  subtract, maximum, minimum, power, mod, fmod, floor_divide: {use: "binary, ordered, flushing"}
  hypot, arctan2: {use: "binary, single, flushing"}
  copysign: {use: "binary, single"}
  bitwise_and, bitwise_or, bitwise_xor, lcm: {use: binary, dtypes: [int32]}
  left_shift, right_shift: {use: binary, dtypes: [uint8, int32]}
  equal, not_equal, less, less_equal, greater, greater_equal: {use: "binary, single, flushing"}
  logical_and, logical_or, logical_xor: {use: binary, dtypes: [bool]}
