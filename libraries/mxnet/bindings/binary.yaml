# Elementwise functions of two operands: of one dtype, of two, or an array and a Python number.
format: 1

macros: |
  {% macro plain(op) %}{{ op.removesuffix("_mixed").removesuffix("_scalar") }}{% endmacro %}
  {% macro legacy(op) -%}
  {{ {
    "subtract": "sub", "multiply": "mul", "divide": "div",
    "less": "lesser", "less_equal": "lesser_equal",
  }.get(op, op) }}
  {%- endmacro %}
  {% macro legacy_function(op) -%}
  {{ {"mod": "modulo", "less": "lesser", "less_equal": "lesser_equal"}.get(plain(op), plain(op)) }}
  {%- endmacro %}

presets:
  broadcast:
    precision: &summed_gradients
      when: grad and "float16" in (T, U) and x.shape != y.shape
      accumulator: float16
      pairwise: true
      reason: The gradient of a broadcast operand is a compensated sum in its own dtype.
    call: mx.nd.broadcast_{{ legacy(op) }}({{ x }}, {{ y }}, **into({{ out }}))
  np_binary:
    precision: *summed_gradients
    call: mx.np.{{ plain(op) }}({{ x }}, {{ y }}, **into({{ out }}))
  nd_scalar:
    call: mx.nd.{{ legacy_function(op) }}({{ x }}, {{ y }})
    dtypes: [float16, float32, float64, pyint, pyfloat]
    dtypes_reason: >-
      A legacy operator documents no promotion, and converts the number to the array's dtype.
  nd_truth:
    differences:
      - dtype: U if T in scalars else T
        reason: Legacy comparisons give 1 and 0 in the operands' dtype, as their docstrings show.
  promotion:
    differences:
      - when: U is not None and (T in floats) != (U in floats)
        dtype: T if T in floats else U
        reason: mx.np documents that an integer and a float array give that float's dtype.
      - when: op.startswith("divide") and T not in floats and U not in floats
        dtype: float32
        reason: true_divide documents float32 for the quotient of integers.
  no_integer_pairs:
    unsupported:
      when: T not in floats and U not in floats and version("<2")
      reason: It refuses two integer dtypes ("does not support combination of").
  no_int16:
    unsupported:
      when: '{T, U} == {"int8", "uint8"}'
      reason: The common type would be int16, and integer pairs are documented as not supported.
  floats_only:
    dtypes: [float16, float32, float64, pyint, pyfloat]
    dtypes_reason: It refuses integers ("Do not support `int` as input").

operators:
  add, subtract, multiply, divide, mod, power, maximum, minimum: {use: "nd, over, broadcast"}
  hypot:
    use: nd, over, broadcast
    differences:
      - when: dtype in integers
        dtype: dtype
        reason: A legacy operator's result has its inputs' dtype.
      - when: dtype in integers
        want: np.trunc(want)
        reason: An integer result is the real one without its fraction, as `cast` documents.
  add, subtract, multiply, divide:
    use: nd
    call: mx.nd.elemwise_{{ legacy(op) }}({{ x }}, {{ y }})
    unsupported: {when: x.shape != y.shape, reason: The elemwise operators do not broadcast.}
  add_n: {use: "nd, float16_sums", call: "mx.nd.add_n(*xs)"}
  equal, not_equal, less, less_equal, greater, greater_equal:
    - {use: "nd, over, broadcast, nd_truth"}
    - {use: "np, over, np_binary"}

  add_scalar, subtract_scalar, multiply_scalar, divide_scalar, mod_scalar:
    {use: "nd, nd_scalar", modes: [imperative]} # mx.sym has no such functions
  power_scalar, maximum_scalar, minimum_scalar: {use: "nd, nd_scalar"}
  "*equal_scalar, less_scalar, greater_scalar":
    {use: "nd, nd_scalar, nd_truth", modes: [imperative]}

  add, subtract, multiply, mod, power, maximum, minimum: {use: "np, over, np_binary"}
  lcm, lcm_*, bitwise_*: {use: "np, over, np_binary"}
  "*equal_mixed, less_mixed, greater_mixed, *equal_scalar, less_scalar, greater_scalar":
    {use: "np, over, np_binary"}
  add_mixed, multiply_mixed, power_mixed: {use: "np, over, np_binary, promotion, no_int16"}
  subtract_mixed, mod_mixed: {use: "np, over, np_binary, promotion, no_integer_pairs, no_int16"}
  add_scalar, subtract_scalar, multiply_scalar, mod_scalar, power_scalar, divide_scalar:
    {use: "np, over, np_binary, promotion"}
  maximum_*, minimum_*, copysign*, ldexp*: {use: "np, over, np_binary, promotion"}
  hypot*, arctan2*: {use: "np, over, np_binary, floats_only"}
  divide, divide_mixed, divide_scalar:
    {use: "np, promotion", call: "mx.np.true_divide({{ x }}, {{ y }})", precision: *summed_gradients}
  divide_mixed: {use: "np, over, np_binary, promotion"}
  mod, mod_scalar: {use: "np, promotion", call: "mx.np.remainder({{ x }}, {{ y }})", precision: *summed_gradients}
  polyval: {use: "np, float16_sums", call: "mx.np.polyval({{ p }}, {{ x }})"}
