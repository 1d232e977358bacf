# Tiny and huge values that a formula loses on the way, mostly in a backward pass.
format: 1
issues:
  - id: gelu-loses-the-lower-tail
    calls: F.gelu
    kind: value
    checks: gradient
    when: approximate == "none"
    where: (x < -2) & (x > -40) & (abs(got - want) <= bound + (2**-50 if dtype == "float64" else 2**-21) * -x.astype(float))
    reason: It takes 1 + erf(x / √2), which cancels. In float32, gelu(-6) is 0 in place of -5.9e-9.
    witness: {dtype: float32, inputs: {x: [-6]}, tails: true}
  - id: gelu-tanh-gradient-of-a-huge-input-is-nan
    calls: F.gelu
    kind: nonfinite
    when: approximate == "tanh"
    where: isnan(got) & (abs(x) > (1e153 if dtype == "float64" else 1e19))
    reason: It multiplies x², which has overflowed, by 1 - tanh², which is 0. The gradient is 0 or 1.
    witness: {dtype: float32, inputs: {x: [1e20]}, attrs: approximate=tanh, grad: write, tails: true}
  - id: expm1-gradient-loses-the-lower-tail
    calls: torch.expm1
    kind: value
    where: >-
      (x < -1) & (abs(got - want) <= bound + {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-22, "float64": 2**-51}[dtype])
    reason: It is the result plus 1, and not exp(x). In float32, that is 0 for x below -17.
    witness: {dtype: float32, inputs: {x: [-20]}, grad: write, tails: true}
  - id: inverse-hyperbolic-gradient-of-a-large-input-is-zero
    cause: gradient-overflows-on-the-way
    calls: torch.arcsinh, torch.arccosh
    kind: value
    where: isinf(x * x) & (got == added_to)
    reason: It squares x in its own dtype. So in float16 the gradient is 0 from 256 on, in place of 1 / x.
    witness: {dtype: float32, inputs: {x: [1e20]}, grad: write, tails: true}
  - id: atan2-gradient-leaves-the-range
    cause: gradient-overflows-on-the-way
    calls: torch.arctan2
    ops: arctan2
    kind: value, nonfinite
    when: x.shape == y.shape
    where: >-
      (abs(np.log2(np.hypot(x.astype(float), y.astype(float)))) > {"float16": 7, "float64": 511}.get(dtype, 63))
      & ~(isfinite(got) & (abs(got - want) > bound + abs(want - added_to)))
    reason: >-
      It multiplies by 1 / (x² + y²), of which either step may overflow. In float16 that is infinite if both
      are below 0.003, and 0 if one is above 256.
    witness: {dtype: float32, inputs: {x: [1e20], y: [1e20]}, grad: write, tails: true}
  - id: hypot-gradient-overflows
    cause: gradient-overflows-on-the-way
    minor: true
    calls: torch.hypot
    ops: hypot
    kind: nonfinite
    when: x.shape == y.shape
    where: isinf(got) & isinf((cotangents[0] * (x if output == "grad_x" else y).astype(float)).astype(x.dtype))
    reason: It multiplies the cotangent by the input before it divides by the result.
    witness: {dtype: float32, inputs: {x: [1, 2e38], y: [1, 1]}, grad: write, tails: true}
  - id: rsqrt-gradient-overflows
    cause: gradient-overflows-on-the-way
    minor: true
    calls: torch.rsqrt
    kind: nonfinite
    where: isinf(got) & isinf((1.02 * x.astype(float) ** -1.5).astype(x.dtype))
    reason: It cubes the result before it halves that.
    witness: {dtype: float32, inputs: {x: [1.6e-26]}, grad: write, tails: true}
  - id: exp2-gradient-overflows
    cause: gradient-overflows-on-the-way
    minor: true
    calls: torch.special.exp2
    kind: nonfinite
    where: isinf(got) & isinf((1.02 * cotangents[0] * 2 ** x.astype(float)).astype(x.dtype))
    reason: It multiplies the cotangent by the result before it multiplies by log 2.
    witness: {dtype: float32, inputs: {x: [1, 127.25]}, grad: write, tails: true}
  - id: erfcx-gradient-overflows
    cause: gradient-overflows-on-the-way
    minor: true
    calls: torch.special.erfcx
    kind: nonfinite
    where: (x < 0) & (got == -inf * cotangents[0]) & isinf((np.exp(x.astype(float) ** 2) * x * 4.001).astype(x.dtype))
    reason: It multiplies the result by 2x before it multiplies by the cotangent.
    witness: {dtype: float32, inputs: {x: [-9.25]}, grad: write, cotangent: 0.5}
  - id: log-ndtr-gradient-cancels-in-the-lower-tail
    calls: torch.special.log_ndtr
    kind: value, nonfinite
    where: >-
      (x < -3) & ((np.finfo(dtype).eps * x.astype(float) ** 2 > 8)
      | (abs(np.log((got - added_to) / (want - added_to))) < 2 * np.finfo(dtype).eps * x.astype(float) ** 2))
    reason: >-
      It takes the exponential of the result plus x² / 2, which cancel. The gradient is about -x, but in float32 it is
      3% off at -1,000, and anything from 0 to infinity past -10,000.
    witness: {dtype: float32, inputs: {x: [-3000.1]}, grad: write, tails: true}
  - id: sinc-gradient-cancels-near-zero
    calls: torch.special.sinc
    kind: value, nonfinite
    where: >-
      (abs(x) < 1) & ((abs(got - want) <= bound + {"float16": 2**-8, "bfloat16": 2**-5, "float32": 2**-21, "float64": 2**-50}[dtype]
      / abs(x.astype(float))) | (abs(x) < {"float16": 2**-7, "float64": 2**-511}.get(dtype, 2**-63)))
    reason: >-
      It is (πx·cos πx - sin πx) / πx², whose terms cancel and whose divisor underflows. In float32 it has no right
      digit below 1e-4.
    witness: {dtype: float32, inputs: {x: [0.00005]}, grad: write, tails: true}
  - id: gelu-overflows-in-the-last-binade
    cause: gelu-infinity-gives-nan
    modes: default
    minor: true
    calls: F.gelu
    target: facts.get("onednn_kernels") in ("AVX512", "AVX512_BF16")
    kind: nonfinite
    when: dtype in ("float32", "bfloat16") and x.size > 1
    where: (x >= 2**127) & (got == inf)
    reason: oneDNN's AVX-512 kernel multiplies by 1 + erf before it halves.
    witness: {dtype: float32, inputs: {x: [2e38, 2e38]}}
