# Defects of the elementwise functions of two arrays, of one dtype or of two.
format: 1

issues:
  - id: empty-broadcast-leaves-gradient-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: >-
      mx.nd.broadcast_add, mx.nd.broadcast_sub, mx.nd.broadcast_mul, mx.nd.broadcast_div,
      mx.nd.broadcast_mod, mx.nd.broadcast_power, mx.nd.broadcast_maximum, mx.nd.broadcast_minimum,
      mx.nd.broadcast_hypot, mx.np.add, mx.np.subtract, mx.np.multiply, mx.np.true_divide,
      mx.np.mod, mx.np.remainder, mx.np.power, mx.np.maximum, mx.np.minimum, mx.np.hypot,
      mx.np.arctan2, mx.np.copysign, mx.np.ldexp
    ops: >-
      add, subtract, multiply, divide, mod, power, maximum, minimum, hypot, arctan2, copysign, ldexp
    kind: value
    when: &empty_write not np.broadcast(x, y).size and "write" in grad
    where: got == buffer
    reason: &unwritten >-
      When the result has no elements, the gradient of an operand that has some is not zeroed, and
      keeps what its buffer held.
    witness: {dtype: float32, inputs: {y: 1}, shapes: {x: 0x3}, grad: write}

  - id: empty-mixed-broadcast-leaves-gradient-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: &promoting >-
      mx.np.add, mx.np.subtract, mx.np.multiply, mx.np.true_divide, mx.np.divide, mx.np.mod,
      mx.np.power
    ops: &mixed add_mixed, subtract_mixed, multiply_mixed, divide_mixed, mod_mixed, power_mixed
    versions: ">=1.7"
    kind: value
    when: *empty_write
    where: got == buffer
    reason: *unwritten
    witness: {dtype: float32+int32, inputs: {x: [1, 1, 1]}, shapes: {y: 0x3}, grad: write}

  - id: empty-broadcast-gradient-crashes
    calls: mx.nd.broadcast_add, mx.nd.broadcast_sub
    ops: add, subtract
    kind: crash, raises
    when: not np.broadcast(x, y).size and x.shape != y.shape
    message: &aborted "vector: ?:reserve|the worker (died|exited)"
    reason: The backward pass of a broadcast to an empty result aborts the process.
    witness: {dtype: float32, inputs: {x: [[1]]}, shapes: {y: 0x3}, grad: write}

  - id: empty-mixed-broadcast-gradient-crashes
    cause: empty-broadcast-gradient-crashes
    calls: *promoting
    ops: *mixed
    versions: ">=1.7"
    kind: crash, raises
    when: not np.broadcast(x, y).size and 1 in (x.size, y.size)
    message: *aborted
    reason: The backward pass of an empty array with a single value of another dtype aborts.
    witness: {dtype: float32+int32, inputs: {y: 1}, shapes: {x: 0x3}, grad: write}

  - id: elemwise-add-onednn-empty
    cause: onednn-refuses-empty-arrays
    minor: true
    calls: mx.nd.elemwise_add
    ops: add
    target: options.get("onednn") != "off"
    device: cpu
    checks: gradient
    versions: ">=1.7"
    kind: raises
    when: dtype == "float32" and not x.size
    message: "Check failed: delay_alloc"
    reason: The oneDNN path raises for arrays with no elements.
    witness: {dtype: float32, shapes: {x: 0x3, y: 0x3}}

  - id: integer-power-through-float
    cause: integers-through-float32
    calls: mx.nd.broadcast_power, mx.np.power
    ops: power, power_mixed
    kind: value
    when: T not in floats and U not in floats
    where: >-
      (abs(want) > 2**24) & (abs(got.astype(float) - want) <= 2.5e-7 * abs(want))
    reason: Integers are raised in float32, so a power above 2^24 loses its last digits.
    witness: {dtype: int32+int64, inputs: {x: [3], y: [17]}}

  - id: power-gradient-nan-at-zero
    calls: mx.nd.broadcast_power, mx.np.power
    ops: power, power_mixed
    kind: nonfinite
    when: ((x == 0) & (y == 0)).any()
    where: (output == "grad_x") & isnan(got)
    reason: x^0 is constant, but its gradient at x = 0 is NaN.
    witness: {dtype: float32+int32, inputs: {x: [0], y: [0]}, grad: write}

  - id: mod-zero-divisor-gives-zero
    calls: mx.nd.broadcast_mod, mx.np.mod, mx.np.remainder
    ops: mod, mod_mixed
    kind: nonfinite
    where: (y == 0) & (got == 0)
    reason: A float divided by zero leaves the remainder 0, where it should be NaN.
    witness: {dtype: float32+float64, inputs: {x: [1], y: [0]}}

  - id: mod-int64-through-float64
    cause: int64-through-float64
    calls: mx.nd.broadcast_mod, mx.np.mod, mx.np.remainder
    ops: mod
    kind: value
    when: dtype == "int64"
    where: >-
      ((abs(x) > 2**53) | (abs(y) > 2**53)) & (got == np.mod(x.astype(float),
      y.astype(float)).astype("int64"))
    reason: int64 operands are converted to float64, which loses digits above 2^53.
    witness: {dtype: int64, inputs: {x: [9007199254740993], y: [2]}}

  - id: copysign-ignores-sign-bits
    minor: true
    calls: mx.np.copysign
    ops: copysign
    kind: value, nonfinite
    when: dtype in floats
    where: ((x == 0) | (y == 0) | isnan(y)) & (got == -want)
    reason: It compares with zero and does not read the sign bit, so -0 and NaN give the wrong sign.
    witness: {dtype: float32, inputs: {x: [1], y: [-0.0]}}

  - id: copysign-gradient-ignores-sign-bits
    cause: copysign-ignores-sign-bits
    minor: true
    calls: mx.np.copysign
    ops: copysign
    kind: value
    when: ((y == 0) & signbit(y)).any()
    where: >-
      output == "grad_x" and abs(got - want_if(x=where(x == 0, 1, x), y=where(y == 0, 0.0, y))) <= 2
      * bound.max()
    reason: The backward pass takes -0 for positive too.
    witness: {dtype: float32, inputs: {x: [1], y: [-0.0]}, grad: write}

  - id: copysign-ldexp-keep-integer-dtype
    cause: integer-input-gives-integer-result
    calls: mx.np.copysign, mx.np.ldexp
    ops: copysign, ldexp
    kind: dtype, value
    when: dtype in integers
    where: got == np.trunc(want)
    reason: Integer arrays give an integer result, so ldexp(1, -1) is 0. Cast to a float first.
    witness: {dtype: int32, inputs: {x: [1], y: [-1]}}

  - id: ldexp-power-leaves-float32
    minor: true
    calls: mx.np.ldexp
    ops: ldexp
    kind: value, nonfinite
    when: dtype in ("float16", "float32")
    where: ((y > 127) | (y < -149)) & close(got, x * where(y > 127, inf, 0.0))
    reason: It forms 2^y first, which overflows or vanishes where x·2^y does not.
    witness: {dtype: float32, inputs: {x: [0.001], y: [130]}}

  - id: ldexp-gradient-float32-logarithm
    cause: float32-constant-in-float64
    minor: true
    calls: mx.np.ldexp
    ops: ldexp
    kind: value
    when: dtype == "float64"
    where: (output == "grad_y") & (abs(got - want) <= 3e-9 * (abs(want) + 1.5))
    reason: log 2 is a float32 constant, so the exponent's float64 gradient has 8 correct digits.
    witness: {dtype: float64, inputs: {x: [1], y: [1]}, grad: write}

  - id: bitwise-bool-does-not-broadcast
    minor: true
    calls: mx.np.bitwise_and, mx.np.bitwise_or, mx.np.bitwise_xor
    ops: bitwise_and, bitwise_or, bitwise_xor
    versions: "<2"
    kind: raises
    when: dtype == "bool" and x.shape != y.shape
    message: does not support boolean type
    reason: Boolean arrays, which the docstring admits, work only if neither needs broadcasting.
    witness: {dtype: bool, inputs: {x: [true], y: [true, false]}}

  - id: polyval-gives-x-the-request-of-the-coefficients
    cause: polyval-gradient-needs-coefficients
    calls: mx.np.polyval
    kind: value
    when: grad in (["write", "add"], ["add", "write"])
    where: output == "grad_x" and close(got, want - added_to + (buffer if grad[0] == "add" else 0), 2)
    reason: The gradient of x is written or added to as that of the coefficients is, whatever its own grad_req.
    witness: {dtype: float32, inputs: {p: [2, 1], x: [3]}, grad: write+add}

  - id: polyval-gradient-needs-coefficients
    calls: mx.np.polyval
    kind: value
    when: grad == ["null", "write"]
    where: output == "grad_x" and got == buffer
    reason: When the coefficients need no gradient, that of x is not written either.
    witness: {dtype: float32, inputs: {p: [2, 1], x: [3]}, grad: null+write}

  - id: true-divide-mixed-dtypes-not-implemented
    cause: mixed-dtypes-are-refused
    minor: true
    calls: mx.np.true_divide, mx.np.divide
    ops: divide_mixed
    checks: gradient
    versions: ">=1.7"
    kind: raises
    when: T != U and (T in floats) == (U in floats)
    message: not implemented yet
    reason: Two float dtypes, or two integer ones, raise, though the docstring gives their result.
    witness: {dtype: int32+int64, inputs: {x: [1, 2], y: [4, 4]}}

  - id: comparisons-refuse-mixed-dtypes
    cause: mixed-dtypes-are-refused
    minor: true
    calls: >-
      mx.np.equal, mx.np.not_equal, mx.np.less, mx.np.less_equal, mx.np.greater, mx.np.greater_equal
    ops: >-
      equal_mixed, not_equal_mixed, less_mixed, less_equal_mixed, greater_mixed, greater_equal_mixed
    versions: "<2"
    kind: raises
    when: T != U
    message: &inference Type inconsistent|Incompatible attr in node
    reason: &cast_first Arrays of different dtypes fail type inference. Cast one of them first.
    witness: {dtype: int32+float32, inputs: {x: [3, 2], y: [3, 1]}}

  - id: functions-refuse-mixed-dtypes
    cause: mixed-dtypes-are-refused
    minor: true
    calls: mx.np.maximum, mx.np.minimum, mx.np.hypot, mx.np.arctan2, mx.np.copysign, mx.np.ldexp
    ops: maximum_mixed, minimum_mixed, hypot_mixed, arctan2_mixed, copysign_mixed, ldexp_mixed
    checks: gradient
    versions: "<2"
    kind: raises
    when: T != U
    message: *inference
    reason: *cast_first
    witness: {dtype: float32+float64, inputs: {x: [3], y: [2]}}

  - id: integer-functions-refuse-mixed-dtypes
    cause: mixed-dtypes-are-refused
    minor: true
    calls: mx.np.lcm, mx.np.bitwise_and, mx.np.bitwise_or, mx.np.bitwise_xor
    ops: lcm_mixed, bitwise_and_mixed, bitwise_or_mixed, bitwise_xor_mixed
    versions: "<2"
    kind: raises
    when: T != U
    message: *inference
    reason: *cast_first
    witness: {dtype: int32+int64, inputs: {x: [3], y: [2]}}
