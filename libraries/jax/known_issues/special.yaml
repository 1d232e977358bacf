# Defects of jax.scipy.special.
format: 1

issues:
  - id: digamma-gradient-does-not-reflect
    calls: special.digamma
    kind: value
    # Ten terms of Hurwitz's ζ, and then the Euler-Maclaurin series, with its Bernoulli numbers.
    where: >-
      (x < -4) & [close(got - added_to, cotangents[0] * (
      sum((x.astype(float) + k) ** -2 for k in range(10)) + 1 / a + 0.5 / a**2 + np.polyval(
      [-236364091 / 2730, 854513 / 138, -174611 / 330, 43867 / 798, -3617 / 510, 7 / 6,
      -691 / 2730, 5 / 66, -1 / 30, 1 / 42, -1 / 30, 1 / 6], a**-2) / a**3), ulps=256)
      for a in [x.astype(float) + 10]][0]
    reason: >-
      The gradient is polygamma(1, x), which applies an asymptotic series at x + 10 even where that is
      small or negative. At -9.5 it is -2.9e12 in place of 9.77, and at -20.3 it is -0.048 in place of 15.03.
      Reported as jax-ml/jax#37635.
    witness: {dtype: float64, inputs: {x: [-9.5, -20.3]}, grad: write}

  - id: i0-gradient-at-zero-is-one
    calls: special.i0
    kind: value
    where: (x == 0) & close(got - added_to, cotangents[0], ulps=4)
    reason: >-
      It is exp(|x|)·i0e(x), and at 0 the two kinks do not cancel: abs has a slope of 1 there, and i0e
      of 0. I0 is even and smooth, and jnp.i0 gives 0.
    witness: {dtype: float32, inputs: {x: [0]}, grad: write}

  - id: i0-gradient-cancels-near-zero
    cause: i0-gradient-at-zero-is-one
    calls: special.i0
    kind: value
    where: (abs(x) < 0.125) & (abs(got - want) <= bound + 2 * np.finfo(dtype).eps * abs(cotangents[0]))
    reason: Near 0 the slopes of its two factors are about 1 and -1, so their sum is right only in absolute terms.
    witness: {dtype: float32, inputs: {x: [1.0e-6]}, grad: write}

  - id: log-ndtr-loses-the-upper-tail
    calls: special.log_ndtr
    kind: value
    where: (x > 2) & (x <= (8 if dtype == "float64" else 5)) & (abs(got - want) <= np.finfo(dtype).eps / 2)
    reason: >-
      Up to 5 in float32 and 8 in float64, it takes the logarithm of a number that was rounded near 1.
      At 7.9, float64 is 3.5% off.
    witness: {dtype: float64, inputs: {x: [7.9]}}

  - id: log-ndtr-has-eleven-digits
    minor: true
    calls: special.log_ndtr
    kind: value
    when: dtype == "float64"
    where: (x <= -20) & (x > -50) & (abs(got - want) <= bound + 105 / x**8)
    reason: Below -20 its series has three terms by default, and the fourth is 2e-11 of the result.
    witness: {dtype: float64, inputs: {x: [-20.01]}}

  - id: log-ndtr-overflows-early
    minor: true
    calls: special.log_ndtr
    kind: nonfinite
    where: (got == -inf) & (x < -np.sqrt(np.finfo(dtype).max))
    reason: It squares x before it halves it.
    witness: {dtype: float32, inputs: {x: [-2.0e+19]}}

  - id: erfinv-loses-digits-near-one
    calls: special.erfinv
    kind: value
    # As if x were off by a quarter of an epsilon, times the slope of erfinv.
    where: (abs(x) > 0.99) & (abs(got - want) <= bound + np.finfo(dtype).eps / 4 * np.exp(want**2))
    reason: It rounds x² before it subtracts that from 1. At 0.999999995, float64 keeps ten digits.
    witness: {dtype: float64, inputs: {x: [0.99999996]}}

  - id: erfinv-inherits-from-log1p
    cause: log1p-loses-two-digits
    calls: special.erfinv
    kind: value
    when: dtype == "float64"
    where: (abs(x) > 0.6) & (abs(x) < 0.6437) & close(got, want, ulps=8)
    reason: It starts from log1p(-x²).
    witness: {dtype: float64, inputs: {x: [0.64354, 0.6435597]}}

  - id: erfc-rounds-its-exponent
    minor: true
    calls: special.erfc
    kind: value
    where: (x > 4) & (abs(got - want) <= bound + np.spacing(x * x) / 2 * want)
    reason: It takes exp of a rounded -x², which costs 64 ULPs in float32, and hundreds in float64.
    witness: {dtype: float32, inputs: {x: [8.96764088]}}

  - id: gammaln-has-five-digits
    minor: true
    calls: special.gammaln
    kind: value
    when: dtype == "float32"
    where: (abs(x) < 8) & (abs(got - want) <= 4e-6 * (1 + abs(want)))
    reason: Its Lanczos sum cancels in float32. gammaln(3.2935853) is 0.9804702 in place of 0.9804678.
    witness: {dtype: float32, inputs: {x: [3.2935853]}}

  - id: digamma-of-zero-is-nan
    minor: true
    calls: special.digamma
    kind: nonfinite
    where: (abs(x) < np.finfo(dtype).smallest_normal) & isnan(got)
    reason: >-
      At ±0, and at the subnormal numbers that are flushed to it, it gives NaN where SciPy gives ∓inf.
      Reported as jax-ml/jax#37763.
    witness: {dtype: float32, inputs: {x: [0]}}

  - id: modified-bessel-infinity-gives-nan
    minor: true
    calls: special.i0, special.i1
    ops: i0, i1
    kind: nonfinite
    where: isinf(x) & isnan(got)
    reason: It multiplies exp(|x|) by a factor that is 0 at infinity.
    witness: {dtype: float32, inputs: {x: [inf]}}

  - id: modified-bessel-overflows-early
    minor: true
    calls: special.i0, special.i1
    ops: i0, i1
    kind: nonfinite
    where: isfinite(want) & (abs(x) > np.log(np.finfo(dtype).max)) & (got == want * inf)
    reason: It overflows where exp(|x|) does, although the result is over 20 times smaller.
    witness: {dtype: float32, inputs: {x: [90]}}
