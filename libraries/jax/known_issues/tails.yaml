# Tiny and huge values that a derivative's formula loses on the way.
format: 1

issues:
  - &from_the_result
    id: gradient-of-a-saturated-function-cancels
    cause: gradient-from-the-result
    minor: true
    calls: jnp.tanh, nn.sigmoid
    ops: tanh, sigmoid
    kind: value
    where: >-
      (abs(x) > 1) & (abs(got - want) <= bound
      + {"float16": 2**-8, "bfloat16": 2**-5, "float32": 2**-20, "float64": 2**-49}[dtype] * abs(cotangents[0]))
    reason: >-
      The gradient is made from the result, which no longer tells x once it is near its limit. So a tiny
      gradient is right only in absolute terms.
    witness: {dtype: float32, inputs: {x: [20]}, grad: write, tails: true}

  - <<: *from_the_result
    id: expm1-gradient-loses-the-lower-tail
    calls: jnp.expm1, nn.elu, nn.selu, nn.celu, elu+defaults, celu+defaults
    ops: expm1, elu, selu, celu
    where: >-
      (x < 0) & (abs(got - want) <= bound
      + {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-22, "float64": 2**-51}[dtype] * abs(cotangents[0]))
    reason: The gradient of expm1 is its result plus 1, and not exp(x). In float32, that is 0 for x below -17.
    witness: {dtype: float32, inputs: {x: [-20]}, grad: write, tails: true}

  - <<: *from_the_result
    id: mish-gradient-loses-digits
    calls: nn.mish
    ops: mish
    where: (x > 2) & (x < 20) & (abs(got - want) <= bound + 2**-21 * x * abs(cotangents[0]))
    reason: It multiplies the gradient of tanh, which is right only in absolute terms, by x.
    witness: {dtype: float32, inputs: {x: [7.4, 7.6, 7.8, 7.9, 7.95, 8.0, 8.1]}, grad: write, tails: true}

  - id: softsign-gradient-cancels
    minor: true
    calls: nn.soft_sign
    kind: value
    where: (abs(x) > 1) & (abs(got - want) <= bound + np.where(abs(x) > 2**62, 2, 2**-21) * abs(cotangents[0] / x))
    reason: It is 1 / (|x| + 1) less |x| / (|x| + 1)², which cancel. Past 1e19 the second term is lost altogether.
    witness: {dtype: float32, inputs: {x: [1e20]}, grad: write, tails: true}

  - id: gelu-tanh-gradient-of-a-huge-input-is-nan
    calls: nn.gelu
    kind: nonfinite
    when: approximate == "tanh"
    where: isnan(got) & (abs(x) > 1e19)
    reason: It multiplies x², which has overflowed, by 1 - tanh², which is 0. The gradient is 0 or 1.
    witness: {dtype: float32, inputs: {x: [1e20]}, attrs: approximate=tanh, grad: write, tails: true}

  - id: inverse-hyperbolic-gradient-of-a-large-input-is-zero
    cause: gradient-leaves-the-range-on-the-way
    minor: true
    calls: jnp.arcsinh, jnp.arccosh
    kind: value
    where: isinf(x * x) & (got == added_to)
    reason: It squares x. So in float32 the gradient is 0 from 2e19 on, in place of 1 / x.
    witness: {dtype: float32, inputs: {x: [1e20]}, grad: write, tails: true}

  - id: reciprocal-gradient-overflows
    cause: gradient-leaves-the-range-on-the-way
    minor: true
    calls: jnp.reciprocal
    kind: nonfinite
    where: isinf(got) & (abs(x) < (2**-511 if dtype == "float64" else 2**-63))
    reason: It divides by x², which is flushed to 0 while the gradient is still finite.
    witness: {dtype: float32, inputs: {x: [1e-19]}, grad: write, tails: true}

  - id: rsqrt-gradient-overflows
    cause: gradient-leaves-the-range-on-the-way
    minor: true
    calls: lax.rsqrt
    kind: nonfinite
    where: isinf(got) & isinf((1.02 * x.astype(float) ** -1.5).astype(x.dtype))
    reason: It divides the result by x before it halves that.
    witness: {dtype: float16, inputs: {x: [0.0005]}, grad: write, tails: true}

  - id: divisor-gradient-leaves-the-range
    cause: gradient-leaves-the-range-on-the-way
    calls: jnp.divide
    ops: divide
    kind: value, nonfinite
    when: x.shape == y.shape
    where: >-
      (output == "grad_y") & [
      (np.maximum(size, 1) / square > 0.98 * limit) & ~isfinite(got) | (np.minimum(size, 1) / square < 1.02 / limit) & (got == added_to)
      for size, square, limit in [(abs(cotangents[0]), y.astype(float) ** 2, 2.0 ** (1022 if dtype == "float64" else 126))]][0]
    reason: It multiplies the cotangent by 1 / y² first, which overflows or underflows long before the gradient does.
    witness: {dtype: float32, inputs: {x: [1e-30], y: [1e-30]}, grad: write, tails: true}

  - id: polar-gradient-leaves-the-range
    cause: gradient-leaves-the-range-on-the-way
    calls: jnp.arctan2, jnp.hypot
    ops: arctan2, hypot
    kind: value, nonfinite
    when: x.shape == y.shape and dtype == "float32"
    where: >-
      (abs(np.log2(np.hypot(x.astype(float), y.astype(float)))) > 62)
      & (~isfinite(got) | (abs(got - added_to) <= 2 * abs(want - added_to)) | (op == "hypot") & (abs(got - want) <= abs(cotangents[0])))
      | (op == "hypot") & (got == added_to) & (abs(want) * np.maximum(abs(x), abs(y)).astype(float) < 2**-124)
    reason: Each divides by the square of the larger input, which overflows or is flushed to 0.
    witness: {dtype: float32, inputs: {x: [1e-30], y: [1e-30]}, grad: write, tails: true}

  - id: log-ndtr-gradient-cancels-in-the-lower-tail
    calls: special.log_ndtr
    kind: value, nonfinite
    where: >-
      (x < -3) & ((np.finfo(dtype).eps * x.astype(float) ** 2 > 8)
      | (abs(np.log((got - added_to) / (want - added_to))) < 2 * np.finfo(dtype).eps * x.astype(float) ** 2))
    reason: >-
      It takes the exponential of -x² / 2 less the result, which cancel. The gradient is about -x, but in float32 it is
      1 far out in the tail.
    witness: {dtype: float32, inputs: {x: [-1e6]}, grad: write, tails: true}

  - id: sinc-gradient-cancels-near-zero
    calls: jnp.sinc
    kind: value, nonfinite
    where: >-
      (abs(x) < 1) & ((abs(got - want) <= bound + (2**-50 if dtype == "float64" else 2**-21) / abs(x.astype(float)))
      | (abs(x) < (2**-511 if dtype == "float64" else 2**-63)))
    reason: >-
      It is the quotient rule on sin πx / πx, whose terms cancel and whose divisor underflows. In float32 it has no right
      digit below 1e-4.
    witness: {dtype: float32, inputs: {x: [1e-30]}, grad: write, tails: true}

  - id: log-ndtr-gradient-has-eight-digits
    cause: log-ndtr-has-eleven-digits
    minor: true
    calls: special.log_ndtr
    kind: value
    when: dtype == "float64"
    where: (x <= -20) & (x > -200) & (abs(got - want) <= bound + (106 / x**8 + 2**-51 * x**2) * abs(want))
    reason: Below -20, the error of the result's series becomes a relative error of the gradient.
    witness: {dtype: float64, inputs: {x: [-20.01]}, grad: write, tails: true}
