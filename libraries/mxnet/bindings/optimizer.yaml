format: 1

presets:
  update:
    adapter: NdUpdate
    # Not hybridized: a symbol takes no argument for the state, and a cached graph needs a gradient.
    modes: [overwriting, imperative]
    gradients: false
    dtypes: [float16, float32, float64]
  sparse_too:
    modes: [overwriting, imperative, row_sparse]
    unsupported:
      - when: lazy and mode != "row_sparse"
        reason: lazy_update is documented to apply only to a row_sparse gradient.
      - when: mode == "row_sparse" and not (weight.ndim and weight.size)
        reason: A sparse update refuses a weight with no rows ("weight.shape_.Size() > 0").
  decay_order:
    unsupported:
      - when: wd and clip > 0 and clip_decay != version("<2")
        reason: MXNet 1.x clips the sum of gradient and weight decay, and 2.0 only the gradient.

macros: |
  {% set scaling = "rescale_grad=rescale, clip_gradient=clip" %}
  {% set usual = "lr=lr, wd=wd, " ~ scaling ~ ", **update_target(weight)" %}
  {% set betas = "beta1=beta1, beta2=beta2, epsilon=epsilon" %}
  {% set lamb1 = betas ~ ", t=t, bias_correction=unbiased, wd=wd, " ~ scaling %}
  {% set lamb2 = "lr=lr, lower_bound=lower or -1, upper_bound=upper or -1, **update_target(weight)" %}
  {% macro multi(op, inputs, outputs, preloaded=false) -%}
  weights = mx.nd.{{ "preloaded_" if preloaded }}{{ op }}(
      {{ inputs | join(", ") }},
      {{ "*update_rates(lrs, wds)" if preloaded else "lrs=lrs, wds=wds" }},
      {{ "momentum=momentum," if "mom" in op }}
      {{ scaling }}, num_weights=2, **update_target(w0, w1))
  (*weights, {{ outputs[2:] | join(", ") | replace("new_", "") }})
  {%- endmacro %}

anchors:
  - &multi {use: "nd, update, float16_steps", call: "{{ multi(op, inputs, outputs) }}"}
  - &preloaded {use: "nd, update, float16_steps", call: "{{ multi(op, inputs, outputs, true) }}"}
  - &velocities {new_v0: v0, new_v1: v1}
  - &masters {new_master0: master0, new_master1: master1}

