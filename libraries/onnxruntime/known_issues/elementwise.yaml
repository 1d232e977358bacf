# Defects of the elementwise functions. Witnesses of 64 elements are long enough for vector code.
format: 1

anchors:
  - &cpu facts["provider"] == "CPUExecutionProvider"

issues:
  - id: integer-power-goes-through-float64
    cause: int64-goes-through-float64
    calls: op.Pow
    ops: power
    target: *cpu
    kind: value
    when: dtype == "int64"
    where: (abs(want) > 2**53) & (abs(got - want) <= abs(want) * 2.0**-52)
    reason: An integer power is computed in float64, so a result past 2^53 loses its last digits.
    witness: {dtype: int64, inputs: {x: [3], y: [34]}}

  - id: cast-rounds-twice
    minor: true
    calls: op.Cast
    target: *cpu
    kind: value
    when: T in ("int32", "uint32", "int64", "uint64", "float64") and U in floats and U not in ("float32", "float64")
    where: got == x.astype("float32").astype(got.dtype)
    reason: >-
      A wider number is rounded to float32 and then again, so one beside a tie may go to the
      further neighbour.
    witness: {dtype: float64+bfloat16, inputs: {x: [1.003906251]}}

  - id: float8-negative-zero-is-true
    minor: true
    calls: op.Cast
    target: *cpu
    kind: value
    when: T.startswith("float8") and U == "bool"
    where: (x == 0) & signbit(x) & got
    reason: An 8-bit -0 becomes true, where ONNX says that both zeros become false.
    witness: {dtype: float8_e4m3fn+bool, inputs: {x: [-0.0]}}

  - id: sign-nan-gives-zero
    minor: true
    calls: op.Sign
    target: *cpu
    kind: nonfinite
    when: dtype in ("float16", "bfloat16")
    where: isnan(x) & (got == 0)
    reason: The sign of a 16-bit NaN is 0. In float32 and float64 it is NaN.
    witness: {dtype: float16, inputs: {x: [nan]}}

  - id: where-loses-negative-zero
    minor: true
    calls: op.Where
    target: *cpu
    kind: value
    where: (want == 0) & signbit(want) & (got == 0)
    reason: A -0 that is chosen from the first tensor becomes 0. Under some broadcasts, so does one from the second.
    witness: {dtype: float32+bool, inputs: {condition: [true], x: [-0.0], y: [1]}}

  - id: float64-sine-is-inexact-near-its-zeros
    minor: true
    calls: op.Sin, op.Cos
    target: *cpu
    kind: value
    when: dtype == "float64"
    where: abs(got - want) <= 2**-50
    reason: >-
      The vector loop's error is absolute, and not relative. So sin(π) and cos(π/2) are -0 there,
      and 1.2e-16 and 6.1e-17 in the scalar loop.
    witness: {dtype: float64, inputs: {x: [3.141592653589793, 1.5707963267948966]}, shapes: {x: 64}}

  - id: log-is-just-past-its-limit
    cause: float32-functions-pass-their-limits
    minor: true
    calls: op.Log
    target: *cpu
    kind: value
    when: dtype == "float32"
    where: (0.5 < x) & (x < 2) & close(got, want)
    reason: Near 1, the vector loop is up to an ULP past the limit of 3.
    witness: {dtype: float32, inputs: {x: [1.1330702304840088]}, shapes: {x: 64}}

  - id: arcsine-is-just-past-its-limit
    cause: float32-functions-pass-their-limits
    minor: true
    calls: op.Asin, op.Acos
    target: *cpu
    kind: value
    when: dtype == "float32"
    where: (abs(x) > 0.5) & close(got, want)
    reason: Beyond ±0.5, the vector loop is up to an ULP past the limit of 4.
    witness: {dtype: float32, inputs: {x: [0.5004398226737976, 0.5710548758506775]}, shapes: {x: 64}}

  - id: tanh-is-inexact-for-tiny-inputs
    cause: float32-functions-pass-their-limits
    minor: true
    calls: op.Tanh
    target: *cpu
    kind: value
    when: dtype == "float32"
    where: (abs(x) < 2**-118) & (abs(got - want) <= bound + 2**-141)
    reason: The numerator of its rational function is about x / 200, which loses digits as a subnormal.
    witness: {dtype: float32, inputs: {x: [7.0e-43]}}

  - id: float64-tanh-passes-its-limit
    minor: true
    calls: op.Tanh
    target: *cpu
    kind: value
    when: dtype == "float64"
    where: (abs(x) > 1) & (abs(got - want) <= bound + 2**-52)
    reason: Near its limits it is up to 7 ULPs off, where 5 are allowed.
    witness: {dtype: float64, inputs: {x: [-13.841143347406636, -13.841143347406636]}}
