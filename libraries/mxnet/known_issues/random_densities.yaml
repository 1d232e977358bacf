format: 1
anchors:
  - &scalar_densities >-
    mx.nd.random_pdf_uniform, mx.nd.random_pdf_normal, mx.nd.random_pdf_exponential,
    mx.nd.random_pdf_gamma, mx.nd.random_pdf_poisson, mx.nd.random_pdf_negative_binomial,
    mx.nd.random_pdf_generalized_negative_binomial
issues:
  - id: pdf-uniform-ignores-the-sample
    calls: mx.nd.random_pdf_uniform
    kind: [value, nonfinite]
    where: >-
      (isnan(want) | (want == (-inf if log else 0))) & isfinite(got) &
      as_if(x=np.broadcast_to(low.reshape(low.shape + (1,) * (x.ndim - low.ndim)), x.shape))
    reason: The density is 1/(high - low) for every sample, outside the interval and at NaN too.
    witness: {dtype: float32, inputs: {x: [[5, 0.5]], low: [0], high: [1]}}
  - id: pdf-exponential-negative-sample
    calls: mx.nd.random_pdf_exponential
    kind: [value, nonfinite]
    where: >-
      (x < 0) & close(got, (np.log if log else np.positive)((r :=
      rate.astype(float).reshape(rate.shape + (1,) * (x.ndim - rate.ndim))) * np.exp(-r * x)),
      ulps=8)
    reason: A negative sample gets the formula's value, which grows without limit, and not 0.
    witness: {dtype: float32, inputs: {x: [[-1]], rate: [1]}}
  - id: pdf-negative-sample-gives-nan
    calls: mx.nd.random_pdf_gamma, mx.nd.random_pdf_dirichlet
    kind: nonfinite
    when: (x < 0).any()
    where: isnan(got) & (want == (-inf if log else 0))
    reason: The logarithm of a negative sample is taken, so the density is NaN and not 0.
    witness: {dtype: float32, inputs: {x: [[-1, 2]], shape: [2], rate: [1], alpha: [[2, 2]]}}

  - id: pdf-negative-binomial-at-a-pole
    calls: mx.nd.random_pdf_negative_binomial
    kind: nonfinite
    where: isnan(got) & ((total := (x.T + n.T).T) <= 0) & (total % 1 == 0)
    reason: >-
      For a negative sample x where x + n is 0 or a negative whole number, the formula subtracts one
      pole of log-gamma from another, so the mass is NaN and not 0.
    witness: {dtype: float32, inputs: {x: [[-1]], n: [1], p: [0.5]}}

  - id: pdf-generalized-negative-binomial-at-a-pole
    cause: pdf-negative-binomial-at-a-pole
    calls: mx.nd.random_pdf_generalized_negative_binomial
    kind: nonfinite
    where: isnan(got) & ((total := (x.T + (1 / dispersion).T).T) <= 0) & (total % 1 == 0)
    reason: >-
      For a negative sample x where x + 1/alpha is 0 or a negative whole number, the formula
      subtracts one pole of log-gamma from another, so the mass is NaN and not 0.
    witness: {dtype: float32, inputs: {x: [[-1]], mean: [2], dispersion: [1]}}
  - id: pdf-gamma-shape-one-at-zero
    calls: mx.nd.random_pdf_gamma
    kind: nonfinite
    when: (shape == 1).any()
    where: (x == 0) & isnan(got)
    reason: With alpha = 1 the density at 0 is beta, but 0·log 0 makes it NaN.
    witness: {dtype: float32, inputs: {x: [[0]], shape: [1], rate: [2]}}
  - id: pdf-normal-float32-constant
    cause: float32-constant-in-float64
    minor: true
    calls: mx.nd.random_pdf_normal
    checks: gradient
    kind: value
    when: dtype == "float64"
    where: abs(got - want) <= 1e-7 * np.maximum(abs(want), check == "gradient" or log) * 10
    reason: A constant is held in float32, so float64 densities are right to only 8 digits.
    witness: {dtype: float64, inputs: {x: [[0]], loc: [0], scale: [1]}}
  - id: pdf-gradient-float32-digamma
    cause: special-functions-in-float32
    minor: true
    calls: mx.nd.random_pdf_gamma, mx.nd.random_pdf_dirichlet
    kind: value
    when: dtype == "float64"
    where: output in ("grad_shape", "grad_alpha") and abs(got - want) <= 1e-4 * (1 + abs(want))
    reason: The digamma function is evaluated in float32, so float64 gradients have 7 right digits.
    witness: {dtype: float64, inputs: {x: [[0.25, 0.75]], shape: [1.5], rate: [1], alpha: [[1.5, 2]]}, grad: write}
  - id: pdf-empty-sample-crashes
    versions: "<2"
    calls: >-
      mx.nd.random_pdf_uniform, mx.nd.random_pdf_normal, mx.nd.random_pdf_exponential,
      mx.nd.random_pdf_gamma, mx.nd.random_pdf_poisson, mx.nd.random_pdf_negative_binomial,
      mx.nd.random_pdf_generalized_negative_binomial, mx.nd.random_pdf_dirichlet
    checks: gradient
    kind: crash
    signal: SIGFPE
    when: x.size == 0
    reason: The kernel divides by the number of distributions, and the process dies if it is 0.
    witness:
      dtype: float32
      shapes: {x: 0x3, alpha: 0x3, low: "0", high: "0", loc: "0", scale: "0", rate: "0", shape: "0", n: "0", p: "0", mean: "0", dispersion: "0"}
  - id: pdf-rank-0-raises
    cause: rank-0-is-taken-for-an-unknown-shape
    minor: true
    calls: *scalar_densities
    checks: gradient
    kind: raises
    when: inputs[1].ndim == 0
    message: infer(ring)? ?shape|InferShape
    reason: Shape inference takes parameters of rank 0 for ones of unknown shape.
    witness:
      dtype: float32
      inputs: {x: 1, low: 0, high: 2, loc: 0, scale: 1, rate: 1, shape: 1, n: 1, p: 0.5, mean: 1, dispersion: 1}
