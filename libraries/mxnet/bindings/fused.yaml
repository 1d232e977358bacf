# MXNet has none of these kernels, so each is a chain of its operators (support/composed.py).
format: 1

presets:
  composed:
    name: "composed.{{ op }}"
    gradients: false

operators:
  fused_pad:
    use: nd, composed
    # `pad` leaves the first two axes alone, so each pair of axes takes its turn in the last two.
    call: |
      for pair in ((2, 3), (0, 1)):
          widths = (0, 0, 0, 0, *(side[axis] for axis in pair for side in (before, after)))
          x = mx.nd.pad(x, mode="constant", pad_width=widths, constant_value=value)
          x = mx.nd.transpose(x, (2, 3, 0, 1))
      mx.nd.cast(x, "float16")
  fused_bn_reduce:
    use: nd, composed
    call: |
      on = ComposedChannels(x, layout)
      on.sum(x), on.sum(mx.nd.square(mx.nd.cast(x, "float32")))
  fused_bn_update:
    use: nd, composed
    call: |
      mean = c1 * total
      variance = c1 * squares - mx.nd.square(mean)
      mx.nd.rsqrt(variance + c2), c4 * (moving_variance - c3 * variance), c4 * (moving_mean - mean)
  fused_bn_follow_relu:
    use: nd, composed
    call: mx.nd.relu(ComposedChannels(x, layout).norm(beta, gamma, rstd, total, x))
  fused_bn_follow_relu_avgpool:
    use: nd, composed
    call: |
      on = ComposedChannels(x, layout)
      active = mx.nd.relu(z + on.norm(beta, gamma, rstd, total, x))
      mx.nd.cast(mx.nd.mean(mx.nd.cast(active, "float32"), axis=on.others[1:]), "float16")
  fused_bn_double_follow_relu:
    use: nd, composed
    call: |
      on = ComposedChannels(x1, layout)
      first = on.norm(beta1, gamma1, rstd1, total1, x1)
      mx.nd.relu(first + on.norm(beta2, gamma2, rstd2, total2, x2))
  fused_bn_reduce_grad:
    use: nd, composed
    call: ComposedChannels(x, layout).input_grad(var, dgamma, dbeta, dy, a, b, total, x)
  fused_relu_grad_bn_reduce_grad:
    use: nd, composed
    call: |
      g = composed_masked(dy, y)
      ComposedChannels(x, layout).input_grad(var, dgamma, dbeta, g, a, b, total, x)
  fused_relu_grad_bn_double_reduce_grad:
    use: nd, composed
    call: |
      on, g = ComposedChannels(y, layout), composed_masked(dy1 + dy2, y)
      first = on.input_grad(var1, dgamma1, dbeta, g, a1, b1, total1, x1)
      first, on.input_grad(var2, dgamma2, dbeta, g, a2, b2, total2, x2)
  fused_l2loss_grad:
    use: nd, composed
    call: mx.nd.cast(g, "float32") + decay * w
  fused_is_finite:
    use: nd, composed
    call: without_gradient(mx.nd.all_finite(x))
    differences: &flag
      - when: output in ("out", "finite")
        dtype: float32
        reason: all_finite answers with a float32 1 or 0, as legacy operators do for truth values.
      - when: output in ("out", "finite")
        shape: (1,)
        reason: all_finite answers in the shape (1,), whatever the shape semantics.
  fused_relu_grad_bn_update_grad:
    use: nd, composed
    call: |
      on, g = ComposedChannels(x, layout), composed_masked(dy, y)
      on.gamma_grad(g, x, total), on.sum(g)
  fused_relu_grad_bn_double_update_grad:
    use: nd, composed
    call: |
      on, g = ComposedChannels(y, layout), composed_masked(dy1 + dy2, y)
      on.sum(g), on.gamma_grad(g, x1, total1), on.gamma_grad(g, x2, total2)
  fused_relu_grad:
    use: nd, composed
    call: mx.nd.where(y > c, dy1 + dy2, mx.nd.zeros_like(y) + c)
  fused_bn_update_grad:
    use: nd, composed
    call: |
      on = ComposedChannels(x, layout)
      on.sum(dy), on.gamma_grad(dy, x, total)
  fused_mul_div_rsqrt_mul_isfinite_red:
    use: nd, composed
    call: |
      d = 1 / (q * q)
      s = mx.nd.rsqrt(d)
      m = p * s
      without_gradient(mx.nd.all_finite(m)), m, s, d
    differences: *flag
