format: 1

# A witness names its operator's inputs, so a defect that many updates share is listed for each.
anchors:
  - &clip_of_zero
    kind: value, nonfinite
    when: clip == 0
    where: as_if(clip=5e-324)
    reason: >
      A clipping limit of 0 is documented to turn clipping off, but clips every value to 0.
      Pass -1.
  - &needs_out
    modes: imperative
    kind: raises
    when: mode == "imperative"
    message: shape must have a valid ndim|Unknown type_flag=-1
    reason: The outputs' shapes and dtypes are not inferred, so `out` is not optional. Pass it.
  - &master_ignored
    modes: overwriting
    kind: value, nonfinite
    when: dtype == "float32"
    where: output.startswith("new_master") and got == (master0 if "0" in output else master1)
    reason: With float32 weights, the float32 copies are neither read nor updated.
  - &decay_of_the_new_weight
    kind: value
    when: wd != 0
    where: >-
      output == "new_velocity" and close(got, want - lr * wd * (answers[-1] - inputs[3] if
      len(inputs) == 4 else answers[0] - weight.astype(float)), ulps=2)
    reason: >
      The weight is overwritten before the momentum is computed, so the momentum's weight decay
      is that of the new weight, and differs from the one in the step just taken.
  - &nan_has_no_sign
    kind: nonfinite
    when: isnan(gradient).any()
    where: >-
      isnan(want) & (output != "new_mean") & (abs(got - weight) <= lr * abs(weight) +
      np.spacing(abs(weight)))
    reason: The sign of NaN is taken as 0, so a NaN gradient leaves the weight as if all were well.

