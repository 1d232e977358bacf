# Elementwise functions of several tensors, and comparisons.
format: 1

macros: |
  {% macro arithmetic(op) -%}
  op.{{ op[:3].title() }}
  {%- endmacro %}

presets:
  truths:
    dtypes: [bool]
    other_dtypes: [bool]
    dtypes_reason: ONNX defines it for bool.

operators:
  add, subtract, multiply, divide, power, maximum, minimum: "{{ arithmetic(op) }}(x, y)"
  # The number is an initialiser, which the optimiser looks at.
  add_scalar, subtract_scalar, multiply_scalar, divide_scalar, power_scalar:
    dtypes: [float32, float64]
    other_dtypes: [pyint, pyfloat]
    dtypes_reason: ONNX does not promote, so a number must keep its value in the tensor's dtype.
    call: "{{ arithmetic(op) }}(x, scalar(y, x.dtype))"
  power_mixed:
    use: floats
    other_dtypes: [int32, int64, float16, float32, float64]
    call: op.Pow(x, y)
    differences: {dtype: T, reason: The result has the dtype of the base.}
  trunc_divide:
    dtypes: [int8, uint8, int16, uint16, int32, uint32, int64, uint64]
    dtypes_reason: Div truncates only integers.
    call: op.Div(x, y)
  mod:
    call: op28.Mod(x, y)
    unsupported: {when: dtype not in floats and (y == 0).any(), reason: It refuses "Integer modulo by zero".}
  fmod: op28.Mod(x, y, fmod=1)
  add_n: {use: floats, call: op.Sum(*xs)}
  bitwise_and, bitwise_or, bitwise_xor: op.{{ op.title().replace("_", "") }}(x, y)
  left_shift, right_shift: op28.BitShift(x, y, direction="{{ op[:-6].upper() }}")
  equal, less, greater: op.{{ op.title() }}(x, y)
  less_equal, greater_equal: op.{{ op[:-6].title() }}OrEqual(x, y)
  not_equal: {name: op.Equal+Not, call: "op.Not(op.Equal(x, y))"}
  logical_and, logical_or, logical_xor: {use: truths, call: "op.{{ op[8:].title() }}(x, y)"}
  where: {other_dtypes: [bool], dtypes_reason: Its condition is bool., call: "op.Where(condition, x, y)"}
