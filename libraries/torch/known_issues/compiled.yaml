# What is wrong under torch.compile with Inductor, and right in eager mode.
format: 1

anchors:
  - &inductor facts.get("compile") == "inductor"
  - &vector_loop facts.get("compile") == "inductor" and facts.get("cpu_kernels") in ("AVX2", "AVX512")

issues:
  - id: compiled-8-bit-maximum-takes-in-a-zero
    cause: compiled-8-bit-extreme-takes-in-a-zero
    calls: torch.amax
    target: *vector_loop
    kind: value
    when: dtype in ("int8", "uint8")
    where: (want < got) & (got == (facts.get("cpu_kernels") == "AVX2"))
    reason: &empty_lanes >-
      A vector of 8-bit integers is only partly loaded, and the reduction takes in its other lanes, which
      hold 0, or 1 with AVX2. So that is the maximum of negative numbers, and the minimum of larger ones.
      Reported as pytorch/pytorch#191499.
    witness: {dtype: int8, inputs: {x: [-5]}, shapes: {x: 64}}

  - id: compiled-8-bit-minimum-takes-in-a-zero
    cause: compiled-8-bit-extreme-takes-in-a-zero
    calls: torch.amin
    target: *vector_loop
    kind: value
    when: dtype in ("int8", "uint8")
    where: (want > got) & (got == (facts.get("cpu_kernels") == "AVX2"))
    reason: *empty_lanes
    witness: {dtype: uint8, inputs: {x: [5]}, shapes: {x: 64}}

  - id: compiled-multilabel-margin-loss-counts-the-padding
    calls: F.multilabel_margin_loss
    target: *inductor
    kind: value
    checks: gradient
    when: (label == -1).any()
    # A row gains, for each place of padding, the loss that class 0 would have if it were listed.
    where: >-
      abs(got - want) <= bound + abs(cotangents[0]).max() * np.cumsum(label == -1, 1).astype(bool).sum(1, keepdims=True)
      if grad else np.isclose(got - want, {"none": np.array, "sum": np.sum, "mean": np.mean}[reduction]([
      (len(row) - len(listed)) * np.delete(np.maximum(1 - row[0] + row, 0), listed).sum() / len(row)
      for row, labels in zip(x.astype(float), label) for listed in [labels[np.cumsum(labels == -1) == 0]]]),
      1e-4, 1e-4)
    reason: >-
      Its decomposition takes each place after the end of a row's labels for the class 0, and adds its loss.
      Reported as pytorch/pytorch#185464.
    witness: {dtype: float32+int64, inputs: {x: [[0, 0, 1]], label: [[2, -1, -1]]}}

  - id: compiled-remainder-subtracts-a-rounded-product
    calls: torch.remainder
    ops: mod, mod_mixed
    target: *vector_loop
    kind: value, nonfinite
    # Off by a rounding of x at most, and a difference of two numbers of about the size of x.
    where: &rounded_product >-
      (got.dtype.kind not in "biu") & (
      ((abs(got - want) <= bound + 2 * (eps := 2**-52 if got.dtype == "float64" else 2**-23)
      * (abs(x.astype(float)) + abs(y.astype(float)) * (x.astype(float) * np.sign(y.astype(float)) < 0)))
      & ((abs(x.astype(float)) <= 4 * abs(y.astype(float)))
      | (got.astype(float) % np.maximum(np.ldexp(eps, np.frexp(x.astype(float))[1] - 3), 5e-324) == 0)))
      | (isinf(y) & isnan(got))
      | (~isfinite(got) & (abs(x.astype(float)) * np.maximum(1 / abs(y.astype(float)), 2)
      > (1e308 if got.dtype == "float64" else 3.4e38))))
    reason: &remainder >-
      The vector loop takes x - floor(x / y)·y, which is exact only for a small quotient. It gives 0 for
      1e19 % 7, an infinity where the quotient overflows, and NaN for 2.5 % inf.
    witness: {dtype: float32+float32, inputs: {x: [2.5, 1.0e+19], y: [inf, 7]}, shapes: {x: 32, y: 32}}

  - id: compiled-remainder-with-a-number-subtracts-a-rounded-product
    cause: compiled-remainder-subtracts-a-rounded-product
    calls: torch.remainder
    ops: mod_scalar
    target: *vector_loop
    kind: value, nonfinite
    where: *rounded_product
    reason: *remainder
    witness: {dtype: float32+pyfloat, inputs: {x: [1.0e+19], y: 7}, shapes: {x: 32}}

  - id: compiled-expm1-subtracts-one-from-exp
    calls: torch.expm1
    target: *vector_loop
    kind: value
    where: &beside_one (abs(x) < 1) & (abs(got - want) <= bound + (2**-51 if dtype == "float64" else 2**-22))
    reason: The vector loop takes exp(x) - 1, so expm1(1e-10) is 0 in float32.
    witness: {dtype: float32, inputs: {x: [1.0e-10]}, shapes: {x: 64}}

  - id: compiled-elu-loses-small-inputs
    cause: compiled-expm1-subtracts-one-from-exp
    calls: F.elu, F.selu, F.celu, elu+defaults, celu+defaults
    target: *vector_loop
    kind: value
    where: (x < 0) & (x > -1) & (abs(got - want) <= bound + (2**-51 if dtype == "float64" else 2**-22))
    reason: Each is made of that expm1.
    witness: {dtype: float32, inputs: {x: [-1.0e-10]}, shapes: {x: 64}, tails: true}

  - id: compiled-atanh-takes-the-logarithm-of-a-quotient
    calls: torch.arctanh
    target: *vector_loop
    kind: value
    where: *beside_one
    reason: The vector loop takes log((1 + x) / (1 - x)) / 2, so atanh(1e-10) is 0 in float32.
    witness: {dtype: float32, inputs: {x: [1.0e-10]}, shapes: {x: 64}}

  - id: compiled-erf-loses-small-inputs
    minor: true
    calls: torch.erf
    target: *vector_loop
    kind: value
    when: dtype != "float64"
    where: (abs(x) < 0.5) & (abs(got - want) < bound + 4e-7)
    reason: The vector loop has an approximation that is good only in absolute terms, so erf(1e-10) is 0 in float32.
    witness: {dtype: float32, inputs: {x: [1.0e-10]}, shapes: {x: 64}}

  - id: compiled-erfinv-loses-digits-near-one
    minor: true
    calls: torch.erfinv
    target: *vector_loop
    kind: value
    where: (abs(x) > 0.99) & (abs(got - want) < bound + 1e-4 * abs(want))
    reason: Near ±1, the vector loop has only four or five digits, in float64 too.
    witness: {dtype: float32, inputs: {x: [0.99999994]}, shapes: {x: 64}}

  - id: compiled-acosh-overflows
    minor: true
    calls: torch.arccosh
    target: *vector_loop
    kind: nonfinite
    where: (got == inf) & (x > (1.3e154 if dtype == "float64" else 1.8e19))
    reason: The vector loop squares x, so it gives infinity for 1e20 in float32.
    witness: {dtype: float32, inputs: {x: [1.0e+20]}, shapes: {x: 64}}

  - id: compiled-xlog1py-loses-the-least-subnormal
    minor: true
    calls: torch.special.xlog1py
    target: *vector_loop
    kind: nonfinite
    where: isinf(x) & isnan(got) & (abs(y) == (5e-324 if dtype == "float64" else 2.0**-149))
    reason: The vector loop's log1p gives 0 for the least subnormal number, and infinity times that is NaN.
    witness: {dtype: float64, inputs: {x: [inf], y: [5.0e-324]}, shapes: {x: 64, y: 64}}

  - id: compiled-softshrink-drops-nan
    calls: [F.softshrink, softshrink+defaults]
    target: *inductor
    kind: nonfinite
    where: isnan(x) & (got == 0)
    reason: It gives 0 for NaN.
    witness: {dtype: float32, inputs: {x: [nan]}}

  - id: compiled-soft-margin-loss-gradient-cancels
    minor: true
    calls: F.soft_margin_loss
    target: *inductor
    kind: value
    where: >-
      (target * x > 0)
      & (abs(got - want) <= bound + abs(cotangents[0]) * (2**-52 if dtype == "float64" else 2**-23))
    reason: Its decomposition takes sigmoid(target·x) - 1, which is 0 for a score that is right by 17.
    witness: {dtype: float32, inputs: {x: [30], target: [1]}, grad: write}

  - id: compiled-grid-sample-reads-the-first-pixel-for-padding
    calls: F.grid_sample
    target: *inductor
    kind: nonfinite
    where: isnan(got) & ~isfinite(x[:, :, :1, :1]) & (abs(grid).max(1, keepdims=True) >= 1 - 2 / min(x.shape[2:]))
    reason: >-
      For a point outside the image, its decomposition reads the first pixel and gives it a weight of 0. So if
      that pixel is not finite, the padding is NaN.
    witness: {dtype: float32, inputs: {x: [[[[nan, 1], [1, 1]]]], grid: [[[[5]], [[5]]]]}}

  - id: compiled-rand-reaches-one
    calls: torch.rand
    target: *inductor
    kind: value
    when: dtype in ("float16", "bfloat16")
    where: (output == "at_upper_limit") & (got <= 1 + np.prod(size) / 100)
    reason: It rounds a float32 sample, so about 1 in 512 of its bfloat16 samples is 1. The range is documented as [0, 1).
    witness: {dtype: bfloat16, inputs: {seed: 0}, attrs: "size=(30000,)"}

  - id: compiled-ldexp-keeps-the-narrower-dtype
    calls: torch.ldexp
    ops: ldexp_mixed
    target: *inductor
    kind: dtype
    when: &narrower T != "float64" and U == "float64"
    reason: &not_promoted >-
      With a float64 exponent, the result is float32. The rest of the graph takes it for float64, so the backward pass
      reads past its end.
    witness: {dtype: float32+float64, inputs: {x: [1], y: [1]}}

  - id: compiled-ldexp-has-the-narrower-range
    cause: compiled-ldexp-keeps-the-narrower-dtype
    calls: torch.ldexp
    ops: ldexp_mixed
    target: *inductor
    kind: value, nonfinite
    when: *narrower
    where: close(got, x.astype("float32") * np.exp2(y.astype("float32")))
    reason: *not_promoted
    witness: {dtype: float32+float64, inputs: {x: [1], y: [130]}}

  - id: compiled-ldexp-gradient-misreads-its-result
    cause: compiled-ldexp-keeps-the-narrower-dtype
    calls: torch.ldexp
    ops: ldexp_mixed
    target: *inductor
    kind: value, nonfinite
    when: *narrower
    arbitrary: It reads memory that was never written.
    reason: *not_promoted
    witness: {dtype: float32+float64, inputs: {x: [3], y: [1]}, shapes: {x: 5, y: 5}, grad: write}

  - id: compiled-any-gives-bool-for-uint8
    minor: true
    calls: torch.any
    target: *inductor
    kind: dtype
    when: dtype == "uint8"
    reason: The result is bool, although it is documented to be uint8 for a uint8 input.
    witness: {dtype: uint8, inputs: {x: [1, 0]}}

  - id: compiled-shuffle-trips-a-pattern
    calls: torch.randperm
    target: *inductor
    kind: raises
    when: len(x) > 1
    message: Not all inputs to pattern found in match.kwargs
    reason: Compiling `x[torch.randperm(len(x))]` raises, in the pattern that Inductor has for it.
    witness: {dtype: float32, inputs: {seed: 0, x: [1, 2, 3]}}

  - id: compiled-unique-expects-other-strides
    calls: torch.unique
    target: *inductor
    kind: raises
    when: axis is not None and axis % x.ndim > 0
    message: "(?s)expected size .*Error in op: torch.ops.aten.unique_dim"
    reason: Along any axis but the first, the result is not contiguous. Tracing says that it is, and an assertion fails.
    witness: {dtype: float32, inputs: {x: [[1, 2, 3], [4, 5, 6]]}, attrs: axis=1}

  - id: compiled-grouped-mm-takes-only-bfloat16
    calls: F.grouped_mm
    ops: grouped_mm
    target: &any_backend facts.get("compile", "off") not in ("off", "false")
    kind: raises
    checks: gradient
    when: dtype != "bfloat16"
    message: Expected inputs of BF16 type
    reason: &only_bfloat16 Tracing refuses float16 and float32, which eager mode takes.
    witness: {dtype: float32, inputs: {offsets: [4]}, shapes: {x: 4x8, w: 1x8x8}}

  - id: compiled-experts-take-only-bfloat16
    cause: compiled-grouped-mm-takes-only-bfloat16
    calls: F.grouped_mm
    ops: expert_matmul
    target: *any_backend
    kind: raises
    checks: gradient
    when: dtype != "bfloat16"
    message: Expected inputs of BF16 type
    reason: *only_bfloat16
    witness: {dtype: float32+float32, inputs: {ids: [[0]]}, shapes: {x: 1x1x8, w: 1x8x8}}

  - id: compiled-dequantize-needs-zero-points
    minor: true
    calls: torch.ops.quantized_decomposed.dequantize_per_channel
    target: *inductor
    kind: raises
    when: zero_point is None
    message: "'NoneType' object has no attribute 'get_size'"
    reason: Its zero points are optional, but Inductor's lowering raises without them.
    witness: {dtype: float32+int8, inputs: {x: [1], scale: [1]}, attrs: axis=0}

  - id: compiled-quantize-refuses-float16
    minor: true
    calls: torch.ops.quantized_decomposed.quantize_per_channel
    target: *inductor
    kind: raises
    when: dtype == "float16"
    message: Expecting input to have dtype torch.float32
    reason: Inductor's lowering converts bfloat16 and not float16. Eager mode takes both.
    witness: {dtype: float16+int8, inputs: {x: [1], scale: [1]}, attrs: axis=0}

  - id: compiled-quantize-groups-expects-other-strides
    minor: true
    calls: torch.ops.quantized_decomposed.quantize_per_channel_group
    target: *inductor
    kind: raises
    when: view is not None
    message: "(?s)expected size .*Error in op: torch.ops.quantized_decomposed.quantize_per_channel_group"
    reason: Its result is contiguous. Tracing says that it has the input's strides, and an assertion fails.
    witness: {dtype: float32+int8, shapes: {x: 2x64, scale: 2x2}, attrs: "axis=-1,block=32", view: transposed}

  - id: compiled-adaptive-pool-refuses-a-dynamic-size
    minor: true
    calls: F.adaptive_avg_poolNd, aten._adaptive_avg_poolNd_backward
    ops: adaptive_avg_pool
    modes: dynamic_shapes
    target: *inductor
    kind: raises
    checks: forward, gradient
    when: x.ndim in (3, 4)
    message: cannot determine truth value of Relational
    reason: Its lowering compares the windows' size with a limit, which it cannot do once the result's size is symbolic.
    witness: {dtype: float32, shapes: {x: 2x4x5x7}, attrs: "size=(2,4)", grad: write}

  - id: compiled-avg-pool-backward-needs-two-strides
    minor: true
    calls: aten.avg_poolNd_backward
    target: *inductor
    kind: raises
    when: not (stride and pad)
    message: "(?s)AssertionError.*target: aten.avg_pool[23]d_backward"
    reason: Eager mode takes one stride or padding for all axes. Inductor's lowering asserts that each axis has its own.
    witness: {dtype: float32, shapes: {x: 2x4x5x7}, attrs: "kernel=(3,3)", grad: write}

  - id: compiled-variance-of-one-element-drops-nan
    minor: true
    calls: torch.var, torch.std
    target: *inductor
    kind: nonfinite
    when: not isfinite(x).all()
    where: want.size == x.size and isnan(want) & (got == 0)
    reason: Over an axis of length 1 the variance is the constant 0, even for NaN or infinity.
    witness: {dtype: float32, inputs: {x: [nan]}, attrs: "axis=0"}
