# Sums that are kept too narrow, and gradients that do not add up.
format: 1

issues:
  - id: extreme-gradient-goes-to-every-tie
    calls: mx.nd.max, mx.nd.min, mx.np.max, mx.np.min, mx.np.amax, mx.np.amin
    ops: max, min
    kind: value
    when: grad == ["write"]
    where: got == cotangents[0].reshape(x.max(axis, keepdims=True).shape)
    reason: >-
      Every element that ties for the extreme gets the whole gradient, so k ties give k times too much.
    witness: {dtype: float32, inputs: {x: [4, 4]}, grad: write}

  - id: extreme-except-gradient-goes-to-every-tie
    cause: extreme-gradient-goes-to-every-tie
    calls: mx.nd.max, mx.nd.min
    ops: max_except, min_except
    kind: value
    when: grad == ["write"]
    where: >-
      got == cotangents[0].reshape([n if i in np.ravel(axis) % x.ndim else 1 for i, n in enumerate(x.shape)])
    reason: >-
      Every element that ties for the extreme gets the whole gradient, so k ties give k times too much.
    witness: {dtype: float32, inputs: {x: [[4, 4]]}, attrs: "axis=0", grad: write}

  - id: pooling-v1-max-gradient-goes-to-every-tie
    cause: extreme-gradient-goes-to-every-tie
    calls: mx.nd.Pooling_v1
    ops: max_pool
    kind: value
    when: grad == ["write"]
    where: as_if(x=x) & (abs(got) <= abs(cotangents[0]).max() * np.prod(kernel or 1))
    reason: Every element that ties for a window's maximum gets that window's whole gradient.
    witness: {dtype: float32, inputs: {x: [4]}, shapes: {x: 1x1x2x2}, attrs: "kernel=(2,2)", grad: write}

  - id: mean-gradient-count-overflows-float16
    cause: mean-rounds-its-count-to-float16
    calls: mx.nd.mean, mx.np.mean
    ops: mean
    kind: value
    when: dtype == "float16" and x.size > 65504
    where: (x.size / cotangents[0].size > 65504) & (got == added_to)
    reason: The count is rounded to float16, so past 65,504 elements the gradient is 0.
    witness: {dtype: float16, inputs: {x: [0.5]}, shapes: {x: 70000}, grad: write}

  - id: norm-float16-sum-drifts
    cause: norm-accumulates-in-float16
    calls: mx.nd.norm
    ops: lp_norm
    versions: "<2"
    kind: value
    when: dtype == "float16" and order == 2 and x.size > 32
    where: ((count := x.size // want.size) <= 1000) & (abs(got - want) <= count * 2**-13 * want)
    reason: The squares are added up one by one in float16, which costs digits over a few hundred terms.
    witness: {dtype: float16, inputs: {x: [0.7, 0.1]}, shapes: {x: 1000}}

  - &norm_gradient
    id: norm-gradient-divides-by-the-float16-sum
    cause: norm-accumulates-in-float16
    calls: mx.nd.norm
    ops: lp_norm
    versions: "<2"
    kind: value
    when: dtype == "float16" and order == 2 and x.size > 32
    where: >-
      ((ratio := (got - added_to) / (want - added_to)) > 0)
      & (abs(np.log(ratio)) <= np.log1p(x.size / cotangents[0].size / 1024) / 2)
    reason: The gradient is divided by the forward pass's norm, whose squares were summed in float16.
    witness: {dtype: float16, inputs: {x: [1]}, shapes: {x: 4097}, grad: write}

  - <<: *norm_gradient
    id: linalg-norm-gradient-divides-by-the-float16-sum
    calls: mx.np.linalg.norm
    ops: linalg_norm
    versions: ">=1.7,<2"
    when: dtype == "float16" and ord in (None, 2, "fro") and x.size > 32

  - id: var-dtype-sum-overflows-float16
    cause: statistics-stay-in-the-input-dtype
    calls: mx.np.var
    ops: var_as
    kind: nonfinite
    when: T == "float16" != U
    where: ~isfinite(got) & (abs(x.astype(float).sum(axis, keepdims=keepdims)) > 65504)
    reason: The mean is summed in float16 whatever `dtype` is, and overflows past 65,504.
    witness: {dtype: float16+float32, inputs: {x: [1000]}, shapes: {x: 70}}

  - id: sigmoid-onednn-gradient-loses-smallest-normals
    cause: sigmoid-onednn-loses-smallest-normals
    minor: true
    calls: mx.nd.Activation, mx.npx.activation
    ops: sigmoid
    target: &onednn options.get("onednn") != "off"
    device: cpu
    versions: ">=1.7"
    kind: value
    when: dtype == "float32"
    where: (got == added_to) & (x < -86.9)
    reason: oneDNN's result is 0 near x = -87, and so is the gradient that is made from it.
    witness: {dtype: float32, inputs: {x: [-87.05]}, grad: write}

  - id: softmax-onednn-gradient-flushes-subnormals
    cause: softmax-onednn-flushes-subnormals
    minor: true
    calls: mx.nd.softmax, mx.npx.softmax
    ops: softmax
    target: *onednn
    versions: ">=1.7"
    kind: value
    when: dtype == "float32" and temperature is None
    where: abs(got - want) <= 2.0**-125 * 4 * abs(cotangents[0]).max()
    reason: With oneDNN, a probability below about 2e-38 becomes 0, and its share of the gradient is lost.
    witness: {dtype: float32, inputs: {x: [[0, -90]]}, grad: write}
