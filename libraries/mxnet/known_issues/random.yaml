format: 1
anchors:
  - &by_tensors >-
    mx.nd.sample_uniform, mx.nd.sample_normal, mx.nd.sample_gamma, mx.nd.sample_exponential,
    mx.nd.sample_poisson, mx.nd.sample_negative_binomial, mx.nd.sample_generalized_negative_binomial
  - &parameters
    {seed: 0, low: 0, high: 1, loc: 0, scale: 1, shape: 1, rate: 1, n: 1, p: 0.5, mean: 1, dispersion: 1}
issues:
  - id: chisquare-is-four-times-too-small
    versions: "<2"
    calls: mx.np.random.chisquare
    kind: value
    where: >-
      output in ("fit", "mean", "variance", "independence") and as_if(answers=[4 * one for one in
      answers])
    reason: The gamma sampler behind it gets the scale 1/2 in place of 2. Multiply the samples by 4.
    witness: {dtype: float32+pyfloat, inputs: {seed: 0, df: 4}, attrs: "size=(1000,),numbers=all"}
  - id: multivariate-normal-transposes-its-factor
    calls: mx.np.random.multivariate_normal
    kind: value
    when: np.tril(cov, -1).any()
    where: >-
      output in ("whitened_covariance", "fit", "mean", "variance", "independence") and
      as_if(cov=(factor := np.linalg.cholesky(cov.astype(float))).swapaxes(-1, -2) @ factor)
    reason: >-
      The noise is multiplied by the transpose of the Cholesky factor, so the samples' covariance
      is LᵀL and not LLᵀ. Only a diagonal covariance comes out right.
    witness: {dtype: float32, inputs: {seed: 0, mean: [0, 0], cov: [[1, 2], [2, 5]]}, attrs: "size=(1000,)"}
  - id: beta-shares-draws-when-broadcasting
    calls: mx.np.random.beta
    kind: value
    when: size == () and a.shape != b.shape
    where: >-
      output in ("fit", "mean", "variance", "independence") and not
      np.nanmedian(abs(np.diff(np.diff( np.log((first := answers[0].astype(float).reshape(-1,
      answers[0].shape[-1])) / (1 - first)), axis=0), axis=1))) > 0.1
    reason: >-
      Without `size`, each of the two gamma draws has the shape of its own parameter and is then
      broadcast, so the samples are not independent. Pass `size`.
    witness: {dtype: float32+float32, inputs: {seed: 0, a: 2, b: 2}, shapes: {a: 1000x1, b: "3"}}
  - id: uniform-reaches-its-upper-limit
    calls: mx.nd.random_uniform, mx.np.random.uniform, mx.npx.random.uniform_n
    kind: value
    # Rounding reaches the interval's last step and no more. `last` is how many of the three judged
    # calls' samples are due there, and the count may stray from it by six standard deviations.
    where: &at_upper_limit >-
      output == "at_upper_limit" and got <= 3 + (last := 3 * np.prod(size) * np.sum(
        np.spacing(np.maximum(np.maximum(-low, high), high - low).astype("float16" if "float16" in (T, U) else "float32"))
        / (high - low).astype(float)
      )) + 6 * last**0.5
    reason: &rounds_up >-
      Samples are rounded to the nearest number, so some equal `high`, which the docstring
      excludes. It is common in float16 and rare in float32.
    witness: {dtype: float16+pyfloat, inputs: {seed: 0, low: 8, high: 9}, attrs: "size=(1000,),numbers=all,typed=True"}
  - id: sample-uniform-reaches-its-upper-limit
    cause: uniform-reaches-its-upper-limit
    calls: mx.nd.sample_uniform
    kind: value
    where: *at_upper_limit
    reason: *rounds_up
    witness: {dtype: float16+float16, inputs: {seed: 0, low: [8], high: [9]}, attrs: "size=(1000,),typed=True"}
  - id: uniform-computes-in-its-parameters-dtype
    calls: mx.nd.sample_uniform, mx.np.random.uniform, mx.npx.random.uniform_n
    kind: value
    when: U == "float16" and T != "float16"
    # In a wider interval only a large sample shows it. About one step's share of it lies on a limit,
    # where the square of a normal score is below 32.
    where: >-
      output in ("fit", "variance") and (np.maximum(abs(low), abs(high)) > 2 * (high - low)).any()
      and (answers[0] == answers[0].astype("float16")).all() or output == "variance" and 1 < got <=
      1 + 32 * np.mean(np.spacing(np.maximum(-low, high)) / (high - low))
    reason: >-
      With float16 tensors as limits, wider samples are still rounded to float16. In an interval
      that is narrow for its place they fall on few values, the limits among them.
    witness: {dtype: float32+float16, inputs: {seed: 0, low: [32], high: [34]}, attrs: "size=(2000,)"}
  - id: uniform-passes-its-upper-limit
    cause: uniform-computes-in-its-parameters-dtype
    calls: mx.nd.sample_uniform, mx.np.random.uniform, mx.npx.random.uniform_n
    kind: value
    when: U == "float16" and (high - low > high.astype(float) - low.astype(float)).any()
    where: >-
      output == "outside_support" and got <= 3 + (last := 3 * np.prod(size) * np.sum(
        np.spacing(high - low) / (high - low), dtype=float, where=high - low > high.astype(float) - low.astype(float)
      )) + 6 * last**0.5
    reason: >-
      With float16 tensors as limits, high - low is rounded to float16. Where it rounds up, samples
      in the interval's last step lie above `high`.
    witness: {dtype: float32+float16, inputs: {seed: 0, low: [-1025], high: [0.75]}, attrs: "size=(8000,)"}
  - id: rand-reaches-one
    cause: uniform-reaches-its-upper-limit
    calls: mx.np.random.rand
    kind: value
    when: dtype == "float16"
    where: output == "at_upper_limit" and got <= 3 + (due := 3 * np.prod(size) / 4096) + 6 * due**0.5
    reason: Samples are rounded to the nearest float16, so about one in 4,000 is 1.
    witness: {dtype: float16, inputs: {seed: 0}, attrs: "size=(10000,)"}
  - id: rand-rarely-reaches-one-in-float32
    cause: uniform-reaches-its-upper-limit
    minor: true
    calls: mx.np.random.rand
    kind: value
    when: dtype == "float32"
    where: output == "at_upper_limit" and got <= 3
    reason: One float32 sample in some tens of millions is 1, which the docstring excludes.
    witness: {dtype: float32, inputs: {seed: 2612000}, attrs: "size=(10000,)"}
  - id: samplers-invert-integer-parameters
    calls: mx.np.random.weibull, mx.np.random.power
    ops: random_weibull, random_power
    kind: value
    when: U in integers and (a > 1).any()
    where: all(((one == 1) | (a <= 1)).all() for one in answers)
    reason: With an integer tensor for `a`, the exponent 1/a is truncated to 0 and every sample is 1.
    witness: {dtype: float32+int32, inputs: {seed: 0, a: [2]}, attrs: "size=(100,)"}
  - id: pareto-overflows-in-float16
    calls: mx.np.random.pareto
    ops: random_pareto
    kind: value
    when: U == "float16" and (a < 4).any()
    where: >-
      (output == "not_finite" or (output in ("fit", "mean", "variance") and (a < 1).any())) and not
      isnan(answers[0]).any() and isinf(answers[0]).sum() <= 3 + (due := np.prod(size) *
      np.sum(65504.0 ** -a.astype(float))) + 6 * due**0.5
    reason: With a float16 tensor for `a`, float32 samples above 65,504 become infinite.
    witness: {dtype: float32+float16, inputs: {seed: 0, a: [0.125]}, attrs: "size=(100,)"}
  - id: sample-generalized-negative-binomial-integer-alpha
    cause: samplers-invert-integer-parameters
    calls: mx.nd.sample_generalized_negative_binomial
    kind: value
    when: U in integers and (dispersion > 1).any()
    where: >-
      output in ("fit", "mean", "variance", "independence", "same_in_next_call",
      "same_with_other_seed") and all(((one == 0) | (dispersion <= 1)).all() for one in answers)
    reason: With an integer tensor for alpha, 1/alpha is truncated to 0 and the samples are too small.
    witness: {dtype: float32+int32, inputs: {seed: 0, mean: [4], dispersion: [2]}, attrs: "size=(1000,)"}
  - id: randint-wide-range-is-biased
    versions: "<2"
    calls: mx.nd.random_randint, mx.np.random.randint
    kind: value
    when: high - low > 2**58
    where: >-
      output in ("fit", "mean", "variance", "independence") and ( (got - want if output == "fit"
      else want - got if output == "mean" else got - want) > 0) & (abs(got - want) <= bound +
      {"fit": 0.5, "mean": 0.8, "variance": 0.5}.get(output, (answers[0].size / 56) ** 0.5))
    reason: >-
      63 random bits are reduced by a modulus, so a range near 2^63 favours its low part, and a
      wider one never reaches its top.
    witness: {dtype: int64, inputs: {seed: 0}, attrs: "high=6917529027641081856,size=(10000,)"}
  - id: choice-without-replacement-keeps-order
    calls: mx.np.random.choice
    kind: value
    when: not replace and p is None
    where: >-
      output != "outside_support" and output != "differs_with_same_seed" and all( ((picks :=
      one.reshape(calls, -1)) == population[:picks.shape[1]]) [~np.isin(picks,
      population[picks.shape[1]:])].all() for one in answers)
    reason: >-
      Without replacement or weights, the picks are not shuffled: an early element that is picked
      stays at its own place, and picking all gives the population in order. Shuffle the result.
    witness: {dtype: float32+float32, inputs: {seed: 0, population: [1, 2, 3]}, attrs: "size=(3,),replace=False,calls=32"}
  - id: sample-rank-0-parameters-raise
    cause: rank-0-is-taken-for-an-unknown-shape
    minor: true
    calls: *by_tensors
    kind: raises
    when: inputs[1].ndim == 0
    message: Shape is unknown|inferring shapes failed
    reason: Shape inference takes parameters of rank 0 for ones of unknown shape.
    witness: {dtype: float32+float32, inputs: *parameters}
  - id: sample-empty-parameters-raise
    minor: true
    versions: "<2"
    calls: *by_tensors
    kind: raises
    when: inputs[1].size == 0
    message: inputs\[0\].Size\(\) > 0
    reason: An internal check fails on parameters with no elements.
    witness:
      dtype: float32+float32
      inputs: *parameters
      shapes: {low: "0", high: "0", loc: "0", scale: "0", shape: "0", rate: "0", n: "0", p: "0", mean: "0", dispersion: "0"}
  - id: sample-multinomial-empty-crashes
    calls: mx.nd.sample_multinomial
    ops: random_categorical
    kind: [crash, raises]
    message: SIGFPE|FloatingPointError # MXNet 2 turns the signal into an exception
    when: p.size == 0
    reason: &no_distributions The kernel divides by the number of distributions, and the process dies if it is 0.
    witness: {dtype: int32+float32, inputs: {seed: 0}, shapes: {p: 0x2}}
  - id: sample-multinomial-with-likelihood-empty-crashes
    cause: sample-multinomial-empty-crashes
    calls: mx.nd.sample_multinomial
    ops: categorical_gradient
    kind: [crash, raises]
    message: SIGFPE|FloatingPointError # MXNet 2 turns the signal into an exception
    when: p.size == 0
    reason: *no_distributions
    witness: {dtype: float32, inputs: {seed: 0}, shapes: {cotangent: 0x1, p: 0x2}}
  - id: sample-multinomial-float32-likelihood
    cause: float32-constant-in-float64
    minor: true
    calls: mx.nd.sample_multinomial
    ops: categorical_gradient
    kind: value
    when: dtype == "float64"
    where: output == "log_p" and abs(got - want) <= 2e-7 * abs(want)
    reason: The log likelihood is computed in float32, even for float64 probabilities.
    witness: {dtype: float64, inputs: {seed: 0, cotangent: [1], p: [0.5, 0.5]}}
  - id: normal-backward-reads-only-float32
    calls: mx.np.random.normal, mx.np.random.lognormal
    ops: normal_gradient, lognormal_gradient
    versions: ">=1.7"
    kind: raises
    when: dtype != "float32"
    message: data type do not match specified type
    reason: The backward pass fails an internal check unless the samples are float32.
    witness: {dtype: float64, inputs: {seed: 0, cotangent: [1], loc: [0], scale: [1], mean: [0], sigma: [1]}}
  - id: sampler-backward-of-no-samples-writes-nothing
    cause: empty-result-leaves-gradient-unwritten
    calls: >-
      mx.np.random.normal, mx.np.random.lognormal, mx.np.random.logistic, mx.np.random.gumbel,
      mx.np.random.exponential, mx.np.random.rayleigh, mx.np.random.weibull, mx.np.random.pareto
    ops: >-
      normal_gradient, lognormal_gradient, logistic_gradient, gumbel_gradient,
      exponential_gradient, rayleigh_gradient, weibull_gradient, pareto_gradient
    versions: ">=1.7"
    kind: value
    when: cotangent.size == 0 and request == "write"
    where: got == 0.5
    reason: If no samples were drawn, the parameters' gradients keep their old contents and are not zeroed.
    witness:
      dtype: float32
      inputs: {seed: 0, loc: [0], scale: [1], mean: [0], sigma: [1], a: [2]}
      shapes: {cotangent: 0x1}
  - id: dropout-float32-scale
    cause: float32-constant-in-float64
    minor: true
    calls: mx.nd.Dropout, mx.npx.dropout
    ops: dropout, dropout_gradient
    kind: value
    when: dtype == "float64"
    where: output in ("scaled", "grad_x") and abs(got - want) <= 2e-7 * (abs(want) + 0.5)
    reason: The factor 1/(1 - p) is computed in float32, even for float64 data.
    witness: {dtype: float64, inputs: {seed: 0}, shapes: {x: "20", cotangent: "20"}, attrs: "p=0.25"}
  - id: dropout-of-everything-gives-nan
    calls: mx.nd.Dropout, mx.npx.dropout
    ops: dropout
    kind: nonfinite
    when: p == 1
    where: output == "scaled" and isnan(got)
    reason: With p = 1, which the operator accepts, the mask is 0/0 and every result is NaN, not 0.
    witness: {dtype: float32, inputs: {seed: 0, x: [1]}, attrs: "p=1.0"}
  - id: dropout-negative-axis-raises
    cause: negative-axes-are-refused
    minor: true
    calls: mx.nd.Dropout, mx.npx.dropout
    ops: dropout
    kind: raises
    when: min(axes, default=0) < 0
    message: must be in range
    reason: A negative entry of `axes` is used as it is, and fails an internal check.
    witness: {dtype: float32, inputs: {seed: 0, x: [[1, 2]]}, attrs: "axes=(-1,)"}
  - id: dropout-backward-empty-with-axes-crashes
    calls: mx.nd.Dropout, mx.npx.dropout
    ops: dropout_gradient
    kind: crash
    when: x.size == 0 and axes != ()
    reason: With `axes`, a recorded pass over an empty array kills the process.
    witness: {dtype: float32, inputs: {seed: 0}, shapes: {cotangent: 0x3, x: 0x3}, attrs: "axes=(0,)"}
  - id: multivariate-normal-ignores-the-seed
    calls: mx.np.random.multivariate_normal
    kind: value
    where: >-
      output in ("differs_with_same_seed", "same_in_next_call", "same_with_other_seed",
      "independence")
    arbitrary: It depends on which thread of the pool draws the samples.
    reason: >-
      It draws on a pool of threads whose generators seeding does not reach. The same seed does not
      repeat the samples, and two calls may share a stream.
    witness: {dtype: float32, inputs: {seed: 0, mean: [0], cov: [[1]]}, attrs: "size=(8,)", intermittent: true}
  - id: multivariate-normal-refuses-singular-covariance
    calls: mx.np.random.multivariate_normal
    kind: raises
    when: (np.linalg.eigvalsh(cov.astype(float)) < 1e-9).any()
    message: potrf failed
    reason: The docstring allows a positive semidefinite covariance, but its Cholesky factorisation fails.
    witness: {dtype: float32, inputs: {seed: 0, mean: [0, 0], cov: [[1, 1], [1, 1]]}}
  - id: shuffle-empty-crashes
    calls: mx.nd.shuffle, mx.np.random.shuffle
    modes: imperative
    kind: [crash, raises]
    message: SIGFPE|FloatingPointError # MXNet 2 turns the signal into an exception
    when: len(x) == 0
    reason: The kernel divides by the number of rows, and the process dies if it is 0.
    witness: {dtype: float32, inputs: {seed: 0}, shapes: {x: 0x3}}
  - id: shuffle-cannot-be-hybridized
    cause: no-gradient-is-registered
    versions: "<2"
    calls: mx.nd.shuffle
    modes: hybridized
    kind: raises
    when: "True"
    message: _shuffle is non-differentiable
    reason: It has no gradient, not even a zero one, so no hybridized block that uses it can be built.
    witness: {dtype: float32, inputs: {seed: 0, x: [1, 2]}}
  - id: np-shuffle-hybridized-does-nothing
    versions: "<2"
    calls: mx.np.random.shuffle
    modes: hybridized
    kind: value
    where: >-
      output != "outside_support" and output != "differs_with_same_seed" and all((one == x).all()
      for one in answers)
    reason: A symbol cannot be changed in place, so in a hybridized block the call silently does nothing.
    witness: {dtype: float32, inputs: {seed: 0, x: [1, 2, 3]}, attrs: "calls=16"}
  - id: samplers-fail-at-rank-5
    minor: true
    calls: >-
      mx.np.random.uniform, mx.np.random.normal, mx.np.random.lognormal, mx.np.random.logistic,
      mx.np.random.gumbel, mx.np.random.gamma, mx.np.random.beta, mx.np.random.exponential,
      mx.np.random.rayleigh, mx.np.random.weibull, mx.np.random.pareto, mx.np.random.power,
      mx.np.random.chisquare, mx.npx.random.uniform_n, mx.npx.random.normal_n,
      mx.npx.random.bernoulli
    ops: >-
      random_uniform, random_normal, random_lognormal, random_logistic, random_gumbel,
      random_gamma, random_beta, random_exponential, random_rayleigh, random_weibull,
      random_pareto, random_power, random_chisquare, random_bernoulli, random_bernoulli_by_logit
    kind: raises
    when: U not in scalars and len(size) + max(x.ndim for x in inputs) >= 5
    message: &rank_5 index = \d+ must be in range|Too many broadcast dimensions
    reason: &five_axes >-
      With an array for a parameter, a result of rank 5 or more fails an internal check, though
      five axes are what MXNet's broadcasting supports.
    witness:
      dtype: float32+float32
      inputs: {seed: 0, low: [0, 0], high: 1, loc: [0, 0], scale: [1, 1], mean: [0, 0], sigma: 1, shape: [1, 1], a: [1, 1], b: 1, df: [1, 1], p: [0.5, 0.5], logit: [0, 0]}
      attrs: size=(2,2,2,2)
  - id: sampler-gradients-fail-at-rank-5
    cause: samplers-fail-at-rank-5
    minor: true
    calls: >-
      mx.np.random.normal, mx.np.random.lognormal, mx.np.random.logistic, mx.np.random.gumbel,
      mx.np.random.exponential, mx.np.random.rayleigh, mx.np.random.weibull, mx.np.random.pareto
    ops: >-
      normal_gradient, lognormal_gradient, logistic_gradient, gumbel_gradient, exponential_gradient,
      rayleigh_gradient, weibull_gradient, pareto_gradient
    kind: raises
    when: cotangent.ndim >= 5
    message: *rank_5
    reason: *five_axes
    witness:
      dtype: float32
      inputs: {seed: 0, loc: [0, 0], scale: [1, 1], mean: [0, 0], sigma: [1, 1], a: [1, 1]}
      shapes: {cotangent: 2x2x2x2x2}
  - id: neighbouring-seeds-share-samples
    calls: >-
      mx.nd.random_uniform, mx.nd.random_normal, mx.nd.random_gamma, mx.nd.random_exponential,
      mx.nd.random_poisson, mx.nd.random_negative_binomial, mx.nd.random_generalized_negative_binomial
    kind: value
    # The copy is shifted by 8,128 elements or more, so a smaller sample shows little of it.
    when: &many_streams np.prod(size) * max(one.size for one in inputs) >= 9000
    # One call's n samples agree with another's, and no more: n against a bound above sqrt(56 n).
    where: &one_copy output == "independence" and got <= (answers[0].size / 56) ** 0.5
    reason: &shared_streams >-
      The parallel streams of the seed s + 1 are mostly those of s, so a large sample from one is a
      shifted copy of the other's. Use seeds that lie far apart.
    witness: {dtype: float32+pyfloat, inputs: *parameters, attrs: "size=(30000,),numbers=all"}
  - id: neighbouring-seeds-share-samples-by-tensors
    cause: neighbouring-seeds-share-samples
    calls: *by_tensors
    kind: value
    when: *many_streams
    where: *one_copy
    reason: *shared_streams
    witness:
      dtype: float32+float32
      inputs: {seed: 0, low: [0], high: [1], loc: [0], scale: [1], shape: [1], rate: [1], n: [1], p: [0.5], mean: [1], dispersion: [1]}
      attrs: "size=(30000,)"
  - id: neighbouring-seeds-share-integers
    cause: neighbouring-seeds-share-samples
    calls: mx.nd.random_randint, mx.np.random.randint
    kind: value
    when: *many_streams
    where: *one_copy
    reason: *shared_streams
    witness: {dtype: int32, inputs: {seed: 0}, attrs: "high=8,size=(30000,)"}
  - id: neighbouring-seeds-share-dropout-masks
    cause: neighbouring-seeds-share-samples
    calls: mx.nd.Dropout, mx.npx.dropout
    ops: dropout
    kind: value
    when: x.size >= 9000
    where: *one_copy
    reason: *shared_streams
    witness: {dtype: float32, inputs: {seed: 0}, shapes: {x: 30000}}
  - id: logistic-is-rarely-infinite
    cause: uniform-draw-is-rarely-0-or-1
    calls: mx.np.random.logistic
    ops: random_logistic
    kind: value
    where: output == "not_finite" and got == 1
    reason: One sample in some tens of millions is infinite.
    witness: {dtype: float32+pyfloat, inputs: {seed: 648266945, loc: 0, scale: 1}, attrs: "size=(1000000,),numbers=all"}
  - id: exponential-is-rarely-infinite
    cause: uniform-draw-is-rarely-0-or-1
    calls: mx.nd.random_exponential
    kind: value
    # Neighbouring seeds share their streams, so one such sample may show in two of the calls.
    where: &few_infinities >-
      output == "not_finite" and got <= 4
      and np.isposinf([answers[0], answers[1], answers[3]]).sum() >= got
    reason: >-
      One sample in some tens of millions is infinite, since the uniform number behind it can be 1.
    witness: {dtype: float32+pyfloat, inputs: {seed: 1242471135, rate: 1}, attrs: "size=(1000000,),numbers=all"}

  - id: sample-exponential-is-rarely-infinite
    cause: uniform-draw-is-rarely-0-or-1
    calls: mx.nd.sample_exponential
    kind: value
    where: *few_infinities
    reason: >-
      One sample in some tens of millions is infinite, since the uniform number behind it can be 1.
    witness: {dtype: float32+float32, inputs: {seed: 1242471135, rate: [1]}, attrs: "size=(1000000,)"}
