# Defects of elementwise functions.
format: 1

issues:
  - id: exp2-rounds-its-exponent
    calls: jnp.exp2
    kind: value
    # The constant and the product are each rounded, and exp turns that into a relative error.
    where: >-
      abs(np.log(got / want)) <= (abs(x.astype(float)) * 0.7 + 3) * {"bfloat16": 2**-7, "float32": 2**-23, "float64": 2**-52}[dtype]
    reason: >-
      It is exp(x·log(2)), with the product in the input's dtype. So it misses whole powers of two:
      exp2(21) is 2097153 in float32.
    witness: {dtype: float32, inputs: {x: [27]}}

  - id: exp2-overflows-late
    cause: exp2-rounds-its-exponent
    minor: true
    calls: jnp.exp2
    kind: nonfinite
    when: dtype == "bfloat16"
    where: (x == 128) & (got > 2.7e38) & (got < 2.75e38)
    reason: In bfloat16 log(2) is rounded down, so 2^128 comes out finite.
    witness: {dtype: bfloat16, inputs: {x: [128]}}

  - id: log1p-loses-two-digits
    calls: jnp.log1p
    kind: value
    when: dtype == "float64"
    where: (x > -0.41422) & (x < -0.3) & (abs(got - want) <= 1.5e-14)
    reason: Just above 1 - √2, where a rational approximation takes over, float64 is up to 129 ULPs off.
    witness: {dtype: float64, inputs: {x: [-0.41418884]}}

  - id: arctanh-loses-two-digits
    cause: log1p-loses-two-digits
    calls: jnp.arctanh
    kind: value
    when: dtype == "float64"
    where: (abs(x) < 0.41422) & (abs(x) > 0.3) & (abs(got - want) <= 8e-15)
    reason: It is half the difference of log1p(x) and log1p(-x).
    witness: {dtype: float64, inputs: {x: [0.414189]}}

  - id: log1p-rounds-its-sum
    minor: true
    calls: jnp.log1p
    kind: value
    when: dtype == "float32"
    where: (x > 0.414) & (x < 0.65) & (abs(got - want) <= 3 * 2**-25)
    reason: Above √2 - 1 it is log(1 + x), and rounding that sum takes it to 2.4 ULPs, where 2 are allowed.
    witness: {dtype: float32, inputs: {x: [0.463862121]}}

  - id: expm1-loses-a-few-ulps
    minor: true
    calls: jnp.expm1
    kind: value
    when: dtype != "bfloat16"
    where: >-
      (abs(x) <= 0.5) & close(got, want, ulps=3)
      | (dtype == "float16") & close(got, want, ulps=1)
    reason: >-
      It is up to 5.3 ULPs off for |x| up to 0.5, where 3 are allowed. float16 is not computed in float32,
      and is up to 2.1 ULPs off.
    witness: {dtype: float32, inputs: {x: [0.203009799]}}

  - id: sinh-of-small-arguments-loses-a-few-ulps
    cause: expm1-loses-a-few-ulps
    minor: true
    calls: jnp.sinh
    kind: value
    when: dtype != "bfloat16"
    where: (abs(x) <= 0.5) & close(got, want, ulps=3)
    reason: Below 1 it is computed from expm1.
    witness: {dtype: float32, inputs: {x: [0.0306020975]}}

  - id: hyperbolic-functions-round-their-exponent
    minor: true
    calls: jnp.sinh, jnp.cosh
    ops: sinh, cosh
    kind: value
    when: dtype != "bfloat16"
    where: (abs(x) > 4) & (abs(got - want) <= bound + np.spacing(abs(x)) / 2 * abs(want))
    reason: >-
      They halve exp(x) by adding log(1/2) to x, and the sum is rounded. That costs 25 ULPs in float32,
      and hundreds in float64.
    witness: {dtype: float32, inputs: {x: [70.0074692]}}

  - id: cbrt-of-subnormals-is-a-constant
    minor: true
    calls: jnp.cbrt
    kind: value
    when: dtype != "float64"
    where: (abs(x.astype(float)) < 2**-126) & (x != 0) & (abs(got + 5.5952e-16) < 2e-18)
    reason: >-
      Every subnormal float32 gives -5.6e-16, whatever its sign. That is neither its root nor
      the root of the zero that it might be flushed to.
    witness: {dtype: float32, inputs: {x: [1.0e-40]}}

  - id: cbrt-loses-an-ulp
    minor: true
    calls: jnp.cbrt
    kind: value
    when: dtype == "float64"
    where: close(got, want, ulps=2)
    reason: It calls the C library's cbrt, which in glibc 2.36 is up to 3.1 ULPs off, where 2 are allowed.
    # Another C library may not have it.
    witness: {dtype: float64, inputs: {x: [6.461]}, intermittent: true}

  - id: arcsin-flushes-a-normal-number
    minor: true
    calls: jnp.arcsin
    kind: value
    where: (got == 0) & (abs(x.astype(float)) < (2**-1021 if dtype == "float64" else 2**-125))
    reason: It halves x on the way, so a number below twice the smallest normal one gives 0.
    witness: {dtype: float32, inputs: {x: [2.0e-38]}}

  - id: inverse-functions-round-each-step
    minor: true
    calls: jnp.arcsin, jnp.arccos, jnp.arcsinh, jnp.arccosh, jnp.arctanh
    ops: arcsin, arccos, arcsinh, arccosh, arctanh
    kind: value
    when: dtype == "bfloat16"
    where: close(got, want, ulps=1.5)
    reason: >-
      Each is one primitive, but is expanded into steps that are rounded to bfloat16. They are up to
      1.6 ULPs off, where sin and sinh are rounded once.
    witness: {dtype: bfloat16, inputs: {x: [0.11962890625, 0.94140625, 0.470703125, 1.53125, 0.451171875]}}

  - id: logarithms-round-each-step
    minor: true
    calls: jnp.log2, jnp.log10
    ops: log2, log10
    kind: value
    when: dtype == "bfloat16"
    where: close(got, want, ulps=2)
    reason: >-
      They scale log(x) by a constant, and both are rounded to bfloat16 first. They are up to 1.8 ULPs off,
      and log2 misses whole powers of two.
      Reported as jax-ml/jax#40419, for log2.
    witness: {dtype: bfloat16, inputs: {x: [13.5, 59]}}
