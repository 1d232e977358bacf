# Elementwise functions of two operands: of one dtype, of two, or a tensor and a Python number.
format: 1

macros: |
  {% macro function(op) -%}
  {% set plain = op.removesuffix("_mixed").removesuffix("_scalar") -%}
  torch.{{ {"mod": "remainder", "power": "pow", "equal": "eq"}.get(plain, plain) }}
  {%- endmacro %}

presets:
  binary:
    call: "{{ function(op) }}({{ x }}, {{ y }})"
  tensors:
    call: "{{ function(op) }}({{ x }}, {{ y }}, out={{ out }})"
  mixed:
    call: "{{ function(op) }}(*dimensioned({{ x }}, {{ y }}))"
  promotion:
    differences:
      - when: (T in floats) != (U in floats)
        dtype: T if T in floats else U
        reason: A float tensor keeps its dtype beside an integer one or a Python number.
      - when: T not in floats and U not in floats and want_dtype in floats
        dtype: float32
        reason: A float result of no float tensor has the default dtype, which is float32.
  no_bool:
    unsupported:
      - when: '"bool" in (T, U)'
        reason: It refuses them ("Subtraction, the `-` operator, with a bool tensor is not supported").
  no_zero_divisor:
    unsupported:
      - when: not {T, U} & {*floats, "pyfloat"} and x.size and not y.all()
        reason: Integer division by zero is documented to raise, or on a GPU to give any value.
      - when: grad and T in scalars
        reason: It refuses this form ("derivative for aten::remainder is not implemented").

operators:
  add, subtract, multiply, divide, power, maximum, minimum, lcm: {use: "tensors, over"}
  bitwise_and, bitwise_or, bitwise_xor: {use: "tensors, over"}
  equal, not_equal, less, less_equal, greater, greater_equal: {use: "tensors, over"}
  mod: {use: "tensors, over, no_zero_divisor"}
  hypot: {use: "tensors, over, floats"}
  arctan2, copysign, ldexp: {use: "tensors, over, real"}
  logical_and, logical_or, logical_xor:
    use: tensors, over
    dtypes: [bool, int8, uint8, int16, int32, int64, float16, bfloat16, float32, float64]
    dtypes_reason: It takes tensors, and no Python number.

  add_mixed, multiply_mixed, divide_mixed, power_mixed: &mixed {use: "mixed, promotion"}
  subtract_mixed: {use: "mixed, promotion, no_bool"}
  mod_mixed: {use: "mixed, promotion, no_zero_divisor"}
  maximum_mixed, minimum_mixed, arctan2_mixed, copysign_mixed, ldexp_mixed: *mixed
  lcm_mixed, bitwise_and_mixed, bitwise_or_mixed, bitwise_xor_mixed: {use: mixed}
  equal_mixed, not_equal_mixed, less_mixed, less_equal_mixed, greater_mixed, greater_equal_mixed:
    use: mixed
    differences:
      - when: (T in floats) != (U in floats)
        want: >-
          getattr(np, op.removesuffix("_mixed"))(*(v.astype(T if T in floats else U) for v in inputs))
        reason: By type promotion, an integer tensor is first rounded to the float one's dtype.
      - when: (T in floats) != (U in floats) and "float16" in (T, U) and facts["compile"] == "inductor"
        want: getattr(np, op.removesuffix("_mixed"))(*(v.astype("float32") for v in inputs))
        reason: Inductor keeps 16-bit values in float32 within a kernel, unless `emulate_precision_casts` is set.

  add_scalar, multiply_scalar, divide_scalar, power_scalar: {use: "binary, promotion"}
  subtract_scalar: {use: "binary, promotion, no_bool"}
  mod_scalar: {use: "binary, promotion, no_zero_divisor"}
  bitwise_and_scalar, bitwise_or_scalar, bitwise_xor_scalar: {use: binary}
  # Only the operators take a number on the left.
  equal_scalar: {name: Tensor.__eq__, call: "{{ x }} == {{ y }}"}
  not_equal_scalar: {name: Tensor.__ne__, call: "{{ x }} != {{ y }}"}
  less_equal_scalar: {name: Tensor.__le__, call: "{{ x }} <= {{ y }}"}
  greater_scalar: {name: Tensor.__gt__, call: "{{ x }} > {{ y }}"}
  less_scalar: {name: Tensor.__lt__, call: "{{ x }} < {{ y }}"}
  greater_equal_scalar: {name: Tensor.__ge__, call: "{{ x }} >= {{ y }}"}