issues:
  - <<: *clip_of_zero
    id: sgd-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.sgd_update
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1}
      attrs: lr=0.5,clip=0.0
  - <<: *clip_of_zero
    id: momentum-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.sgd_mom_update, mx.nd.nag_mom_update
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, velocity: 1}
      attrs: lr=0.5,momentum=0.5,clip=0.0
  - <<: *clip_of_zero
    id: mp-sgd-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.mp_sgd_update
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, master: 1}
      attrs: lr=0.5,clip=0.0
  - <<: *clip_of_zero
    id: mp-momentum-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.mp_sgd_mom_update, mx.nd.mp_nag_mom_update
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, velocity: 1, master: 1}
      attrs: lr=0.5,momentum=0.5,clip=0.0
  - <<: *clip_of_zero
    id: signum-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.signum_update
    where: >-
      close(got, where(output == "new_mean", state := momentum * mean.astype(float) - (1 - momentum)
      * wd * weight, (1 - lr * decoupled_wd) * weight.astype(float) + lr * np.sign(state)), ulps=2)
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, mean: 1}
      attrs: lr=0.5,momentum=0.5,clip=0.0
  - <<: *clip_of_zero
    id: adam-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.adam_update
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, mean: 1, variance: 1}
      attrs: lr=0.5,beta1=0.5,beta2=0.5,epsilon=0.5,clip=0.0
  - <<: *clip_of_zero
    id: ftml-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.ftml_update
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, d: 1, v: 1, z: 1}
      attrs: lr=0.5,beta1=0.5,beta2=0.5,epsilon=0.5,t=1,clip=0.0
  - <<: *clip_of_zero
    id: ftrl-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.ftrl_update
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, z: 1, n: 1}
      attrs: lr=0.5,l1=0.5,beta=1.0,clip=0.0
  - <<: *clip_of_zero
    id: rmsprop-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.rmsprop_update
    when: clip == 0 or clip_weight == 0
    where: as_if(clip=clip or 5e-324, clip_weight=clip_weight or 5e-324)
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, square: 1}
      attrs: lr=0.5,rho=0.5,epsilon=0.5,clip=0.0
  - <<: *clip_of_zero
    id: rmspropalex-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.rmspropalex_update
    when: clip == 0 or clip_weight == 0
    where: as_if(clip=clip or 5e-324, clip_weight=clip_weight or 5e-324)
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, square: 1, mean: 1, velocity: 1}
      attrs: lr=0.5,rho=0.5,epsilon=0.5,momentum=0.5,clip=0.0
  - <<: *clip_of_zero
    id: lamb-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.lamb_update_phase1
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, mean: 1, variance: 1}
      attrs: beta1=0.5,beta2=0.5,epsilon=0.5,t=1,clip=0.0
  - <<: *clip_of_zero
    id: mp-lamb-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.mp_lamb_update_phase1
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, mean: 1, variance: 1, master: 1}
      attrs: beta1=0.5,beta2=0.5,epsilon=0.5,t=1,clip=0.0
  - <<: *clip_of_zero
    id: multi-sgd-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.multi_sgd_update, mx.nd.preloaded_multi_sgd_update
    modes: overwriting
    witness:
      dtype: float16
      shapes: {w0: 1, g0: 1, w1: 1, g1: 1}
      attrs: lrs=(0.5,0.5),clip=0.0
  - <<: *clip_of_zero
    id: multi-sgd-mom-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.multi_sgd_mom_update, mx.nd.preloaded_multi_sgd_mom_update
    modes: overwriting
    witness:
      dtype: float16
      shapes: {w0: 1, g0: 1, v0: 1, w1: 1, g1: 1, v1: 1}
      attrs: lrs=(0.5,0.5),momentum=0.5,clip=0.0
  - <<: *clip_of_zero
    id: multi-mp-sgd-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.multi_mp_sgd_update, mx.nd.preloaded_multi_mp_sgd_update
    modes: overwriting
    witness:
      dtype: float16
      shapes: {w0: 1, g0: 1, master0: 1, w1: 1, g1: 1, master1: 1}
      attrs: lrs=(0.5,0.5),clip=0.0
  - <<: *clip_of_zero
    id: multi-mp-sgd-mom-clips-at-zero
    cause: clipping-limit-of-zero
    calls: mx.nd.multi_mp_sgd_mom_update, mx.nd.preloaded_multi_mp_sgd_mom_update
    modes: overwriting
    witness:
      dtype: float16
      shapes: {w0: 1, g0: 1, v0: 1, master0: 1, w1: 1, g1: 1, v1: 1, master1: 1}
      attrs: lrs=(0.5,0.5),momentum=0.5,clip=0.0

  - <<: *needs_out
    id: multi-sgd-needs-out
    minor: true
    calls: mx.nd.multi_sgd_update, mx.nd.preloaded_multi_sgd_update
    witness:
      dtype: float16
      shapes: {w0: 1, g0: 1, w1: 1, g1: 1}
      attrs: lrs=(0.5,0.5)
  - <<: *needs_out
    id: multi-sgd-mom-needs-out
    cause: multi-sgd-needs-out
    minor: true
    calls: mx.nd.multi_sgd_mom_update, mx.nd.preloaded_multi_sgd_mom_update
    witness:
      dtype: float16
      shapes: {w0: 1, g0: 1, v0: 1, w1: 1, g1: 1, v1: 1}
      attrs: lrs=(0.5,0.5),momentum=0.5
  - <<: *needs_out
    id: multi-mp-sgd-needs-out
    cause: multi-sgd-needs-out
    minor: true
    calls: mx.nd.multi_mp_sgd_update, mx.nd.preloaded_multi_mp_sgd_update
    witness:
      dtype: float16
      shapes: {w0: 1, g0: 1, master0: 1, w1: 1, g1: 1, master1: 1}
      attrs: lrs=(0.5,0.5)
  - <<: *needs_out
    id: multi-mp-sgd-mom-needs-out
    cause: multi-sgd-needs-out
    minor: true
    calls: mx.nd.multi_mp_sgd_mom_update, mx.nd.preloaded_multi_mp_sgd_mom_update
    witness:
      dtype: float16
      shapes: {w0: 1, g0: 1, v0: 1, master0: 1, w1: 1, g1: 1, v1: 1, master1: 1}
      attrs: lrs=(0.5,0.5),momentum=0.5

  - <<: *master_ignored
    id: multi-mp-sgd-ignores-float32-copies
    calls: mx.nd.multi_mp_sgd_update, mx.nd.preloaded_multi_mp_sgd_update
    witness:
      dtype: float32
      shapes: {w0: 1, g0: 1, master0: 1, w1: 1, g1: 1, master1: 1}
      attrs: lrs=(0.5,0.5)
  - <<: *master_ignored
    id: multi-mp-sgd-mom-ignores-float32-copies
    cause: multi-mp-sgd-ignores-float32-copies
    calls: mx.nd.multi_mp_sgd_mom_update, mx.nd.preloaded_multi_mp_sgd_mom_update
    witness:
      dtype: float32
      shapes: {w0: 1, g0: 1, v0: 1, master0: 1, w1: 1, g1: 1, v1: 1, master1: 1}
      attrs: lrs=(0.5,0.5),momentum=0.25

  - <<: *decay_of_the_new_weight
    id: nag-decays-the-new-weight
    versions: "<2"
    calls: mx.nd.nag_mom_update
    modes: overwriting
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, velocity: 1}
      attrs: lr=0.5,momentum=0.5,wd=0.5
  - <<: *decay_of_the_new_weight
    id: mp-nag-decays-the-new-weight
    cause: nag-decays-the-new-weight
    versions: "<2"
    calls: mx.nd.mp_nag_mom_update
    witness:
      dtype: float16
      shapes: {weight: 1, gradient: 1, velocity: 1, master: 1}
      attrs: lr=0.5,momentum=0.5,wd=0.5

  - <<: *nan_has_no_sign
    id: signsgd-loses-nan
    cause: sign-nan-gives-zero
    calls: mx.nd.signsgd_update
    witness: {dtype: float32, inputs: {weight: [1], gradient: [nan]}, attrs: lr=0.5}
  - <<: *nan_has_no_sign
    id: signum-loses-nan
    cause: sign-nan-gives-zero
    calls: mx.nd.signum_update
    witness:
      dtype: float32
      inputs: {weight: [1], gradient: [nan], mean: [0]}
      attrs: lr=0.5,momentum=0.5

  - id: signum-state-is-negated
    calls: mx.nd.signum_update
    kind: value
    # Exactly what the other sign gives, so that the rest of the update is still checked.
    where: >
      (abs(got - where(
        output == "new_mean",
        state := momentum * mean - (1 - momentum) * (
          wd * weight + np.clip(rescale * gradient, *((-clip, clip) if clip > 0 else (-inf, inf)))),
        (1 - lr * decoupled_wd) * weight + lr * np.sign(state),
      )) <= 8 * np.finfo(dtype).eps * (1 + abs(got)))
      | (abs(state) <= 8 * np.finfo(dtype).eps) & (abs(got - want) <= 2 * lr + 2 * bound)
    reason: >
      The state is documented as the average of the gradients, but holds its negative. Training
      from a state of zeros is right; negate a state that is loaded or read.
    witness: {dtype: float32, shapes: {weight: 1, gradient: 1, mean: 1}, attrs: "lr=0.5,momentum=0.75"}

  - id: mp-lamb-never-updates-the-float32-weight
    calls: mx.nd.mp_lamb_update_phase2
    kind: value, nonfinite
    where: (output == "new_master") & (got == master)
    reason: >
      weight32 is documented to take the step, but is only read. Every step then starts from the
      same weights, unless the caller copies the result back.
    witness:
      dtype: float16
      shapes: {weight: 1, direction: 1, weight_norm: 1, direction_norm: 1, master: 1}
      attrs: lr=0.5

  - id: reset-arrays-of-rank-0
    cause: rank-0-is-taken-for-an-unknown-shape
    minor: true
    calls: mx.nd.reset_arrays
    kind: raises
    when: a.ndim == 0 or b.ndim == 0
    message: inferring shapes failed
    reason: An array of rank 0 is taken for one of unknown shape, even with NumPy's shapes on.
    witness: {dtype: float32, inputs: {a: 1, b: [1]}}
