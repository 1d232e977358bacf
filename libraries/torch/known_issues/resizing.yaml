# Defects of interpolation, adaptive pooling and grids.
format: 1

issues:
  - id: adaptive-avg-pool3d-sums-in-16-bits
    calls: F.adaptive_avg_poolNd
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and x.ndim == 5 and size != (1, 1, 1)
    where: >-
      abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8) * want_if(x=abs(x))
      * (3 + np.prod(np.ceil(np.divide(x.shape[1:4] if channels_last else x.shape[2:], size)) + 1))
    reason: >-
      A volume's bins are added up in 16 bits. The mean of 4,096 ones is 0.5 in float16, and 0.0625 in
      bfloat16. Images, and a volume with one bin, are added up in float32.
    witness: {dtype: bfloat16, inputs: {x: [1]}, shapes: {x: 1x1x2x32x32}, attrs: "size=(2,1,1)"}

  - id: interpolate-rounds-its-weights
    modes: default
    minor: true
    calls: F.interpolate
    ops: interpolate
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and method in ("linear", "cubic")
    where: >-
      abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8) * (x.ndim - 2)
      * (1.375**2 if method == "cubic" else 1) * abs(x.astype(float)).max()
    reason: >-
      The weights of each axis are rounded to 16 bits. The kernel for small bilinear images keeps them
      in float32.
    witness: {dtype: bfloat16, inputs: {x: [[[512, -64]]]}, attrs: "method=linear,size=(7,)"}

  - id: linear-interpolation-ignores-a-scale-that-keeps-the-length
    modes: default
    cause: interpolate-ignores-some-scales
    calls: F.interpolate
    ops: interpolate
    checks: gradient
    kind: value
    when: >-
      method == "linear" and scale is not None and not align_corners and
      (np.floor((old := np.array(x.shape[1:-1] if channels_last else x.shape[2:])) * scale) == old).any()
    # In 16 bits, the weights of the other axes are rounded too.
    where: >-
      as_if(scale=(used := tuple(np.where(np.floor((old := np.array(x.shape[1:-1] if channels_last
      else x.shape[2:])) * scale) == old, 1, scale).tolist()))) | (not grad and abs(got - want_if(scale=used))
      < {"float16": 2**-11, "bfloat16": 2**-8}.get(dtype, 0) * (x.ndim - 1) * abs(x.astype(float)).max())
    reason: >-
      An axis whose length does not change is copied, whatever `scale_factor` is. The bicubic mode uses the
      scale, as the documentation says of all modes.
    witness: {dtype: float32, inputs: {x: [[[0, 10, 20]]]}, attrs: "method=linear,scale=(1.25,)"}

  - id: nearest-interpolation-ignores-a-scale-that-keeps-or-doubles-the-length
    modes: default
    cause: interpolate-ignores-some-scales
    calls: F.interpolate
    ops: interpolate
    checks: forward
    device: cpu
    kind: value
    when: method == "nearest" and scale is not None and (grad or x.ndim == 4)
    where: >-
      as_if(scale=tuple(np.where(np.isin(ratio := np.floor((old := np.array(x.shape[1:-1] if channels_last
      else x.shape[2:])) * scale) / old, (1, 2)), ratio, scale).tolist()))
    reason: >-
      Where a length stays or doubles, the kernel for images and every backward pass take the scale to be
      1 or 2. Vectors and volumes use the scale going forward, so their gradients go to the wrong pixels.
    witness: {dtype: float32, inputs: {x: [[[0, 10, 20]]]}, attrs: "scale=(2.25,)", grad: write}

  - id: affine-grid-raises-for-one-pixel-in-16-bits
    modes: default
    minor: true
    calls: F.affine_grid
    checks: gradient
    device: cpu
    kind: raises
    when: dtype in ("float16", "bfloat16") and 1 in size
    message: '"tensor_cpu" not implemented'
    reason: A grid of 16-bit floats may have any height and width but 1.
    witness: {dtype: float16, inputs: {theta: [[1, 0, 0, 0, 1, 0]]}, attrs: "align_corners=False,size=(1,2)"}
