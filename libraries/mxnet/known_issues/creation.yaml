format: 1

issues:
  - id: full-loses-negative-zero
    cause: python-negative-zero-is-lost
    minor: true
    calls: mx.np.full
    ops: full
    kind: value
    where: (want == 0) & signbit(want) & (got == 0)
    reason: &positive_zero A fill value of -0.0 is taken for 0, and the array is filled with +0.0.
    witness: {dtype: float32, attrs: "shape=(2,), value=-0.0"}
  - id: full-like-loses-negative-zero
    cause: python-negative-zero-is-lost
    minor: true
    calls: mx.np.full_like
    kind: value
    where: (want == 0) & signbit(want) & (got == 0)
    reason: *positive_zero
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: value=-0.0}
  - id: full-like-rounds-large-integers
    cause: python-number-through-float64
    calls: mx.np.full_like
    <<: &through_double
      kind: value
      when: dtype == "int64" and abs(value) > 2**53
      where: got == int(float(value))
      reason: The fill value passes through a double, so an int64 beyond 2^53 loses its low bits.
    witness: {dtype: int64, inputs: {x: [1]}, attrs: value=9007199254740993}
  - id: full-rounds-large-integers
    cause: python-number-through-float64
    calls: mx.np.full
    ops: full
    <<: *through_double
    witness: {dtype: int64, attrs: "shape=(2,), value=9007199254740993"}
  - id: full-misreads-last-digit
    cause: python-float-parsed-inexactly
    minor: true
    calls: mx.np.full
    ops: full
    <<: &last_digit
      kind: value
      when: dtype == "float64" and value % 1
      where: abs(got - want) < 1e-15 * abs(want)
      reason: The fill value is passed as text, and MXNet's parser can be an ULP or two off.
    witness: {dtype: float64, attrs: "shape=(2,), value=0.9598065057057685"}
  - id: full-like-misreads-last-digit
    cause: python-float-parsed-inexactly
    minor: true
    calls: mx.np.full_like
    <<: *last_digit
    witness: {dtype: float64, inputs: {x: [1]}, attrs: value=0.9598065057057685}
  - id: full-like-refuses-subnormals
    cause: parser-refuses-subnormals
    minor: true
    calls: mx.np.full_like
    <<: &subnormal
      kind: raises
      when: 0 < abs(value) < 2.2e-308
      message: Out of range value
      reason: MXNet's parser takes a subnormal fill value for one that is out of range.
    checks: gradient
    witness: {dtype: float64, inputs: {x: [1]}, attrs: value=5e-324}
  - id: full-refuses-subnormals
    cause: parser-refuses-subnormals
    minor: true
    calls: mx.np.full
    ops: full
    <<: *subnormal
    witness: {dtype: float64, attrs: "shape=(2,), value=5e-324"}
  - id: full-empty-leaves-gradient-unwritten
    cause: empty-result-leaves-gradient-unwritten
    versions: ">=1.7"
    calls: mx.np.full
    ops: full_of_tensor
    kind: value
    when: 0 in shape and grad == ["write"]
    where: got == buffer
    reason: If the result is empty, the fill value's gradient keeps its old contents, not zeros.
    witness: {dtype: float32, inputs: {value: 1}, attrs: "shape=(0, 3)", grad: write}

  - id: arange-float16-truncates
    calls: mx.nd.arange, mx.np.arange
    kind: value
    when: dtype == "float16" and (start % 1 or step % 1)
    where: (got == np.trunc(got)) & (abs(got - want) < 1 + bound)
    reason: &truncated >-
      In float16 every value is cut to an integer. Ask for float32 and cast the result.
    witness: {dtype: float16, attrs: "start=0.5, stop=1.25, step=0.5"}
  - id: arange-like-float16-truncates
    cause: arange-float16-truncates
    calls: mx.npx.arange_like
    kind: value
    when: dtype == "float16" and (start % 1 or step % 1)
    where: (got == np.trunc(got)) & (abs(got - want) < 1 + bound)
    reason: *truncated
    witness: {dtype: float16, inputs: {x: [1, 1]}, attrs: "start=0.5, step=0.5"}
  - id: arange-rounds-large-integers
    cause: python-number-through-float64
    calls: mx.nd.arange, mx.np.arange
    kind: shape, value
    when: dtype == "int64" and max(abs(start), abs(stop)) > 2**53
    where: abs(got - want) <= np.spacing(float(max(abs(start), abs(stop))))
    reason: The ends pass through doubles, so beyond 2^53 the values and even the length are wrong.
    witness: {dtype: int64, attrs: "start=9007199254740993, stop=9007199254740994, step=1"}
  - id: window-float64-has-float32-accuracy
    cause: float32-constant-in-float64
    minor: true
    calls: mx.np.hanning, mx.np.hamming, mx.np.blackman
    kind: value
    when: dtype == "float64"
    where: abs(got - want) < 1e-6
    reason: A float64 window is computed with a float32 pi, so only 7 digits are right.
    witness: {dtype: float64, attrs: length=4}
