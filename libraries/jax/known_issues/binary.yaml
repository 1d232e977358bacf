# Defects of elementwise functions of two arrays.
format: 1

issues:
  - &narrow_sum
    id: broadcast-gradient-sums-in-16-bits
    calls: jnp.add, jnp.multiply
    ops: add, multiply
    kind: value
    when: dtype == "bfloat16" and x.shape != y.shape
    # For n terms of either sign, the roundings add up to less than n ULPs of the largest term.
    where: >-
      got.size < cotangents[0].size and abs(got - want) <= bound + cotangents[0].size / got.size * 2**-7
      * abs(cotangents[0].astype(float) * (
      1 if op == "add" else (y if output == "grad_x" else x).astype(float) if op == "multiply"
      else 1 / y.astype(float) if output == "grad_x" else x.astype(float) / y.astype(float) ** 2)).max()
    reason: >-
      The gradient of a broadcast operand is a sum that is rounded to bfloat16 at every term, where jnp.sum
      keeps float32. A number that is added to 32×32 others gets a gradient of 256 in place of 1024.
    witness: {dtype: bfloat16, inputs: {x: [1], y: [1]}, shapes: {x: 6x13, y: scalar}, grad: write}

  - <<: *narrow_sum
    id: broadcast-gradient-of-divide-sums-in-16-bits
    cause: broadcast-gradient-sums-in-16-bits
    calls: jnp.divide
    ops: divide
    witness: {dtype: bfloat16, inputs: {x: [1], y: [1]}, shapes: {x: 5x20, y: scalar}, grad: write}

  - id: division-by-a-huge-broadcast-number-gives-zero
    calls: jnp.divide
    kind: value, nonfinite
    when: y.size < np.broadcast(x, y).size
    where: (abs(y.astype(float)) > 2.0**126) & isfinite(y) & where(isinf(x), isnan(got), got == 0)
    reason: >-
      XLA multiplies by the reciprocal of a broadcast divisor, and above 2^126 that is subnormal and is
      flushed. So 1e38 / 1e38 is 0, and inf / 1e38 is NaN.
    witness: {dtype: float32, inputs: {x: [1.0e+38, inf], y: [1.0e+38]}}

  - id: floor-division-by-a-huge-broadcast-number-gives-zero
    cause: division-by-a-huge-broadcast-number-gives-zero
    calls: jnp.floor_divide
    kind: value
    when: dtype == "float32" and y.size < np.broadcast(x, y).size
    where: (abs(y) > 2.0**126) & isfinite(y) & (got == where(np.fmod(x, y) * np.sign(y) < 0, -1, 0))
    reason: Its quotient is 0, before it subtracts 1 for a remainder of the wrong sign.
    witness: {dtype: float32, inputs: {x: [1.0e+38, 3.0e+38], y: [1.0e+38]}}

  - id: lcm-of-the-least-integer-hangs
    calls: jnp.lcm
    kind: timeout
    when: any((one == np.iinfo(dtype).min).any() for one in inputs)
    reason: >-
      The least integer has no absolute value, so the loop in jnp.gcd swaps two numbers for ever.
      Reported as jax-ml/jax#40840.
    witness: {dtype: int32, inputs: {x: [-2147483648], y: [6]}, form: extremes}

  - id: power-gradient-at-zero-to-the-zero-is-nan
    calls: jnp.power
    kind: nonfinite
    where: >-
      output == "grad_x" and (x == 0) & isnan(got) & ((x == 0) & (y == 0)).any()
    reason: >-
      x^0 is 1 for every x, but the slope is computed as y·x^(y - 1), which at 0 is 0·inf.
      For an integer exponent, it guards against that.
    witness: {dtype: float32, inputs: {x: [0], y: [0]}, grad: write}

  - id: power-of-subnormals-is-wrong
    minor: true
    calls: jnp.power
    kind: value
    where: >-
      (abs(x) < 2**-126) & (x != 0) & close(abs(got), 2.0 ** (-150 * y.astype(float)), ulps=16)
    reason: >-
      Every subnormal base counts as 2^-150, which is neither its value nor zero. 1e-40 ** 0.1 is 3.1e-5
      in place of 1e-4.
    witness: {dtype: float32, inputs: {x: [1.0e-40], y: [0.1]}}

  - id: arctan2-of-subnormals-is-nan
    minor: true
    calls: jnp.arctan2
    kind: nonfinite
    where: (abs(x) < 2**-126) & (abs(y) < 2**-126) & (x != 0) & (y != 0) & isnan(got)
    reason: Two subnormal numbers give NaN, although they have an angle, and so do two zeros.
    witness: {dtype: float32, inputs: {x: [1.0e-40], y: [1.0e-40]}}

  - id: mod-keeps-a-subnormal-of-the-wrong-sign
    minor: true
    calls: jnp.mod
    kind: value, nonfinite
    when: dtype == "float32"
    where: (abs(got) < 2**-126) & (got == np.fmod(x, y)) & (signbit(got) != signbit(y))
    reason: >-
      A subnormal remainder counts as zero where its sign is checked, but is then returned as it is.
      So mod(1e-40, -1) is positive.
    witness: {dtype: float32, inputs: {x: [1.0e-40], y: [-1]}}

  - id: floor-divide-misses-a-subnormal-remainder
    cause: mod-keeps-a-subnormal-of-the-wrong-sign
    minor: true
    calls: jnp.floor_divide
    kind: value
    when: dtype == "float32"
    where: (abs(np.fmod(x, y)) < 2**-126) & (signbit(x) != signbit(y)) & close(got, want + 1)
    reason: A subnormal remainder counts as none, so a negative quotient is rounded up.
    witness: {dtype: float32, inputs: {x: [-3.0e-38], y: [2.9e-38]}}

  - id: floor-division-rounds-to-nearest-past-a-subnormal-remainder
    cause: mod-keeps-a-subnormal-of-the-wrong-sign
    minor: true
    calls: jnp.floor_divide
    kind: value
    when: dtype == "float32"
    where: (abs(np.fmod(x, y)) < 2**-126) & (signbit(x) == signbit(y)) & close(got, np.rint(x / y))
    reason: A subnormal remainder is not taken off first, so the quotient is rounded to the nearest whole number.
    witness: {dtype: float32, inputs: {x: [3.3e-38], y: [1.2e-38]}}
