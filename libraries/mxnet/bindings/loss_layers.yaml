format: 1
operators:
  softmax_cross_entropy:
    - use: [nd, float16_steps]
      call: mx.nd.softmax_cross_entropy({{ x }}, {{ label }})
      differences:
        - {shape: "(1,)", reason: "A legacy operator gives a single value the shape (1,)."}
  softmax_output:
    - use: [nd, float16_steps]
      call: |
        mx.nd.SoftmaxOutput(
            {{ x }}, {{ label }}, grad_scale=grad_scale, smooth_alpha=smoothing,
            multi_output=over == "channels", preserve_shape=over == "last",
            use_ignore=ignore_label is not None, ignore_label=-1 if ignore_label is None else ignore_label,
            normalization=normalization.replace("none", "null"),
        )
  linear_regression_output:
    - {use: nd, call: "mx.nd.LinearRegressionOutput({{ x }}, {{ label }}, grad_scale=grad_scale)"}
  mae_regression_output:
    - {use: nd, call: "mx.nd.MAERegressionOutput({{ x }}, {{ label }}, grad_scale=grad_scale)"}
  logistic_regression_output:
    - {use: nd, call: "mx.nd.LogisticRegressionOutput({{ x }}, {{ label }}, grad_scale=grad_scale)"}
  svm_output:
    - use: nd
      call: |
        mx.nd.SVMOutput(
            {{ x }}, {{ label }}, margin=margin, regularization_coefficient=coefficient, use_linear=not squared
        )
  normalized_loss:
    - use: nd
      call: |
        mx.nd.MakeLoss(
            {{ x }}, grad_scale=grad_scale, valid_thresh=threshold,
            normalization=normalization.replace("none", "null"),
        )
  kl_sparsity_penalty:
    - use: nd
      adapter: LossWithState
      modes: [hybridized, imperative]
      dtypes: [float32]
      dtypes_reason: MXNet refuses the others ("Unsupported data type").
      call: |
        y = mx.nd.IdentityAttachKLSparseReg(
            {{ x }}, moving_avg={{ average }}, sparseness_target=target, penalty=penalty, momentum=momentum
        )
        mx.nd.make_loss(y * {{ weights }})
  check_constraint:
    - use: np
      adapter: LossConstraint
      call: mx.npx.constraint_check({{ condition }}, LossConstraint.message)
  ctc_loss:
    - use: nd
      call: |
        mx.nd.CTCLoss(
            {{ x }}, {{ labels }}, blank_label=blank,
            data_lengths={{ steps }} if use_steps else None, use_data_lengths=use_steps,
            label_lengths={{ counts }} if use_counts else None, use_label_lengths=use_counts,
        )
