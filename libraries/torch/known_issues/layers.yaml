# Defects of matrix products, inverses, layers and losses.
format: 1

issues:
  - id: einsum-dtype-depends-on-the-equation
    minor: true
    calls: torch.einsum
    kind: dtype
    when: dtype in ("int8", "uint8", "int16", "int32")
    message: dtype is int64
    reason: >-
      Integers keep their dtype through a matrix product, but become int64 where the equation is
      handed to torch.sum.
    witness: {dtype: int32, inputs: {operands: [[1, 2]]}, attrs: 'equation="i->"'}

  - id: addmm-empty-product-rounds-beta
    modes: default
    minor: true
    calls: torch.baddbmm
    ops: gemm
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and not a.size
    where: got == (c.astype(float) * float(np.array(beta).astype(c.dtype))).astype(c.dtype)
    reason: Where the inner dimension is 0, beta is rounded to 16 bits before it is used.
    witness:
      {dtype: bfloat16, inputs: {c: [[3]]}, shapes: {a: 1x0, b: 0x1}, attrs: "beta=-1.7"}

  - id: pinv-gradient-ignores-what-it-drops
    calls: torch.linalg.pinv
    kind: value
    when: a.size and (np.linalg.cond(a) * rcond > 1).any()
    where: >-
      (np.linalg.cond(a) * rcond > 1)[..., None, None] & (abs(got - added_to) <= 3 *
      np.linalg.norm(cotangents[0], 2, (-2, -1), True) / (rcond * np.linalg.norm(a.astype(float), 2,
      (-2, -1), True)) ** 2)
    reason: >-
      The gradient is that of a matrix whose dropped singular values are 0. Where `rtol` drops larger
      ones, it disagrees with finite differences.
    witness: {dtype: float64, inputs: {a: [[4, 0], [0, 1]]}, attrs: "rcond=0.5", grad: write}

  - &conv_transpose
    id: conv-transpose-accumulates-in-float16
    cause: conv-transpose-accumulates-in-16-bits
    calls: F.conv_transposeNd
    target: facts.get("onednn_float16") == "False"
    kind: value
    when: dtype == "float16" and (w != np.rint(w)).any()
    # Just that answer: each tap's share, to within float32's error, is rounded and added in 16 bits.
    # The kernel for channels-last tensors takes the taps from the last. Inductor gives it all images.
    where: >-
      (b := [] if bias is None else [bias.astype("float64").reshape(-1, *[1] * (w.ndim - 2))]) is not None and
      (of := lambda x, w: want_if(x=np.nan_to_num(x, posinf=0, neginf=0), w=w) - sum(b)) and
      (shares := [of(x, w * tap.reshape(w.shape[2:])) for tap in np.eye(w[0, 0].size, dtype=w.dtype)]) and
      (ends := [(np.array(shares[::order]) + side * len(w) * 2**-24 * of(abs(x), abs(w)))
                .astype("float32").astype(w.dtype).cumsum(0, w.dtype)[-1].astype("float64") + sum(b)
                for order in (1, -1) for side in (-1, 1)]) and
      close(got, np.clip(got.astype("float64"), *ends[:2]))
      | (view is not None or facts.get("compile") == "inductor" and x.ndim == 4)
      & close(got, np.clip(got.astype("float64"), *ends[2:]))
    reason: >-
      Without oneDNN, each tap's share and the bias are added in 16 bits. A convolution adds them
      in float32.
    witness: {dtype: float16, inputs: {x: [[[1], [1]]], w: [[[1]], [[0.0004]]], bias: [-1]}}

  - <<: *conv_transpose
    id: conv-transpose-accumulates-in-bfloat16
    cause: conv-transpose-accumulates-in-16-bits
    target: facts.get("onednn_bfloat16") == "False"
    when: dtype == "bfloat16" and (w != np.rint(w)).any()
    witness: {dtype: bfloat16, inputs: {x: [[[1], [1]]], w: [[[1]], [[0.0004]]], bias: [-1]}}

  - id: softmax-rounds-before-dividing
    modes: default
    minor: true
    calls: F.softmax
    ops: softmax
    device: cpu
    kind: value
    when: dtype == "float16" and axis % x.ndim != x.ndim - 1
    where: (want < 2**-14) & (abs(got - want) < 2**-23)
    reason: >-
      Along a dimension other than the last, exponentials are stored in float16 before the division,
      so a subnormal result is rounded twice.
    witness: {dtype: float16, inputs: {x: [[0, 0], [0, 0], [-16.25, -16.25]]}, attrs: "axis=0"}

  - id: grid-sample-places-in-16-bits
    modes: default
    cause: grids-computed-in-16-bits
    calls: F.grid_sample
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16")
    where: >-
      abs(got - want) <= (2**-10 if dtype == "float16" else 2**-7)
      * sum(x.shape[2:]) * np.nanmax(abs(x.astype(float)), initial=0)
    reason: A point's place in pixels is rounded to 16 bits, so the error grows with the image's size.
    witness: {dtype: float16, inputs: {x: [[[[1000, -1000, 0, 0]]]], grid: [[[[-0.6665]], [[0]]]]}}

  - id: affine-grid-steps-in-16-bits
    modes: default
    cause: grids-computed-in-16-bits
    calls: F.affine_grid
    kind: value
    when: dtype in ("float16", "bfloat16")
    where: >-
      abs(got - want) <= (2**-9 if dtype == "float16" else 2**-6) * np.nanmax(abs(theta.astype(float)))
    reason: The regular grid is rounded to 16 bits before it is transformed.
    witness: {dtype: float16, inputs: {theta: [[3, 0, 1, 0, 1, 0]]}, attrs: "size=(2,4)"}

  - id: smooth-l1-rounds-beta
    modes: default
    minor: true
    calls: F.smooth_l1_loss
    ops: smooth_l1
    device: cpu
    kind: value
    when: dtype == "float16" and float(np.float16(sigma**-2)) != sigma**-2
    where: abs(got - want) <= 2**-9 * want
    reason: In float16, beta and the steps that use it are rounded to float16.
    witness: {dtype: float16, inputs: {x: [1.457, 0.2026, 1, 2, 3]}, attrs: "sigma=0.3"}

  - id: batch-norm-raises-for-no-channels
    minor: true
    calls: F.batch_norm
    checks: gradient
    kind: raises
    when: not x.shape[axis]
    message: index 0 out of range
    reason: An empty batch is taken, but with no channels it reads the first weight.
    witness:
      dtype: float32+float32
      shapes: {x: 2x0, gamma: 0, beta: 0, mean: 0, variance: 0}

  - id: instance-norm-raises-for-an-empty-batch
    minor: true
    calls: F.instance_norm
    checks: gradient
    kind: raises
    when: 0 in x.shape[:2]
    message: index 0 out of range
    reason: An empty batch, or one with no channels, is taken without a weight and a bias, and fails with them.
    witness: {dtype: float32, shapes: {x: 0x2x3, gamma: 2, beta: 2}}

  - id: linear-rounds-before-its-bias
    minor: true
    calls: F.linear
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and view == "strided" and x.ndim == 1 and bias is not None
    where: abs(got - want) <= (2**-11 if dtype == "float16" else 2**-8) * (abs(want) + abs(want - bias.astype(float)))
    reason: For a vector that is not contiguous, the product is rounded to 16 bits before the bias is added.
    witness: {dtype: float16, inputs: {x: [1.194], w: [-1.575], bias: [0.961]}, shapes: {w: 3x1, bias: 3}, view: strided}

  - id: batched-linear-rounds-before-its-bias
    modes: default
    cause: linear-rounds-before-its-bias
    minor: true
    calls: F.linear
    device: cpu
    kind: value
    when: >-
      dtype in ("float16", "bfloat16") and view in ("strided", "transposed") and x.ndim > 2
      and bias is not None and not flatten
    where: abs(got - want) <= (2**-11 if dtype == "float16" else 2**-8) * (abs(want) + abs(want - bias.astype(float)))
    reason: For a batch that is not contiguous, the product is rounded to 16 bits before the bias is added.
    witness: {dtype: float16, inputs: {x: [1.194], w: [-1.575], bias: [0.961]}, shapes: {x: 2x2x1, w: 3x1, bias: 3}, view: strided}

  - id: instance-norm-rounds-its-statistics
    modes: default
    calls: F.instance_norm
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and x.size
    where: >-
      abs(got - want) <= (2**-11 if dtype == "float16" else 2**-8) * (abs(want) + 3 * abs(gamma).max().astype(float)
      * abs(wide := x.astype(float)).max(axes := tuple(range(2, x.ndim)), keepdims=True)
      / np.sqrt(wide.var(axes, keepdims=True) + eps))
    reason: >-
      The mean and the inverse deviation are rounded to 16 bits, so [100, 100, 101] in bfloat16 becomes
      [-1.06, -1.06, 1.06]. group_norm, with a group for each channel, is accurate.
    witness: {dtype: bfloat16, inputs: {x: [[[80, 80, 81]]], gamma: [1], beta: [0]}, exact: true}

  - id: bfloat16-product-of-odd-depth-turns-infinity-to-nan
    minor: true
    calls: torch.baddbmm
    ops: batch_matmul
    target: facts.get("onednn_kernels") == "AVX512"
    kind: nonfinite
    when: dtype == "bfloat16" and a.shape[-2 if transpose_a else -1] % 2
    where: isinf(a[..., -1, :] if transpose_a else a[..., -1])[..., None] & isinf(want) & isnan(got)
    reason: >-
      On AVX-512 without bfloat16 instructions, oneDNN gives NaN for an infinity in the last column
      of the left factor, if it has an odd number of columns.
    witness: {dtype: bfloat16, inputs: {a: [inf], b: [1]}, shapes: {a: 33x33, b: 33x17}}

  - id: int-mm-saturates-where-onednn-is-denied-vnni
    calls: torch._int_mm
    ops: integer_matmul
    target: facts.get("onednn_denied_vnni") == "True"
    kind: value
    # An int8 left factor is made unsigned, by adding 128. An element is off by what its pairs lose.
    where: >-
      want - got == ((pairs := np.add.reduceat((a.astype(int) + 128 * (dtype == "int8"))[..., None] * b,
      np.arange(0, len(b), 2), 1)) - pairs.clip(-32768, 32767)).sum(1)
    reason: >-
      PyTorch calls oneDNN if the processor has VNNI, even where ONEDNN_MAX_CPU_ISA forbids it. Pairs of
      products are then added in int16, and saturate.
    witness: {dtype: int8+int8, inputs: {a: [127], b: [127]}, shapes: {a: 17x16, b: 16x8}}

  - id: convolution-of-no-channels-has-no-outputs
    minor: true
    calls: F.convNd
    kind: shape, raises
    checks: gradient
    when: not x.shape[1]
    message: ^shape is|Mismatch in shape
    reason: With no input channels, the result has no channels either. It should hold the bias.
    witness: {dtype: float32, shapes: {x: 1x0x1x1, w: 2x0x1x1, bias: 2}}

  - id: integer-convolution-of-no-channels-has-no-outputs
    cause: convolution-of-no-channels-has-no-outputs
    minor: true
    calls: F.convNd+int64
    kind: shape
    when: not x.shape[1]
    reason: With no input channels, the result has no channels either. It should hold zeros.
    witness: {dtype: int8+int8, shapes: {x: 1x0x1x1, w: 2x0x1x1}}

  - id: group-norm-of-no-values-gives-its-scale-a-nan-gradient
    minor: true
    modes: default
    calls: F.group_norm
    kind: nonfinite
    checks: gradient
    when: len(x) and not x.size
    where: output == "grad_gamma" and isnan(got)
    reason: Where the channels are empty, the scale's gradient is NaN. The result is empty, so it is 0.
    witness: {dtype: float32, shapes: {x: 1x1x0, gamma: 1, beta: 1}, grad: write}

  - &small_volume
    id: avg-pool3d-does-not-count-its-padding
    minor: true
    modes: default
    calls: F.avg_poolNd
    kind: raises
    checks: gradient
    when: x.ndim == 5 and pad is not None
    message: input image .* smaller than kernel size
    reason: It refuses a volume that is smaller than the kernel, even where the padded one is not. `avg_pool2d` takes such images.
    witness: {dtype: float32, shapes: {x: 1x1x1x1x1}, attrs: "kernel=(3,3,3),pad=(1,1,1)"}

  - <<: *small_volume
    id: avg-pool3d-does-not-count-its-padding-before-its-backward-operator
    cause: avg-pool3d-does-not-count-its-padding
    calls: aten.avg_poolNd_backward
    witness: {dtype: float32, shapes: {x: 1x1x1x1x1}, attrs: "kernel=(3,3,3),pad=(1,1,1)", grad: write}
