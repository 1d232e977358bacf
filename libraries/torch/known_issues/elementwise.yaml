# Defects of the elementwise functions. Witnesses of 128 elements are long enough for vector code.
format: 1

anchors:
  - &vectorised facts.get("cpu_kernels") in ("AVX2", "AVX512")

issues:
  - id: sign-nan-gives-zero
    calls: torch.sign
    kind: nonfinite
    where: isnan(x) & (got == 0)
    reason: The sign of NaN is 0, so the NaN is lost.
    witness: {dtype: float32, inputs: {x: [nan]}}

  - id: softsign-infinity-gives-nan
    minor: true
    calls: F.softsign
    kind: nonfinite
    where: isinf(x) & isnan(got)
    reason: It divides infinity by infinity, where the function's limit is ±1.
    witness: {dtype: float32, inputs: {x: [inf]}}

  - id: gelu-infinity-gives-nan
    modes: default
    minor: true
    calls: F.gelu
    target: facts.get("onednn_kernels") in ("AVX512", "AVX512_BF16")
    kind: nonfinite
    when: dtype in ("float32", "bfloat16") and x.size > 1
    where: (x == inf) & isnan(got)
    reason: oneDNN's AVX-512 kernel gives NaN for +inf. Its AVX2 kernel, and PyTorch's own, give inf.
    witness: {dtype: float32, inputs: {x: [inf, inf]}}

  - id: cast-to-16-bits-rounds-twice
    minor: true
    calls: Tensor.to
    kind: value
    when: T in ("int32", "int64", "float64") and U in ("float16", "bfloat16")
    where: got == x.astype("float32").astype(got.dtype)
    reason: >-
      A wider number is rounded to float32 and then again, so one beside a tie may go to the
      further neighbour.
    witness: {dtype: float64+bfloat16, inputs: {x: [1.003906251]}}

  - id: cast-to-8-bits-rounds-twice
    cause: cast-to-16-bits-rounds-twice
    minor: true
    calls: Tensor.to
    kind: value
    when: T == "float64" and U in ("float8_e4m3fn", "float8_e5m2")
    where: got == x.astype("float32").astype(got.dtype)
    reason: float64 goes through float32 on the way to an 8-bit float too.
    witness: {dtype: float64+float8_e4m3fn, inputs: {x: [1.0625000001]}}

  - id: cast-of-unsigned-rounds-twice
    cause: cast-to-16-bits-rounds-twice
    minor: true
    calls: Tensor.to
    kind: value
    when: T in ("uint32", "uint64") and U == "bfloat16"
    where: got == x.astype("float32").astype(got.dtype)
    reason: A wide unsigned integer goes through float32 on the way to bfloat16 too.
    witness: {dtype: uint32+bfloat16, inputs: {x: [16842753]}}

  - id: rsqrt-16-bits-rounds-twice
    modes: default
    minor: true
    calls: torch.rsqrt
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16")
    where: got == (1 / np.sqrt(x.astype("float32")).astype(x.dtype).astype("float32")).astype(x.dtype)
    reason: >-
      Outside the vector loop the root is rounded before it is inverted. So the same input gives
      two results, by its place in the tensor.
    witness: {dtype: float16, inputs: {x: [2.01]}}

  - id: erf-16-bits-loses-small-inputs
    modes: default
    minor: true
    calls: torch.erf
    target: *vectorised
    kind: value
    when: dtype in ("float16", "bfloat16")
    where: (abs(x) < 0.25) & (abs(got - want) < 4e-7 + abs(want) * (2**-11 if dtype == "float16" else 2**-8))
    reason: Its approximation is good only in absolute terms, and gives 0 for inputs near 1e-7 or below.
    witness: {dtype: bfloat16, inputs: {x: [1e-10]}}

  - id: sinh-cosh-overflow-early
    minor: true
    calls: torch.sinh, torch.cosh
    target: *vectorised
    kind: nonfinite
    checks: gradient
    where: isinf(got) & isfinite(want) & (abs(x) > (709 if dtype == "float64" else 88))
    reason: The vector loop overflows where exp(x) does, although half of that is still finite. Each is the other's gradient.
    witness: {dtype: float32, inputs: {x: [89]}, shapes: {x: 128}}

  - id: remainder-of-a-huge-quotient-is-nan
    modes: default
    minor: true
    calls: torch.remainder
    ops: mod, mod_mixed
    target: *vectorised
    kind: nonfinite
    where: &huge_quotient >-
      isnan(got) & isfinite(want)
      & (abs(x.astype(float) / y.astype(float)) > (1e300 if got.dtype == "float64" else 1e38))
    reason: &remainder The vector loop gives NaN where x / y overflows. A short tensor gets the answer.
    witness: {dtype: float32+float32, inputs: {x: [1e30], y: [1e-30]}, shapes: {x: 128}}

  - id: remainder-of-a-huge-quotient-by-a-number-is-nan
    modes: default
    cause: remainder-of-a-huge-quotient-is-nan
    minor: true
    calls: torch.remainder
    ops: mod_scalar
    target: *vectorised
    kind: nonfinite
    where: *huge_quotient
    reason: *remainder
    witness: {dtype: float32+pyfloat, inputs: {x: [1e30], y: 1e-30}, shapes: {x: 128}}

  - id: ldexp-gradient-is-zero-for-negative-integer-exponents
    calls: torch.ldexp
    ops: ldexp_mixed
    kind: value
    when: U in integers and (y < 0).any()
    where: as_if(y=np.where(y < 0, -2000, y).astype(y.dtype))
    reason: The backward pass takes 2^y among integers, where a negative power is 0.
    witness: {dtype: float32+int32, inputs: {x: [3], y: [-2]}, grad: write}

  - id: ldexp-float-exponent-leaves-the-range
    minor: true
    calls: torch.ldexp
    kind: value, nonfinite
    when: (U or T) in floats
    where: >-
      (isinf((2 ** y.astype(float)).astype(y.dtype)) & ~isfinite(got))
      | (((2 ** y.astype(float)).astype(y.dtype) == 0) & ((got == 0) | isnan(got)))
    reason: >-
      With a float exponent it multiplies by 2^y, which overflows or vanishes even where the product
      would not. An integer exponent gets the answer.
    witness: {dtype: float32+float32, inputs: {x: [0.0009765625], y: [130]}}

  - id: pow-half-is-a-square-root
    modes: default
    minor: true
    calls: torch.pow
    ops: power_scalar
    kind: nonfinite
    when: U == "pyfloat" and abs(y) == 0.5
    where: ((x == -inf) & isnan(got)) | ((x == 0) & (got == -inf))
    reason: >-
      A Python exponent of ±0.5 is handed to sqrt or rsqrt, which differ from pow at -inf and -0.
      A tensor exponent gets pow's answer.
    witness: {dtype: float32+pyfloat, inputs: {x: [-0.0, -inf], y: -0.5}}

  - id: pow-gradient-raises-for-a-bool-exponent
    modes: default
    minor: true
    calls: torch.pow
    ops: power_mixed
    kind: raises
    when: U == "bool" and grad != ["null"]
    message: Subtraction, the `-` operator, with a bool tensor
    reason: The forward pass takes a bool exponent, and the backward pass fails to subtract 1 from it.
    witness: {dtype: float32+bool, inputs: {x: [2], y: [true]}, grad: write}

  - id: pow-gradient-in-the-narrower-dtype
    modes: default
    cause: gradient-in-the-narrower-dtype
    minor: true
    calls: torch.pow
    ops: power_mixed
    kind: value
    when: T in floats and U in floats and y.itemsize < x.itemsize
    where: >-
      (output == "grad_x")
      & (abs(got - want) <= 8 * np.finfo(U).eps * (np.max(abs(want), where=isfinite(want), initial=0) + y.size / x.size))
    reason: The base's gradient takes y - 1 in the exponent's dtype, and so has only that precision.
    witness: {dtype: float64+float16, inputs: {x: [3], y: [0.1]}, grad: write}

  - id: atan2-gradient-in-the-narrower-dtype
    cause: gradient-in-the-narrower-dtype
    minor: true
    calls: torch.arctan2
    ops: arctan2_mixed
    kind: value
    when: '{T, U} == {"float32", "float64"}'
    where: abs(got - want) <= 1e-6 * (1 + abs(want).max())
    reason: The float32 operand is squared in float32, although the result is float64.
    witness: {dtype: float64+float32, inputs: {x: [1], y: [1.1]}, grad: write}

  - id: fmod-of-a-huge-quotient-is-nan
    cause: remainder-of-a-huge-quotient-is-nan
    minor: true
    calls: torch.fmod
    target: *vectorised
    kind: nonfinite
    where: *huge_quotient
    reason: *remainder
    witness: {dtype: float32, inputs: {x: [1e30], y: [1e-30]}, shapes: {x: 128}}

  - id: trunc-divide-rounds-the-quotient-to-16-bits
    modes: default
    minor: true
    calls: torch.div
    ops: trunc_divide
    kind: value
    when: dtype in ("float16", "bfloat16")
    where: got == np.trunc((x.astype("float32") / y.astype("float32")).astype(x.dtype))
    reason: The quotient is rounded to 16 bits before it is truncated, so 242 ÷ 3.03125 = 79.8 gives 80 in bfloat16.
    witness: {dtype: bfloat16, inputs: {x: [242, 242], y: [2.015625, 3.03125]}}

  - id: floor-divide-takes-its-steps-in-16-bits
    modes: default
    minor: true
    calls: torch.div
    ops: floor_divide
    kind: value
    when: dtype in ("float16", "bfloat16")
    where: abs(got - want) <= abs(want) * (2**-9 if dtype == "float16" else 2**-6)
    reason: >-
      It rounds x - fmod(x, y) to 16 bits before it divides by y. So a quotient that the dtype holds may
      be off by one: 20.5 ÷ 0.1953125 = 104.96 gives 103 in bfloat16.
    witness: {dtype: bfloat16, inputs: {x: [20.5, 11.9375], y: [0.1953125, 0.09521484375]}}

  - id: lgamma-overflows-early
    minor: true
    calls: torch.lgamma
    target: *vectorised
    kind: nonfinite
    when: dtype == "float32"
    where: (got == inf) & isfinite(want) & (x > 4.03e36)
    reason: The vector loop overflows where x·log(x) does, although the result is a little smaller.
    witness: {dtype: float32, inputs: {x: [4.06e+36]}, shapes: {x: 128}}
