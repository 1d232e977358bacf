# Defects of the activations, and of softmax.
format: 1

anchors:
  - &cpu facts["provider"] == "CPUExecutionProvider"

issues:
  - id: sigmoid-loses-its-lower-tail
    calls: op.Sigmoid
    target: *cpu
    kind: value
    where: (x < 0) & (abs(got - want) <= bound + (2**-52 if dtype == "float64" else 2**-22))
    reason: >-
      A small result is the difference of two numbers near 0.5 or 1, so its error is absolute.
      In float32, sigmoid(-17) is twice too large, and sigmoid(-18) is 0.
    witness: {dtype: float32, inputs: {x: [-20]}}

  - id: swish-loses-its-lower-tail
    cause: sigmoid-loses-its-lower-tail
    calls: op.Swish, ms.QuickGelu, op.Sigmoid+Mul
    target: *cpu
    kind: value
    where: (x < 0) & (abs(got - want) <= bound + abs(x) * (2**-52 if dtype == "float64" else 2**-22))
    reason: It multiplies x by a sigmoid whose error is absolute.
    witness: {dtype: float32, inputs: {x: [-20]}}

  - id: swiglu-loses-its-lower-tail
    cause: sigmoid-loses-its-lower-tail
    calls: op.Swish+Mul
    target: *cpu
    kind: value
    where: >-
      (gate < 0) & (abs(got - want) <= bound + abs(gate.astype(float) * up) * (2**-52 if dtype == "float64" else 2**-22))
    reason: It multiplies by a sigmoid whose error is absolute.
    witness: {dtype: float32, inputs: {gate: [-20], up: [1]}}

  - id: softsign-infinity-gives-nan
    minor: true
    calls: op.Softsign
    target: *cpu
    kind: nonfinite
    where: isinf(x) & isnan(got)
    reason: It divides infinity by infinity, where the function's limit is ±1.
    witness: {dtype: float32, inputs: {x: [inf]}}

  - id: shrink-rounds-float64-to-float32
    cause: float64-has-float32-accuracy
    calls: op.Shrink
    target: *cpu
    kind: [value, nonfinite]
    when: dtype == "float64"
    where: as_if(x=x.astype("float32").astype(float)) | (abs(got - want) <= 2**-23 * abs(x))
    reason: A float64 element is rounded to float32 on its way through, so 1e39 becomes infinity.
    witness: {dtype: float64, inputs: {x: [1.1]}}

  - id: float64-gelu-has-float32-constants
    cause: float64-has-float32-accuracy
    calls: op.Gelu
    target: *cpu
    kind: value
    when: dtype == "float64" and approximate == "tanh"
    where: abs(got - want) <= 2**-25 * np.minimum(abs(x), 1)
    reason: It has no float64 kernel, and the function that stands in for one has float32 constants.
    witness: {dtype: float64, inputs: {x: [-1]}, attrs: "approximate=tanh"}

  - id: float64-geglu-has-float32-constants
    cause: float64-has-float32-accuracy
    calls: op.Gelu+Mul
    target: *cpu
    kind: value
    when: dtype == "float64" and approximate == "tanh"
    where: abs(got - want) <= 2**-25 * np.minimum(abs(gate), 1) * abs(up)
    reason: Gelu has no float64 kernel, and the function that stands in for one has float32 constants.
    witness: {dtype: float64, inputs: {gate: [-1], up: [1]}, attrs: "approximate=tanh"}

  - &narrow_constants
    id: float16-gelu-has-float16-constants
    minor: true
    calls: ms.Gelu
    target: *cpu
    kind: value
    when: dtype == "float16"
    where: abs(got - want) <= bound + 2**-13 * np.minimum(abs(x.astype(float)), 1)
    reason: >-
      In float16 a function stands in for the kernel. Its steps are in float32, but its constants
      are rounded to float16.
    witness: {dtype: float16, inputs: {x: [-2, -2.25, -2.5]}}

  - <<: *narrow_constants
    id: float16-fast-gelu-has-float16-constants
    cause: float16-gelu-has-float16-constants
    calls: ms.FastGelu
    witness: {dtype: float16, inputs: {x: [-2, -2.25, -2.5]}, attrs: "approximate=tanh"}

  - id: softmax-flushes-subnormal-results
    minor: true
    calls: op.Softmax, softmax+defaults
    target: facts["provider"] == "CPUExecutionProvider" and facts.get("avx512") == "no"
    kind: value
    when: dtype == "float32"
    where: (want < 2**-126) & (got == 0)
    reason: The AVX2 kernel gives 0 for a subnormal probability. The AVX-512 kernel keeps it.
    # Only the AVX2 kernel is known to fail.
    witness: {dtype: float32, inputs: {x: [0, -90]}, intermittent: true}

  - id: float64-log-softmax-drops-nan
    calls: op.LogSoftmax
    target: *cpu
    kind: nonfinite
    when: dtype == "float64"
    # What it takes for the row's largest element is one of them, but beside a NaN may be any.
    where: >-
      isnan(want) & (((largest := x - got - np.log(1e-20)) <= np.fmax.reduce(x, axis, keepdims=True) + 1e-6)
      & (largest >= np.fmin.reduce(x, axis, keepdims=True) - 1e-6)
      | (got == -inf) & ((x == -inf) | (x == inf).any(axis, keepdims=True)))
    reason: >-
      A sum of exponentials that is NaN is replaced by 1e-20. The row's other elements then get
      log-probabilities near +46.
    witness: {dtype: float64, inputs: {x: [1, 2, nan]}}
