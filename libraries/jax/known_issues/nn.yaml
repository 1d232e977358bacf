# Defects of jax.nn.
format: 1

issues:
  - id: attention-averages-hidden-values
    calls: nn.dot_product_attention
    checks: gradient
    kind: value
    when: mask is not None
    # `weights` are equal over the hidden keys of a query that sees nothing, and 0 for other queries.
    where: >-
      output in ("out", "grad_v") and [
      (extra != 0) & (abs(got - want - extra) <= bound + 1e-5 * (1 + abs(extra)))
      for later in [causal & ~np.tri(q.shape[2], k.shape[2], dtype=bool)]
      for hidden in [np.broadcast_to((mask.dtype == bool) & (mask == 0) | later, (*q.shape[:3], k.shape[2]))]
      for blind in [(hidden | (mask == -inf)).all(-1, keepdims=True)]
      for weights in [blind * hidden / np.maximum(hidden.sum(-1, keepdims=True), 1)]
      for extra in [weights @ np.repeat(v, q.shape[1] // v.shape[1], 1) if output == "out" else
      (weights.swapaxes(2, 3) @ cotangents[0]).reshape(*v.shape[:2], -1, *v.shape[2:]).sum(2)]][0]
    reason: >-
      Hidden scores become one large negative number, so a query that sees nothing gets the mean of
      the hidden values, and passes a gradient to them. In a causal batch that is padded on the left,
      those are the values of later tokens.
    witness:
      dtype: float32+bool
      inputs: {v: [1, 2], mask: [false, true]}
      shapes: {q: 1x1x2x1, k: 1x1x2x1, v: 1x1x2x1, mask: 1x1x1x2}
      attrs: causal=True

  - id: attention-with-an-infinite-bias-gives-nan
    minor: true
    calls: nn.dot_product_attention
    checks: gradient
    kind: nonfinite
    when: mask is not None
    where: >-
      isnan(got) & [
      blind if output in ("out", "grad_q") else blind.reshape(*k.shape[:2], -1, 1).any(2, keepdims=True)
      for blind in [np.broadcast_to((mask == -inf).all(-1, keepdims=True), (*q.shape[:3], 1))]][0]
    reason: >-
      A query whose bias is -inf for every key gives NaN, where PyTorch and ONNX give zeros. The NaN
      reaches the gradients of all the keys and values of its head.
    witness:
      dtype: float32+float32
      inputs: {mask: [-inf]}
      shapes: {q: 1x1x2x1, k: 1x1x2x1, v: 1x1x2x1, mask: 1x1x1x2}

  - id: softplus-gradient-cancels
    minor: true
    calls: nn.softplus, nn.log_sigmoid
    ops: softplus, logsigmoid
    kind: value
    where: >-
      ((x if op == "softplus" else -x) > 4)
      & (abs(got - want) <= bound + np.spacing(abs(x)) / 2 * abs(cotangents[0]))
    reason: >-
      Its slope is exp(x - softplus(x)), so it is off by the rounding of softplus(x), which is up to
      8 ULPs of the slope.
    witness: {dtype: float32, inputs: {x: [14.5, -14.5]}, grad: write}

  - id: celu-gradient-loses-its-tail
    minor: true
    calls: nn.celu
    kind: value
    where: (x < -alpha) & (abs(got - want) <= bound + 2**-24 * abs(cotangents[0]))
    reason: >-
      Its slope is expm1(x / alpha) + 1, which is right only in absolute terms. At -18 it is 0 in place
      of 1.5e-8.
    witness: {dtype: float32, inputs: {x: [-18]}, grad: write}

  - id: soft-sign-of-infinity-is-nan
    minor: true
    calls: nn.soft_sign
    kind: nonfinite
    where: isinf(x) & isnan(got)
    reason: It divides infinity by infinity, where the limit is ±1.
    witness: {dtype: float32, inputs: {x: [inf]}}
