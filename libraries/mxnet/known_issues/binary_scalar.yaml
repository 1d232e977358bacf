# Defects of the elementwise functions of an array and a Python number.
format: 1

issues:
  - id: integer-array-truncates-python-float
    cause: python-number-takes-the-array-dtype
    calls: &arithmetic >-
      mx.np.add, mx.np.subtract, mx.np.multiply, mx.np.mod, mx.np.remainder, mx.np.power,
      mx.np.maximum, mx.np.minimum
    ops: &arithmetic_ops >-
      add_scalar, subtract_scalar, multiply_scalar, mod_scalar, power_scalar, maximum_scalar,
      minimum_scalar
    modes: imperative
    versions: "<2"
    kind: dtype, value, nonfinite
    when: '"pyfloat" in (T, U) and T not in floats and U not in floats'
    where: >-
      close(got, np.nan_to_num(getattr(np, op.removesuffix("_scalar"))( x.astype(int).astype(own :=
      (U if T == "pyfloat" else T).replace("bool", "int64")), y.astype(int).astype(own), dtype=float
      if op in ("mod_scalar", "power_scalar") else own, )).astype(own))
    reason: >-
      The Python float is converted to the array's integer dtype, so that [1, 2] + 1.5 is [2, 3].
    witness: {dtype: int32+pyfloat, inputs: {x: [1, 2], y: 1.5}}

  - id: python-int-on-the-left-counts-as-float
    calls: *arithmetic
    ops: *arithmetic_ops
    modes: hybridized
    versions: ">=1.7,<2"
    kind: dtype, value
    when: T == "pyint" and U not in floats
    where: got == want.astype(float).astype(want.dtype)
    reason: In a graph, a Python int to the left of an integer array gives a float result.
    witness: {dtype: pyint+int32, inputs: {x: 2, y: [1, 2]}}

  - id: lcm-python-int-on-the-left-crashes
    calls: mx.np.lcm
    ops: lcm_scalar
    modes: hybridized
    versions: ">=1.7,<2"
    kind: crash, raises
    when: T == "pyint"
    message: died of|ctx.dev_mask
    reason: >-
      In a graph, lcm of a Python int and an array reads a stray pointer. It kills the process or,
      rarely, finds an invalid device there. Swap the operands.
    witness: {dtype: pyint+int32, inputs: {x: 2, y: [1, 2]}}

  - id: comparisons-truncate-python-float
    cause: python-number-takes-the-array-dtype
    calls: &comparisons >-
      mx.np.equal, mx.np.not_equal, mx.np.less, mx.np.less_equal, mx.np.greater, mx.np.greater_equal
    ops: &comparison_ops >-
      equal_scalar, not_equal_scalar, less_scalar, less_equal_scalar, greater_scalar,
      greater_equal_scalar
    modes: imperative
    versions: "<2"
    kind: value
    when: '"pyfloat" in (T, U) and (T in integers or U in integers)'
    # The conversion changes the answer only beside the number, unless the dtype cannot hold it.
    where: >-
      ((abs(x.astype(float) - y) < 1) | ("uint8" in (T, U)) & ((x < 0) | (y < 0))) &
      (as_if(x=x.astype(int).astype(U)) if T == "pyfloat" else as_if(y=y.astype(int).astype(T)))
    reason: The number is first converted to the array's integer dtype, so 1 equals 1.5.
    witness: {dtype: uint8+pyfloat, inputs: {x: [0, 1, 254, 255], y: -1.5}}

  - id: comparisons-convert-number-to-bool
    cause: python-number-takes-the-array-dtype
    calls: *comparisons
    ops: *comparison_ops
    kind: value
    when: '"bool" in (T, U) and (y if T == "bool" else x) not in (0, 1)'
    where: as_if(y=y != 0) if T == "bool" else as_if(x=x != 0)
    reason: Beside a bool array the number is converted to bool, so True equals 2.
    witness: {dtype: bool+pyint, inputs: {x: [false, true], y: -1}}

  - id: large-python-int-through-float64
    cause: python-number-through-float64
    calls: >-
      mx.np.add, mx.np.subtract, mx.np.mod, mx.np.remainder, mx.np.maximum, mx.np.minimum,
      mx.np.bitwise_and, mx.np.bitwise_or, mx.np.bitwise_xor, mx.np.equal, mx.np.not_equal,
      mx.np.less, mx.np.greater_equal
    ops: >-
      add_scalar, subtract_scalar, mod_scalar, maximum_scalar, minimum_scalar, bitwise_and_scalar,
      bitwise_or_scalar, bitwise_xor_scalar, equal_scalar, not_equal_scalar, less_scalar,
      greater_equal_scalar
    kind: value
    when: &large_int '{T, U} == {"int64", "pyint"} and abs(x if T == "pyint" else y) > 2**53'
    where: >-
      got == np.mod(*[(one.astype(float).astype("int64") if kind == "pyint" else one).astype(float)
      for one, kind in zip(inputs, (T, U))]).astype("int64") if op == "mod_scalar" else
      as_if(x=x.astype(float)) if T == "pyint" else as_if(y=y.astype(float))
    reason: &int_digits A Python int is passed as a float64, which loses digits above 2^53.
    witness:
      dtype: int64+pyint
      inputs: {x: [1, 9007199254740992, 9007199254740995], y: 9007199254740993}

  - id: python-int-on-the-left-rounds-the-array
    cause: python-int-on-the-left-counts-as-float
    calls: >-
      mx.np.add, mx.np.subtract, mx.np.mod, mx.np.remainder, mx.np.equal, mx.np.not_equal,
      mx.np.less, mx.np.greater_equal
    ops: >-
      add_scalar, subtract_scalar, mod_scalar, equal_scalar, not_equal_scalar, less_scalar,
      greater_equal_scalar
    modes: hybridized
    versions: ">=1.7,<2"
    kind: value, dtype
    when: (T, U) == ("pyint", "int64") and (abs(y) > 2**53).any()
    where: got == getattr(np, op.removesuffix("_scalar"))(x.astype(float), y.astype(float)).astype(want.dtype)
    reason: In a graph, an int64 array to the right of a Python int is rounded to float64 too.
    witness:
      dtype: pyint+int64
      inputs: {x: 9007199254740992, y: [9007199254740993, 9007199254740995]}

  - id: large-python-int-through-float64-greater
    cause: python-number-through-float64
    calls: mx.np.greater, mx.np.less_equal
    ops: greater_scalar, less_equal_scalar
    versions: "<2"
    kind: value
    when: *large_int
    where: as_if(x=x.astype(float)) if T == "pyint" else as_if(y=y.astype(float))
    reason: *int_digits
    witness: {dtype: int64+pyint, inputs: {x: [9007199254740993], y: 9007199254740993}}

  - id: python-float-parsed-inexactly
    minor: true
    calls: >-
      mx.nd.add, mx.nd.subtract, mx.nd.multiply, mx.nd.divide, mx.nd.maximum, mx.nd.minimum,
      mx.np.add, mx.np.subtract, mx.np.multiply, mx.np.divide, mx.np.true_divide, mx.np.maximum,
      mx.np.minimum, mx.np.ldexp
    ops: >-
      add_scalar, subtract_scalar, multiply_scalar, divide_scalar, maximum_scalar, minimum_scalar,
      ldexp_scalar
    checks: gradient
    versions: ">=1.7,<2"
    kind: value, nonfinite
    when: &float64_and_float '{T, U} == {"float64", "pyfloat"}'
    where: >-
      abs(got - want) <= 5e-324
      + 2e-15 * (abs(want) + (op in ("add_scalar", "subtract_scalar")) * abs(x if T == "pyfloat" else y))
    reason: &as_text A Python float travels as text, and comes back up to a few ULP off.
    witness: {dtype: pyfloat+float64, inputs: {x: 8.954739071476481e+207, y: [1, 1e300]}}

  - id: python-float-parsed-inexactly-copysign
    cause: python-float-parsed-inexactly
    minor: true
    calls: mx.np.copysign
    ops: copysign_scalar
    modes: imperative
    versions: ">=1.7,<2"
    kind: value
    when: T == "pyfloat" and U == "float64"
    where: abs(got - want) <= 2e-15 * abs(want)
    reason: *as_text
    witness: {dtype: pyfloat+float64, inputs: {x: 8.954739071476481e+207, y: [1]}}

  - id: python-float-parsed-inexactly-power
    cause: python-float-parsed-inexactly
    minor: true
    calls: mx.nd.power, mx.np.power
    ops: power_scalar
    versions: ">=1.7,<2"
    kind: value
    when: *float64_and_float
    where: abs(got - want) <= 2e-12 * abs(want) + 5e-324
    reason: *as_text
    witness: {dtype: float64+pyfloat, inputs: {x: [1e300], y: 0.16324400572267767}}

  - id: python-float-exponent-parsed-as-one
    cause: python-float-parsed-inexactly
    minor: true
    calls: mx.nd.power, mx.np.power
    ops: power_scalar
    versions: ">=1.7,<2"
    kind: nonfinite
    when: T == "float64" and U == "pyfloat" and abs(y) == 1 - 2**-53
    where: (x < 0) & as_if(y=np.sign(y))
    reason: >-
      The exponent 0.9999999999999999 is read as 1, so a negative base gives a number, and not NaN.
    witness: {dtype: float64+pyfloat, inputs: {x: [-0.5], y: 0.9999999999999999}}

  - id: python-float-base-parsed-as-one
    cause: python-float-parsed-inexactly
    minor: true
    calls: mx.nd.power, mx.np.power
    ops: power_scalar
    versions: ">=1.7,<2"
    kind: value, nonfinite
    when: T == "pyfloat" and U == "float64" and abs(x) == 1 - 2**-53
    where: as_if(x=np.sign(x))
    reason: The base 0.9999999999999999 is read as 1, so its power is 1 however large the exponent.
    witness: {dtype: pyfloat+float64, inputs: {x: 0.9999999999999999, y: [1e300, -1e300]}}

  - id: python-float-parsed-inexactly-mod
    cause: python-float-parsed-inexactly
    minor: true
    calls: mx.nd.modulo, mx.np.mod, mx.np.remainder
    ops: mod_scalar
    versions: ">=1.7,<2"
    kind: value
    when: *float64_and_float
    # A dividend that is moved past a multiple of the divisor leaves a remainder at the other end.
    where: >-
      np.fmin(abs(got - want), np.fmin(abs(want) + abs(y - got), abs(got) + abs(y - want)))
      <= 2e-15 * abs(x) + 2e-15 * np.fmax(abs(got), abs(want))
    reason: *as_text
    witness: {dtype: pyfloat+float64, inputs: {x: 8.954739071476481e+207, y: [1e300]}}

  - id: python-float-parsed-inexactly-comparisons
    cause: python-float-parsed-inexactly
    minor: true
    calls: >-
      mx.nd.equal, mx.nd.not_equal, mx.nd.lesser, mx.nd.lesser_equal, mx.nd.greater,
      mx.nd.greater_equal, mx.np.equal, mx.np.not_equal, mx.np.less, mx.np.less_equal,
      mx.np.greater, mx.np.greater_equal
    ops: *comparison_ops
    versions: ">=1.7,<2"
    kind: value
    when: *float64_and_float
    where: (abs(x - y) <= 2e-15 * abs(x)) & (got == (want == 0))
    reason: *as_text
    witness:
      dtype: pyfloat+float64
      inputs: {x: 8.954739071476481e+207, y: [8.954739071476481e+207, 8.954739071476479e+207]}

  - id: subnormal-python-float-raises
    cause: parser-refuses-subnormals
    minor: true
    calls: >-
      mx.nd.add, mx.nd.subtract, mx.nd.multiply, mx.nd.divide, mx.nd.modulo, mx.nd.power,
      mx.nd.maximum, mx.nd.minimum, mx.nd.equal, mx.nd.not_equal, mx.nd.lesser, mx.nd.lesser_equal,
      mx.nd.greater, mx.nd.greater_equal, mx.np.add, mx.np.subtract, mx.np.multiply, mx.np.divide,
      mx.np.true_divide, mx.np.mod, mx.np.remainder, mx.np.power, mx.np.maximum, mx.np.minimum,
      mx.np.hypot, mx.np.arctan2, mx.np.copysign, mx.np.ldexp, mx.np.equal, mx.np.not_equal,
      mx.np.less, mx.np.less_equal, mx.np.greater, mx.np.greater_equal
    ops: >-
      add_scalar, subtract_scalar, multiply_scalar, divide_scalar, mod_scalar, power_scalar,
      maximum_scalar, minimum_scalar, hypot_scalar, arctan2_scalar, copysign_scalar, ldexp_scalar,
      equal_scalar, not_equal_scalar, less_scalar, less_equal_scalar, greater_scalar,
      greater_equal_scalar
    versions: "<2"
    kind: raises
    when: '"pyfloat" in (T, U) and 0 < abs(x if T == "pyfloat" else y) < np.finfo(float).tiny'
    message: value='.*e-3\d\d'|stod
    reason: A subnormal Python float is refused as out of range when its text is parsed.
    witness: {dtype: pyfloat+float64, inputs: {x: 1e-310, y: [1]}}

  - id: scalar-mod-zero-divisor-gives-zero
    cause: mod-zero-divisor-gives-zero
    calls: mx.nd.modulo, mx.np.mod, mx.np.remainder
    ops: mod_scalar
    kind: nonfinite
    where: (y == 0) & (got == 0)
    reason: A float divided by zero leaves the remainder 0, where it should be NaN.
    witness: {dtype: float32+pyint, inputs: {x: [1], y: 0}}

  - id: scalar-integer-power-through-float
    cause: integers-through-float32
    calls: mx.np.power
    ops: power_scalar
    kind: value
    when: '"pyint" in (T, U) and T not in floats and U not in floats'
    where: (abs(want) > 2**24) & (abs(got.astype(float) - want) <= 2.5e-7 * abs(want))
    reason: Integers are raised in float32, so a power above 2^24 loses its last digits.
    witness: {dtype: int32+pyint, inputs: {x: [3], y: 17}}

  - id: scalar-power-gradient-nan-at-zero
    cause: power-gradient-nan-at-zero
    calls: mx.nd.power, mx.np.power
    ops: power_scalar
    kind: nonfinite
    when: U in scalars and y == 0
    where: (x == 0) & isnan(got)
    reason: x^0 is constant, but its gradient at x = 0 is NaN.
    witness: {dtype: float32+pyint, inputs: {x: [0], y: 0}, grad: write}

  - id: arctan2-scalar-on-the-left-wrong-gradient
    calls: mx.np.arctan2
    ops: arctan2_scalar
    kind: value
    when: T in scalars and grad != ["null"]
    where: >-
      close(got, added_to - cotangents[0] * y / (x**2 + y.astype(float)**2),
      ulps=4)
    reason: With a number s on the left, the slope is -y/(s² + y²), where it should be -s/(s² + y²).
    witness: {dtype: pyfloat+float32, inputs: {x: 2.5, y: [1]}, grad: write}

  - id: copysign-scalar-has-no-gradient
    calls: mx.np.copysign
    ops: copysign_scalar
    versions: ">=1.7"
    kind: raises
    when: &any_scalar T in scalars or U in scalars
    message: &input_count Number of inputs to operator _backward_npi_r?copysign_scalar
    reason: With a Python number on either side, the backward pass fails an internal check.
    witness: {dtype: float32+pyfloat, inputs: {x: [1], y: -1}, grad: write}

  - id: copysign-scalar-cannot-be-hybridized
    calls: mx.np.copysign
    ops: copysign_scalar
    modes: hybridized
    versions: ">=1.7"
    kind: raises
    when: *any_scalar
    message: *input_count
    reason: With a Python number on either side, building the graph fails an internal check.
    witness: {dtype: float32+pyfloat, inputs: {x: [1], y: -1}}

  - id: copysign-scalar-ignores-sign-bits
    cause: copysign-ignores-sign-bits
    minor: true
    calls: mx.np.copysign
    ops: copysign_scalar
    modes: imperative
    kind: value, nonfinite
    where: ((x == 0) | (y == 0) | isnan(y)) & np.isclose(got, -want, rtol=2e-15, atol=0)
    reason: It compares with zero and does not read the sign bit, so -0 and NaN give the wrong sign.
    witness: {dtype: float32+pyfloat, inputs: {x: [1], y: -0.0}}

  - id: copysign-ldexp-scalar-keep-integer-dtype
    cause: python-number-takes-the-array-dtype
    calls: mx.np.copysign, mx.np.ldexp
    ops: copysign_scalar, ldexp_scalar
    modes: imperative
    versions: "<2"
    kind: dtype, value, nonfinite
    when: T not in floats and U not in floats
    where: >-
      got == want_if(x=x.astype(own := U if T in scalars else T),
      y=y.astype(own)).astype("int64").astype(own)
    reason: The number is converted to the array's integer dtype, which the result has too.
    witness: {dtype: pyfloat+int32, inputs: {x: 1.5, y: [1]}}

  - id: ldexp-python-int-keeps-integer-dtype
    cause: integer-input-gives-integer-result
    calls: mx.np.ldexp
    ops: ldexp_scalar
    modes: hybridized
    kind: dtype, value
    when: T in integers and U == "pyint"
    where: got == np.trunc(want)
    reason: An integer array gives an integer result, so ldexp(1, -1) is 0. Cast to a float first.
    witness: {dtype: int32+pyint, inputs: {x: [1], y: -1}}

  - id: ldexp-scalar-power-leaves-float32
    cause: ldexp-power-leaves-float32
    minor: true
    calls: mx.np.ldexp
    ops: ldexp_scalar
    kind: value, nonfinite
    when: '{T, U} & {"float16", "float32"}'
    where: ((y > 127) | (y < -149)) & close(got, x * where(y > 127, inf, 0.0))
    reason: It forms 2^y first, which overflows or vanishes where x·2^y does not.
    witness: {dtype: pyfloat+float32, inputs: {x: 0.125, y: [130]}}

  - id: ldexp-scalar-gradient-float32-logarithm
    cause: float32-constant-in-float64
    minor: true
    calls: mx.np.ldexp
    ops: ldexp_scalar
    kind: value
    when: U == "float64"
    where: abs(got - want) <= 3e-9 * (abs(want) + 1.5)
    reason: log 2 is a float32 constant, so the exponent's float64 gradient has 8 correct digits.
    witness: {dtype: pyint+float64, inputs: {x: 1, y: [1]}, grad: write}