operators:
  sgd_update:
    - use: nd, update, sparse_too, float16_steps
      call: mx.nd.sgd_update(weight, gradient, lazy_update=lazy, {{ usual }})
  sgd_mom_update:
    - use: nd, update, sparse_too, float16_steps
      in_place: {new_velocity: velocity}
      call: |
        mx.nd.sgd_mom_update(
            weight, gradient, velocity, momentum=momentum, lazy_update=lazy, {{ usual }}
        ), velocity
  nag_mom_update:
    - use: nd, update, float16_steps
      in_place: {new_velocity: velocity}
      call: mx.nd.nag_mom_update(weight, gradient, velocity, momentum=momentum, {{ usual }}), velocity
  mp_sgd_update:
    - use: nd, update
      in_place: {new_master: master}
      call: mx.nd.mp_sgd_update(weight, gradient, master, {{ usual }}), master
  mp_sgd_mom_update, mp_nag_mom_update:
    - use: nd, update
      in_place: {new_velocity: velocity, new_master: master}
      call: |
        mx.nd.{{ op }}(
            weight, gradient, velocity, master, momentum=momentum, {{ usual }}
        ), velocity, master
  signsgd_update:
    - use: nd, update, float16_steps
      call: mx.nd.signsgd_update(weight, gradient, {{ usual }})
  signum_update:
    - use: nd, update, float16_steps
      in_place: {new_mean: mean}
      call: |
        mx.nd.signum_update(
            weight, gradient, mean, momentum=momentum, wd_lh=decoupled_wd, {{ usual }}
        ), mean

  multi_sgd_update: [*multi, *preloaded]
  multi_sgd_mom_update:
    - {<<: *multi, in_place: *velocities}
    - {<<: *preloaded, in_place: *velocities}
  multi_mp_sgd_update:
    - {<<: *multi, use: "nd, update", in_place: *masters}
    - {<<: *preloaded, use: "nd, update", in_place: *masters}
  multi_mp_sgd_mom_update:
    - {<<: *multi, use: "nd, update", in_place: {<<: [*velocities, *masters]}}
    - {<<: *preloaded, use: "nd, update", in_place: {<<: [*velocities, *masters]}}
  reset_arrays:
    - use: nd
      modes: [imperative] # it has no output for a graph to end in
      gradients: false
      in_place: {new_a: a, new_b: b}
      call: |
        mx.nd.reset_arrays(a, b, num_arrays=2)
        a, b

  adam_update:
    - use: nd, update, sparse_too, decay_order, float16_steps
      in_place: {new_mean: mean, new_variance: variance}
      call: |
        mx.nd.adam_update(
            weight, gradient, mean, variance, {{ betas }}, lazy_update=lazy, {{ usual }}
        ), mean, variance
  ftml_update:
    - use: nd, update, decay_order, float16_steps
      in_place: {new_d: d, new_v: v, new_z: z}
      call: |
        mx.nd.ftml_update(
            weight, gradient, d, v, z, {{ betas }}, t=t, {{ usual | replace("clip_gradient", "clip_grad") }}
        ), d, v, z
  ftrl_update:
    - use: nd, update, float16_steps
      in_place: {new_z: z, new_n: n}
      call: mx.nd.ftrl_update(weight, gradient, z, n, lamda1=l1, beta=beta, {{ usual }}), z, n
  rmsprop_update:
    - use: nd, update, decay_order, float16_steps
      name: mx.nd.rmsprop_update
      in_place: {new_square: square}
      call: |
        rates = {"rho" if MXNET_2 else "gamma1": rho}
        mx.nd.rmsprop_update(
            weight, gradient, square, epsilon=epsilon, clip_weights=clip_weight, {{ usual }}, **rates
        ), square
  rmsprop_centered_update:
    - use: nd, update, decay_order, float16_steps
      name: mx.nd.rmspropalex_update
      in_place: {new_square: square, new_mean: mean, new_velocity: velocity}
      call: |
        rates = {"rho": rho, "momentum": momentum} if MXNET_2 else {"gamma1": rho, "gamma2": momentum}
        averages = (mean, square) if MXNET_2 else (square, mean)
        mx.nd.rmspropalex_update(
            weight, gradient, *averages, velocity, epsilon=epsilon, clip_weights=clip_weight,
            {{ usual }}, **rates
        ), square, mean, velocity
  lamb_direction:
    - use: nd, update, float16_steps
      modes: [imperative]
      in_place: {new_mean: mean, new_variance: variance}
      call: mx.nd.lamb_update_phase1(weight, gradient, mean, variance, {{ lamb1 }}), mean, variance
  mp_lamb_direction:
    - use: nd, update
      modes: [imperative]
      in_place: {new_mean: mean, new_variance: variance}
      call: |
        mx.nd.mp_lamb_update_phase1(
            weight, gradient, mean, variance, master, {{ lamb1 }}
        ), mean, variance
  lamb_step:
    - use: nd, update, float16_steps
      call: mx.nd.lamb_update_phase2(weight, direction, weight_norm, direction_norm, {{ lamb2 }})
  mp_lamb_step:
    - use: nd, update
      in_place: {new_master: master}
      call: |
        mx.nd.mp_lamb_update_phase2(
            weight, direction, weight_norm, direction_norm, master, {{ lamb2 }}
        ), master
  lars_rates:
    - use: nd
      dtypes: [float32]
      dtypes_reason: multi_lars refuses other dtypes ("MultiLARS only support float").
      modes: [imperative]
      gradients: false
      call: |
        mx.nd.multi_lars(
            lrs, weight_squares, gradient_squares, wds, eta=eta, eps=epsilon, rescale_grad=rescale
        )
