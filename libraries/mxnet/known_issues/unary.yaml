# Defects of the elementwise functions of one array.
format: 1

issues:
  - id: int64-through-float64
    calls: >-
      mx.nd.abs, mx.np.abs, mx.np.absolute, mx.np.fabs, mx.nd.floor, mx.np.floor, mx.nd.ceil,
      mx.np.ceil, mx.nd.trunc, mx.np.trunc, mx.nd.fix, mx.nd.round, mx.nd.rint, mx.np.rint,
      mx.np.around, mx.np.round, mx.np.round_
    ops: abs, floor, ceil, trunc, round
    versions: "<2"
    kind: value
    when: dtype == "int64"
    where: (abs(x) > 2**53) & (got == want.astype(float).astype("int64"))
    reason: An int64 is converted to float64 and back, which loses digits above 2^53.
    witness: {dtype: int64, inputs: {x: [9007199254740993]}}

  - id: square-integers-through-float
    cause: integers-through-float32
    calls: mx.nd.square, mx.np.square
    ops: square
    kind: value
    when: dtype in ("int32", "int64")
    where: (want > 2**24) & (abs(got.astype(float) - want) <= 2.5e-7 * want)
    reason: Integers are squared in float32, so a square above 2^24 loses its last digits.
    witness: {dtype: int32, inputs: {x: [4097]}}

  - id: sign-nan-gives-zero
    calls: mx.nd.sign, mx.np.sign
    ops: sign
    kind: nonfinite
    where: isnan(x) & (got == 0)
    reason: The sign of NaN is 0, so the NaN is lost.
    witness: {dtype: float32, inputs: {x: [nan]}}

  - id: real-functions-truncate-integers
    cause: integer-input-gives-integer-result
    calls: >-
      mx.np.cbrt, mx.np.exp, mx.np.expm1, mx.np.log, mx.np.log2, mx.np.log1p, mx.np.tan,
      mx.np.arccos, mx.np.arctan, mx.np.tanh, mx.np.arcsinh, mx.np.arccosh, mx.np.degrees,
      mx.np.radians
    ops: >-
      cbrt, exp, expm1, log, log2, log1p, tan, arccos, arctan, tanh, arcsinh, arccosh, degrees,
      radians
    versions: "<2"
    kind: dtype, value
    when: dtype in integers
    where: got == np.trunc(want)
    reason: An integer array gives an integer result, without its fraction. Cast to a float first.
    witness: {dtype: int32, inputs: {x: [1]}}

  - id: angle-conversion-float32-pi
    cause: float32-constant-in-float64
    minor: true
    calls: mx.nd.degrees, mx.np.degrees, mx.nd.radians, mx.np.radians
    ops: degrees, radians
    checks: gradient
    kind: value
    when: dtype == "float64"
    where: abs(got - want) <= 6e-8 * (abs(want) + 1.5 * ("add" in grad)) + 1e-323
    reason: The factor is a float32 constant, so a float64 result has only 7 correct digits.
    witness: {dtype: float64, inputs: {x: [1]}}

  - id: angle-aliases-have-no-kernel
    minor: true
    calls: mx.np.rad2deg, mx.np.deg2rad
    checks: gradient
    versions: "<2"
    kind: raises
    when: dtype in floats
    message: has no attribute '(rad2deg|deg2rad)'
    reason: Every call raises AttributeError. Use degrees and radians.
    witness: {dtype: float32, inputs: {x: [1]}}

  - id: special-function-gradients-in-float32
    cause: special-functions-in-float32
    minor: true
    calls: >-
      mx.nd.erf, mx.npx.erf, mx.nd.erfinv, mx.npx.erfinv, mx.nd.gamma, mx.npx.gamma,
      mx.nd.gammaln, mx.npx.gammaln
    ops: erf, erfinv, gamma, gammaln
    kind: value
    when: dtype == "float64"
    # ψ is steep beside its poles, which magnifies the rounding of x, and it cancels at its zeros.
    where: >-
      abs(got - want) <= 1e-6 * (abs(want) + 1.5)
      * (1 + op.startswith("gamma") * (1 + abs(x)) / abs(x - np.rint(x) + (x > 0.5)))
    reason: The float64 gradient has only float32 accuracy.
    witness: {dtype: float64, inputs: {x: [0.3]}, grad: write}

  - id: erfinv-float64-loses-digits
    minor: true
    calls: mx.nd.erfinv, mx.npx.erfinv
    ops: erfinv
    kind: value, nonfinite
    when: dtype == "float64"
    where: (abs(got - want) <= 4e-16 * np.exp(want**2)) | (x == 1 - 2**-53) & ~isfinite(got)
    reason: >-
      It works on (1 + x)/2, whose rounding costs a small x its digits, and makes NaN of the last
      float64 below 1.
    witness: {dtype: float64, inputs: {x: [0.00001, 0.9999999999999999]}}

  - id: around-truncates-integers
    calls: mx.np.around, mx.np.round, mx.np.round_
    ops: around
    kind: value
    when: dtype in integers and decimals < 0
    where: got == x - np.fmod(x, 10**-decimals)
    reason: With negative decimals, an integer is truncated towards zero and not rounded.
    witness: {dtype: int32, inputs: {x: [16]}, attrs: decimals=-1}

  - id: around-int64-through-float64
    cause: int64-through-float64
    calls: mx.np.around, mx.np.round, mx.np.round_
    ops: around
    kind: value
    when: dtype == "int64" and decimals < 0
    where: (abs(x) > 2**53) & (abs(got - want) <= np.spacing(abs(x.astype(float))) + 10**-decimals)
    reason: With negative decimals an int64 passes through float64, which loses digits above 2^53.
    witness: {dtype: int64, inputs: {x: [9223372036854775790]}, attrs: decimals=-1}

  - id: around-large-halves-not-to-even
    minor: true
    calls: mx.np.around, mx.np.round, mx.np.round_
    ops: round
    versions: "<2"
    kind: value
    when: dtype == "float64"
    where: (abs(x) > 2**31) & (abs(got - x) == 0.5)
    reason: Above 2^31, a half is rounded away from zero and not to the even neighbour.
    witness: {dtype: float64, inputs: {x: [4503599627370494.5]}}

  - id: clip-limits-in-float32
    cause: float32-constant-in-float64
    minor: true
    calls: mx.nd.clip, mx.np.clip
    ops: clip
    kind: value
    when: dtype == "float64"
    where: (got == want.astype("float32")) & (want != x)
    reason: The limits are rounded to float32, so a float64 result can lie outside them.
    witness: {dtype: float64, inputs: {x: [0]}, attrs: "low=0.1,high=0.7"}

  - id: legacy-clip-crossed-limits
    cause: clip-crossed-limits
    minor: true
    calls: mx.nd.clip
    ops: clip
    kind: value
    when: low > high
    where: (x > high) & (got == high)
    reason: With a_min above a_max, larger values become a_max. The documented formula gives a_min.
    witness: {dtype: float32, inputs: {x: [3]}, attrs: "low=2,high=1"}

  - id: clip-crossed-limits
    minor: true
    calls: mx.np.clip
    ops: clip
    kind: value
    when: None not in (low, high) and low > high
    where: (x <= high) & (got == low)
    reason: With a_min above a_max, smaller values become a_min. NumPy gives a_max throughout.
    witness: {dtype: float32, inputs: {x: [0]}, attrs: "low=2,high=1"}

  - id: clip-ignores-grad-req-add
    cause: grad-req-add-overwrites
    calls: mx.nd.clip, mx.np.clip
    ops: clip
    kind: value
    when: grad == ["add"]
    where: close(got, want - added_to)
    reason: The backward pass overwrites the gradient's buffer under grad_req='add'.
    witness: {dtype: float32, inputs: {x: [0.5, 2]}, attrs: "low=0,high=1", grad: add}

  - id: cast-float64-to-float16-rounds-twice
    minor: true
    calls: mx.nd.Cast, mx.npx.cast
    ops: cast
    kind: value, nonfinite
    when: T == "float64" and U == "float16"
    where: got == x.astype("float32").astype("float16")
    reason: It rounds to float32 first, so a value just beside a float16 half goes the wrong way.
    witness: {dtype: float64+float16, inputs: {x: [689.749999999]}}

  - id: amp-cast-onednn-rank-0
    cause: onednn-refuses-empty-arrays
    minor: true
    calls: mx.nd.amp_cast
    ops: cast
    target: &onednn options.get("onednn") != "off"
    device: cpu
    checks: gradient
    versions: ">=1.7"
    kind: raises
    when: T == U == "float32" and not (x.ndim and x.size)
    message: &onednn_shapes "(MKL|one)DNN doesn't support 0 dimensions|Check failed: delay_alloc"
    reason: The oneDNN path raises for an array of rank 0 or with no elements.
    witness: {dtype: float32+float32, inputs: {x: 1}}

  - id: amp-cast-onednn-ignores-grad-req-add
    calls: mx.nd.amp_cast
    ops: cast
    target: *onednn
    device: cpu
    versions: ">=1.7"
    kind: value
    when: T == U == "float32" and grad == ["add"]
    where: got == buffer
    reason: Under grad_req=add, the oneDNN path adds nothing to the gradient's buffer.
    witness: {dtype: float32+float32, inputs: {x: [1]}, grad: add}

  - id: amp-multicast-onednn-rank-0
    cause: onednn-refuses-empty-arrays
    calls: mx.nd.amp_multicast
    ops: cast_to_widest
    target: *onednn
    device: cpu
    checks: gradient
    versions: ">=1.7"
    kind: raises, crash
    when: not all(one.ndim and one.size for one in inputs)
    message: *onednn_shapes
    reason: >-
      The oneDNN path raises for an array of rank 0 or with no elements. It leaves work queued on
      freed memory, so that a later call may crash.
    witness: {dtype: float32+float32, inputs: {x: 1, y: [1, 2]}}

  - id: amp-multicast-onednn-mixed-requests
    calls: mx.nd.amp_multicast
    ops: cast_to_widest
    target: *onednn
    device: cpu
    versions: ">=1.7"
    kind: value
    when: grad in (["write", "add"], ["add", "write"])
    where: np.any(added_to) and got == buffer
    reason: Beside a gradient that is written, one with grad_req="add" gets nothing added.
    witness: {dtype: float32+float32, inputs: {x: [1], y: [1, 2]}, grad: write+add}

  - id: amp-multicast-onednn-float16
    calls: mx.nd.amp_multicast
    target: *onednn
    device: cpu
    checks: gradient
    versions: ">=1.7"
    kind: raises, crash
    when: '"float16" in (T, U)'
    message: "unknown type for (MKL|one)DNN|(MKL|one)DNN doesn't support 0 dimensions|Check failed: delay_alloc"
    reason: On a CPU with oneDNN it raises for float16, the dtype that it exists to cast.
    witness: {dtype: float16+float32, inputs: {x: [1], y: [1, 2]}}
