# Defects of torch.special. Their limits were found on the CPU.
format: 1

anchors:
  - &narrow dtype in ("float16", "bfloat16")

issues:
  - id: ndtr-loses-the-lower-tail
    calls: torch.special.ndtr
    kind: value
    where: >-
      abs(got - want) <= {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-23, "float64": 2**-52}[dtype]
    reason: >-
      It is (1 + erf(x / √2)) / 2 in the input's dtype, which is right only in absolute terms. In float32,
      ndtr(-6) is 0 in place of 9.9e-10.
    witness: {dtype: float32, inputs: {x: [-6]}}

  - id: bessel-has-six-digits
    calls: torch.special.bessel_j0, torch.special.bessel_j1, torch.special.bessel_y0, torch.special.bessel_y1
    kind: value
    when: dtype == "float64"
    where: (abs(x) > 1) & (abs(x) < 32) & (abs(got - want) < where(abs(x) > 5, 1e-6, 2e-8))
    reason: In float64 it is off by up to 1e-8 for x up to 5, and by up to 1e-6 just above.
    witness: {dtype: float64, inputs: {x: [5.01]}}

  - id: airy-has-five-digits
    calls: torch.special.airy_ai
    kind: value
    where: (x < -2.09) & (x > -10) & (abs(got - want) < bound + 4e-6)
    reason: Just below -2.09, where it changes to an asymptotic form, it is off by 3e-6 even in float64.
    witness: {dtype: float64, inputs: {x: [-2.1]}}

  - id: airy-vanishes-early
    minor: true
    calls: torch.special.airy_ai
    kind: value
    when: dtype == "float32"
    where: (got == 0) & (abs(want) < 2**-126)
    reason: It gives 0 where the result is subnormal.
    witness: {dtype: float32, inputs: {x: [26]}}

  - id: trigamma-has-nine-digits
    calls: torch.special.polygamma
    kind: value
    when: dtype == "float64" and n == 1
    where: output == "out" and abs(got - want) <= 1e-9 * abs(want)
    reason: For n = 1 its series has too few terms for float64, and is off by 5e-10 of the result.
    witness: {dtype: float64, inputs: {x: [1]}, attrs: "n=1"}

  - id: digamma-gradient-has-nine-digits
    cause: trigamma-has-nine-digits
    calls: torch.special.digamma
    kind: value
    when: dtype == "float64"
    where: abs(got - want) <= bound + 1e-9 * abs(want - added_to)
    reason: Its gradient is polygamma with n = 1.
    witness: {dtype: float64, inputs: {x: [1]}, grad: write}

  - id: incomplete-gamma-has-nine-digits
    calls: &incomplete torch.special.gammainc, torch.special.gammaincc
    kind: value
    when: dtype == "float64"
    where: (a > 20) & (abs(x - a) < 0.35 * a) & (abs(got - want) <= 3e-9 * want)
    reason: Its asymptotic series, for a above 20 and x near a, is off by 2e-9 of the result in float64.
    witness: {dtype: float64, inputs: {a: [21], x: [20]}}

  - id: gammaincc-loses-digits-for-a-small-shape
    minor: true
    calls: torch.special.gammaincc
    kind: value
    when: dtype != "float16"
    where: (a < 1.25) & (x <= 1.1) & (abs(got - want) <= bound + (3e-14 if dtype == "float64" else 2e-7))
    reason: >-
      For a small shape and x up to 1.1 it is right only in absolute terms. At a = 0.0002, float32 keeps
      three digits.
    witness: {dtype: float32, inputs: {a: [0.0002], x: [1.08]}}

  - id: incomplete-gamma-flushes-subnormal-results
    minor: true
    calls: torch.special.gammainc
    kind: value
    when: dtype in ("float32", "bfloat16")
    where: (got == 0) & (want < 2**-126)
    reason: It gives 0 where the result is subnormal.
    witness: {dtype: float32, inputs: {a: [16], x: [0.02]}}

  - id: gammainc-underflows-on-the-way
    calls: torch.special.gammainc
    kind: value
    when: dtype in ("float32", "bfloat16")
    where: (a < 200) & (x > 0.59 * a) & ((x.astype(float) / a.astype(float)) ** a.astype(float) < 2**-120) & (abs(got - want) < 1e-10)
    reason: Its factor (x / a)^a underflows float32. So gammainc(195, 118) is 0 in place of 6e-11.
    witness: {dtype: float32, inputs: {a: [195], x: [118]}}

  - id: incomplete-gamma-drops-nan
    minor: true
    calls: *incomplete
    kind: nonfinite
    where: ((isnan(a) & ((x == 0) | (x == inf))) | ((a == inf) & isnan(x))) & ((got == 0) | (got == 1))
    reason: Where one argument is 0 or infinite, it gives the limit although the other is NaN.
    witness: {dtype: float32, inputs: {a: [nan], x: [0]}}

  - id: modified-bessel-infinity-gives-nan
    minor: true
    calls: torch.special.i0, torch.special.i1
    kind: nonfinite
    where: isinf(x) & isnan(got)
    reason: It multiplies exp(|x|) by a factor that is 0 at infinity.
    witness: {dtype: float32, inputs: {x: [inf]}}

  - id: modified-bessel-overflows-early
    minor: true
    calls: torch.special.i0, torch.special.i1
    kind: nonfinite
    where: isinf(got) & isfinite(want) & (abs(x) > (709 if dtype == "float64" else 88))
    reason: It overflows where exp(|x|) does, although the result is over 20 times smaller.
    witness: {dtype: float32, inputs: {x: [90]}}

  - &smallest
    id: bessel-k0-of-the-smallest-number
    cause: bessel-k-of-the-smallest-number
    minor: true
    calls: torch.special.modified_bessel_k0, torch.special.scaled_modified_bessel_k0
    kind: nonfinite
    where: (x > 0) & (x / 2 == 0) & ~isfinite(got)
    reason: It takes the logarithm of x / 2, which is 0 for the smallest subnormal number.
    witness: {dtype: float64, inputs: {x: [5e-324]}}

  - <<: *smallest
    id: bessel-k1-of-the-smallest-number
    calls: torch.special.modified_bessel_k1, torch.special.scaled_modified_bessel_k1
    witness: {dtype: float32, inputs: {x: [1.4e-45]}}

  - id: bessel-k-halves-subnormal-numbers
    cause: bessel-k-of-the-smallest-number
    minor: true
    calls: torch.special.modified_bessel_k0, torch.special.scaled_modified_bessel_k0
    kind: value
    where: (x / 2 * 2 != x) & (abs(got - want) < 0.3)
    reason: For other subnormal numbers, x / 2 is rounded.
    witness: {dtype: float64, inputs: {x: [1.5e-323]}}

  - id: products-with-a-logarithm-round-twice
    modes: default
    cause: &steps elementwise-steps-in-16-bits
    minor: true
    calls: torch.special.xlogy, torch.special.xlog1py
    device: cpu
    kind: value
    when: *narrow
    where: &one_more_rounding >-
      output == "out" and abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8) * 2 * abs(want)
    reason: The logarithm is rounded to 16 bits before it is multiplied.
    witness: {dtype: bfloat16, inputs: {x: [1.3, 1.7, 1.9, 2.3, 3.1], y: [0.3, 0.7, 1.9, 2.9, 3.7]}}

  - id: entr-rounds-twice
    modes: default
    cause: *steps
    minor: true
    calls: torch.special.entr
    device: cpu
    kind: value
    when: *narrow
    where: *one_more_rounding
    reason: The logarithm is rounded to 16 bits before it is multiplied.
    witness: {dtype: bfloat16, inputs: {x: [0.3, 0.4, 0.7, 1.3, 1.7, 1.9, 2.3, 2.9, 3.1, 3.7]}}

  - id: logit-rounds-its-odds
    modes: default
    cause: *steps
    minor: true
    calls: torch.special.logit
    device: cpu
    kind: value
    when: *narrow
    where: output == "out" and abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8) * 2
    reason: The odds are rounded to 16 bits, so a result near 0 loses most of its digits.
    witness: {dtype: bfloat16, inputs: {x: [0.482421875]}}

  - id: polygamma-rounds-its-factorial
    modes: default
    cause: *steps
    minor: true
    calls: torch.special.polygamma
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and n > 1
    where: &few_roundings >-
      output == "out" and abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8) * 6 * abs(want)
    reason: It rounds the factors of its result to 16 bits.
    witness: {dtype: bfloat16, inputs: {x: [0.3, 0.7, 1.3, 1.7, 1.9, 2.3, 2.9, 3.1]}, attrs: "n=3"}

  - id: i0e-sums-its-series-in-16-bits
    modes: default
    cause: *steps
    minor: true
    calls: torch.special.i0e
    device: cpu
    kind: value
    when: *narrow
    where: *few_roundings
    reason: Outside the vector loop its series is summed in 16 bits. In bfloat16, i0e(0) is 0.992.
    witness: {dtype: bfloat16, inputs: {x: [0]}}

  - &beside_a_pole
    id: digamma-loses-digits-above-a-pole
    minor: true
    calls: torch.special.digamma
    kind: value
    when: dtype == "float64"
    where: >-
      (x < -0.5) & (abs(got - want) <= bound + abs(want - (added_to if grad else 0)) / 2)
      & (abs(got - want) <= bound + (abs(cotangents[0]) if grad else 1)
      * 2**-52 * (np.pi / np.sin(np.pi * (x - np.rint(x)))) ** 2)
    reason: It rounds π times the fraction of x, so it loses digits just above a negative integer. One step above -1, it is 38% off.
    witness: {dtype: float64, inputs: {x: [-0.9999999999999999]}}

  - <<: *beside_a_pole
    id: lgamma-gradient-loses-digits-above-a-pole
    cause: digamma-loses-digits-above-a-pole
    calls: torch.lgamma
    witness: {dtype: float64, inputs: {x: [-0.9999999]}, grad: write}
