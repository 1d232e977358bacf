# Defects of the activations.
format: 1

issues:
  - id: activation-onednn-relu-loses-nan
    calls: &activation mx.nd.Activation, mx.npx.activation
    ops: relu
    target: &onednn options.get("onednn") != "off"
    device: cpu
    versions: ">=1.8"
    kind: nonfinite
    when: dtype == "float32"
    where: isnan(x) & (got == 0)
    reason: oneDNN's ReLU turns NaN into 0, where MXNet's own kernels keep it.
    witness: {dtype: float32, inputs: {x: [nan]}}

  - id: activation-onednn-empty
    cause: onednn-refuses-empty-arrays
    minor: true
    calls: *activation
    ops: relu, sigmoid, tanh, softplus
    target: *onednn
    device: cpu
    checks: gradient
    versions: ">=1.7"
    kind: raises
    when: dtype == "float32" and not x.size
    message: "Check failed: delay_alloc"
    reason: The oneDNN path raises for an array with no elements.
    witness: {dtype: float32, shapes: {x: "0"}}

  - id: sigmoid-onednn-loses-smallest-normals
    minor: true
    calls: *activation
    ops: sigmoid
    target: *onednn
    device: cpu
    versions: ">=1.7"
    kind: value
    when: dtype == "float32"
    where: (got == 0) & (want < 1.67e-38)
    reason: oneDNN gives 0 for results up to 1.41 times the smallest normal number, near x = -87.
    witness: {dtype: float32, inputs: {x: [-87.2]}}

  - id: softrelu-onednn-loses-small-results
    calls: *activation
    ops: softplus
    target: *onednn
    device: cpu
    checks: gradient
    versions: ">=1.7"
    kind: value
    when: dtype == "float32"
    where: (x < 0) & (abs(got - want) < 2e-7 * (8 - x))
    reason: oneDNN's softrelu is off by up to 1e-5 for negative input, which is 5% at -11.
    witness: {dtype: float32, inputs: {x: [-11.27]}}

  - id: softrelu-float64-cut-at-20
    minor: true
    calls: *activation
    ops: softplus
    kind: value
    when: dtype == "float64"
    where: (x > 20) & (got == x)
    reason: Above 20 it returns its input, which is right only to float32 accuracy.
    witness: {dtype: float64, inputs: {x: [20.5]}}

  - id: softsign-infinity-gives-nan
    minor: true
    calls: mx.nd.softsign, mx.nd.Activation, mx.npx.activation
    ops: softsign
    kind: nonfinite
    where: isinf(x) & isnan(got)
    reason: An infinite input gives NaN, where the limit is 1 or -1.
    witness: {dtype: float32, inputs: {x: [inf]}}

  - id: hard-sigmoid-parameters-in-float32
    cause: float32-constant-in-float64
    minor: true
    calls: mx.nd.hard_sigmoid
    checks: gradient
    kind: value
    when: dtype == "float64" and alpha != 0.5
    where: abs(got - want) < 6e-8
    reason: alpha and beta are rounded to float32, so a float64 result has 7 correct digits.
    witness: {dtype: float64, inputs: {x: [1]}}

  - id: leaky-relu-rank-0
    minor: true
    calls: >-
      mx.nd.LeakyReLU, mx.npx.leaky_relu, mx.gluon.nn.LeakyReLU, mx.gluon.nn.ELU,
      mx.gluon.nn.SELU, mx.gluon.nn.GELU
    ops: leaky_relu, elu, selu, gelu
    checks: gradient
    kind: raises
    when: x.ndim == 0
    message: &rank_0 index = 0 must be in range \[0, 0\)
    reason: An array of rank 0 fails an internal check.
    witness: {dtype: float32, inputs: {x: 1}}

  - id: rrelu-rank-0
    cause: leaky-relu-rank-0
    minor: true
    calls: &operators mx.nd.LeakyReLU, mx.npx.leaky_relu
    ops: rrelu, rrelu_training
    kind: raises
    when: x.ndim == 0
    message: *rank_0
    reason: An array of rank 0 fails an internal check.
    witness: {dtype: float32, inputs: {x: 1}, attrs: &range "lower=0.125,upper=0.375"}

  - id: rrelu-training-fails-without-onednn
    cause: rrelu-training-crashes
    calls: *operators
    ops: rrelu_training
    target: options.get("onednn") == "off"
    kind: crash, raises
    when: x.ndim and x.size
    message: "the worker (died|exited)|Check failed: (ctx.dev_mask|req.type == ResourceRequest)"
    reason: In training mode without oneDNN, act_type='rrelu' reads a resource from invalid memory.
    witness: {dtype: float32, inputs: {x: [-1]}, attrs: *range}

  - id: rrelu-training-crashes
    target: options.get("onednn") != "off"
    calls: *operators
    ops: rrelu_training
    kind: crash, raises
    when: x.ndim and x.size
    message: "the worker (died|exited)|Check failed: ctx.dev_mask"
    reason: In training mode, act_type='rrelu' reads invalid memory, and usually kills the process.
    witness: {dtype: float32, inputs: {x: [-1]}, attrs: *range}

  - id: leaky-relu-float64-in-float32
    cause: activations-compute-in-float32
    minor: true
    calls: mx.nd.LeakyReLU, mx.npx.leaky_relu, mx.gluon.nn.LeakyReLU
    ops: leaky_relu
    checks: gradient
    kind: value, nonfinite
    when: dtype == "float64"
    where: >-
      (abs(got - want) <= 2.5e-7 * (abs(want) + 2 * (check == "gradient"))) | (abs(x) > 3.4e38) &
      ~isfinite(got)
    reason: &seven_digits It computes with float32 numbers, so a float64 result has 7 correct digits.
    witness: {dtype: float64, inputs: {x: [-1.1]}, attrs: slope=0.01}

  - id: rrelu-float64-in-float32
    cause: activations-compute-in-float32
    minor: true
    calls: *operators
    ops: rrelu
    kind: value
    when: dtype == "float64"
    where: abs(got - want) <= 2.5e-7 * abs(want)
    reason: *seven_digits
    witness: {dtype: float64, inputs: {x: [-1.1]}, attrs: *range}

  - id: elu-float64-in-float32
    cause: activations-compute-in-float32
    minor: true
    calls: mx.nd.LeakyReLU, mx.npx.leaky_relu, mx.gluon.nn.ELU
    ops: elu
    checks: gradient
    kind: value
    when: dtype == "float64" and alpha != 1
    where: (x <= 0) & (abs(got - want) < 6e-8)
    reason: The slope is rounded to float32, so a float64 result has 7 correct digits.
    witness: {dtype: float64, inputs: {x: [-1]}, attrs: alpha=0.3}

  - id: selu-gelu-float64-in-float32
    cause: activations-compute-in-float32
    minor: true
    calls: mx.nd.LeakyReLU, mx.npx.leaky_relu, mx.gluon.nn.SELU, mx.gluon.nn.GELU
    ops: selu, gelu
    checks: gradient
    kind: value, nonfinite
    when: dtype == "float64"
    where: >-
      (abs(got - want) <= 2.5e-7 * (abs(want) + abs(x) + 2)) | (abs(x) > 3.4e38) & ~isfinite(got)
    reason: *seven_digits
    witness: {dtype: float64, inputs: {x: [1.1]}}

  - id: gelu-onednn-approximates-erf
    minor: true
    calls: mx.nd.LeakyReLU, mx.npx.leaky_relu, mx.gluon.nn.GELU
    ops: gelu
    versions: ">=1.9"
    device: cpu
    target: options.get("onednn") != "off"
    kind: value
    when: dtype == "float32"
    where: (abs(x) < 0.43) & (abs(got - want) <= 3.5e-7 * abs(x))
    reason: >-
      Near 0, oneDNN's erf is up to 7e-7 off, which is hundreds of its ULPs, and the result loses three
      bits. MXNet's own kernel, with oneDNN off, is accurate.
    witness: {dtype: float32, inputs: {x: [-0.037548, -0.069792]}}

  - id: prelu-float64-in-float32
    cause: activations-compute-in-float32
    minor: true
    calls: &prelu mx.nd.LeakyReLU, mx.npx.leaky_relu, mx.gluon.nn.PReLU
    ops: prelu
    kind: value, nonfinite
    when: dtype == "float64"
    # Beyond float32's range, an operand is zero or infinite.
    where: >-
      (abs(got - want) <= 2.5e-7 * abs(want) + 1e-44) | (x <= 0) & ( (x < -3.4e38) | (x > -1e-45) |
      ((abs(slope) > 3.4e38) | (abs(slope) < 1e-45)) .reshape((-1,) + (1,) * (x.ndim - 2))) & ((got
      == 0) | ~isfinite(got))
    reason: *seven_digits
    witness: {dtype: float64, inputs: {x: [-1.1], slope: [0.3]}}

  - id: prelu-empty-leaves-gradient-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: *prelu
    ops: prelu
    versions: ">=1.8"
    kind: value
    when: not x.size
    where: (output == "grad_slope") & (want == 0) & (got == buffer)
    reason: With no elements in the data, the slope's gradient keeps what its buffer held.
    witness: {dtype: float32, inputs: {slope: [1]}, shapes: {x: "0"}, grad: write}

  - id: selu-gradient-wrong-below-zero
    calls: mx.nd.LeakyReLU, mx.npx.leaky_relu, mx.gluon.nn.SELU
    ops: selu
    kind: value
    when: grad != ["null"]
    where: (x <= 0) & (abs(got - want) < 0.14)
    reason: >-
      For x ≤ 0 the slope is λ(y + α), where it should be y + λα. It tends to -0.089 and not to 0.
    witness: {dtype: float32, inputs: {x: [-5]}, grad: write}
