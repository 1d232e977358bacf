# Tiny and huge values that a formula loses on the way, mostly in a backward pass.
format: 1

issues:
  - &from_the_result
    id: sigmoid-gradient-loses-the-upper-tail
    cause: gradient-from-the-result
    minor: true
    calls: mx.nd.sigmoid, mx.npx.sigmoid, mx.nd.Activation, mx.npx.activation
    ops: sigmoid
    kind: value
    where: >-
      (abs(x) > 1) & (abs(got - want) <= bound + 2 * np.finfo(dtype).eps * abs(cotangents[0]))
    reason: >-
      The gradient is made from the result, which no longer tells x once it has rounded to its limit. So a
      tiny gradient is right only in absolute terms.
    witness: {dtype: float32, inputs: {x: [20]}, grad: write, tails: true}

  - <<: *from_the_result
    id: tanh-gradient-loses-its-tails
    calls: mx.nd.tanh, mx.np.tanh, mx.nd.Activation, mx.npx.activation
    ops: tanh

  - <<: *from_the_result
    id: elu-gradient-loses-the-lower-tail
    calls: mx.nd.LeakyReLU, mx.npx.leaky_relu, mx.gluon.nn.ELU
    ops: elu
    where: (x < -1) & (abs(got - want) <= bound + np.finfo(dtype).eps * abs(cotangents[0]))
    witness: {dtype: float16, inputs: {x: [-8.5]}, grad: write, tails: true}

  - id: elu-onednn-loses-small-inputs
    calls: mx.nd.LeakyReLU, mx.npx.leaky_relu, mx.gluon.nn.ELU
    ops: elu
    target: options.get("onednn") != "off"
    device: cpu
    versions: ">=1.7"
    kind: value
    when: dtype == "float32"
    checks: gradient
    where: >-
      (x < 0) & (x > -0.1) & (abs(got - want) <= bound + 2**-23)
      | (check == "gradient") & (x > 0) & (x < 1e-7) & close(got, alpha * want)
    reason: oneDNN takes exp(x) - 1, so the result is 0 for x above -3e-8. Just above 0, the slope is alpha.
    witness: {dtype: float32, inputs: {x: [-1e-10]}, tails: true}

  - id: gelu-loses-the-lower-tail
    calls: mx.nd.LeakyReLU, mx.npx.leaky_relu, mx.gluon.nn.GELU
    ops: gelu
    kind: value
    checks: gradient
    when: dtype == "float32"
    where: (x < -2) & (x > -15) & (abs(got - want) <= bound + 2**-21 * -x)
    reason: It takes 1 + erf(x / √2), which cancels. gelu(-6) is 0 in place of -5.9e-9.
    witness: {dtype: float32, inputs: {x: [-6]}, tails: true}

  - id: swish-gradient-of-a-huge-input-is-nan
    cause: gradient-overflows-on-the-way
    minor: true
    calls: mx.gluon.nn.Swish
    kind: nonfinite
    where: isnan(got) & isinf((cotangents[0] * x.astype(float)).astype(x.dtype))
    reason: It multiplies the cotangent by x, which may overflow, and then by the gate's slope of 0.
    witness: {dtype: float16, inputs: {x: [1, 40000]}, grad: write, tails: true}

  - id: arccosh-gradient-of-a-large-input-is-zero
    cause: gradient-overflows-on-the-way
    minor: true
    calls: mx.nd.arccosh, mx.np.arccosh
    kind: value
    when: dtype != "float16"
    where: isinf(x * x) & (got == added_to)
    reason: It squares x. So in float32 the gradient is 0 from 2e19 on, in place of 1 / x.
    witness: {dtype: float32, inputs: {x: [1e20]}, grad: write, tails: true}

  - id: divisor-gradient-leaves-the-range
    cause: gradient-overflows-on-the-way
    calls: mx.nd.broadcast_div, mx.nd.elemwise_div, mx.np.true_divide
    ops: divide
    kind: value, nonfinite
    when: dtype != "float16" and x.shape == y.shape
    where: >-
      (output == "grad_y") & (isinf(y * y) & (got == added_to)
      | (y * y < np.finfo(dtype).tiny) & close(got - added_to, -x / (y * y) * cotangents[0], 4))
    reason: It divides by y², which overflows or underflows long before the gradient does.
    witness: {dtype: float32, inputs: {x: [1e-30], y: [1e-30]}, grad: write, tails: true}

  - id: arctan2-gradient-leaves-the-range
    cause: gradient-overflows-on-the-way
    calls: mx.np.arctan2
    ops: arctan2
    kind: value, nonfinite
    when: x.shape == y.shape
    where: >-
      (isinf(x * x + y * y) | (x * x + y * y < 2 * np.finfo(dtype).tiny))
      & close(got - added_to, (y if output == "grad_x" else -x) / (x * x + y * y) * cotangents[0], 4)
    reason: >-
      It divides by x² + y², in the inputs' dtype. In float16 that is 0 if both are below 0.0002, and
      infinite if one is above 256.
    witness: {dtype: float16, inputs: {x: [0.0001], y: [0.0001]}, grad: write, tails: true}
