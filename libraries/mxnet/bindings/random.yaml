format: 1
macros: |
  {% macro random_parameters(inputs, skip=1) %}{{ inputs[skip:] | join(", ") }}{% endmacro %}
  {% macro random_dtype(name) %}**({"dtype": "{{ name }}"} if typed else {}){% endmacro %}

presets:
  random_by_numbers:
    adapter: RandomNd
    other_dtypes: [pyfloat]
    dtypes_reason: The random_* operators take their parameters as numbers, and sample_* as tensors.
  random_by_tensors:
    adapter: RandomNdSizeLast
    other_dtypes: [int32, float16, float32, float64]
    dtypes_reason: The sample_* operators take their parameters as tensors, and random_* as numbers.
    unsupported:
      - when: len({x.shape for x in inputs[1:]}) > 1
        reason: The docstring gives both parameters one shape.
      - when: 0 in size
        reason: MXNet refuses it ("shape parameter must be non-zero within each dimension").
  random_np:
    adapter: RandomNp
  random_float32:
    dtypes: [float32]
    dtypes_reason: This sampler has no dtype argument, and gives float32.

operators:
  random_uniform, random_normal, random_gamma:
    - use: [nd, random_by_numbers]
      call: mx.nd.{{ op }}({{ random_parameters(inputs) }}, shape=size, {{ random_dtype(T) }})
      unsupported:
        - when: op == "random_normal" and inputs[2] == 0
          reason: MXNet refuses it ("scale parameter in gaussian has to be positive").
    - use: [nd, random_by_tensors]
      call: mx.nd.sample_{{ op[7:] }}({{ random_parameters(inputs) }}, shape=size, {{ random_dtype(T) }})
  random_poisson:
    - use: [nd, random_by_numbers]
      call: mx.nd.random_poisson({{ rate }}, shape=size, {{ random_dtype(T) }})
    - use: [nd, random_by_tensors]
      call: mx.nd.sample_poisson({{ rate }}, shape=size, {{ random_dtype(T) }})
  random_exponential_by_rate:
    - use: [nd, random_by_numbers]
      call: mx.nd.random_exponential({{ rate }}, shape=size, {{ random_dtype(T) }})
    - use: [nd, random_by_tensors]
      call: mx.nd.sample_exponential({{ rate }}, shape=size, {{ random_dtype(T) }})
  random_negative_binomial:
    - use: [nd, random_by_numbers]
      call: mx.nd.random_negative_binomial(int({{ n }}), {{ p }}, shape=size, {{ random_dtype(T) }})
    - use: [nd, random_by_tensors]
      call: mx.nd.sample_negative_binomial({{ n }}, {{ p }}, shape=size, {{ random_dtype(T) }})
  random_gamma_poisson:
    - use: [nd, random_by_numbers]
      call: mx.nd.random_generalized_negative_binomial({{ mean }}, {{ dispersion }}, shape=size, {{ random_dtype(T) }})
    - use: [nd, random_by_tensors]
      call: mx.nd.sample_generalized_negative_binomial({{ mean }}, {{ dispersion }}, shape=size, {{ random_dtype(T) }})

  random_uniform, random_normal, random_lognormal, random_chisquare:
    - use: [np, random_np]
      call: &with_dtype |
        mx.np.random.{{ op[7:] }}(
            {{ random_parameters(inputs) }}, size=random_size(size, {{ random_parameters(inputs) }}), {{ random_dtype(T) }}
        )
  random_gamma, random_beta:
    - use: [np, random_np]
      call: *with_dtype
      other_dtypes: [pyfloat, float16, float32, float64]
      dtypes_reason: MXNet refuses integer parameters ("only support floating point types").
  random_logistic, random_gumbel, random_exponential, random_rayleigh, random_weibull, random_pareto, random_power:
    - use: [np, random_np, random_float32]
      call: mx.np.random.{{ op[7:] }}({{ random_parameters(inputs) }}, size=random_size(size, {{ random_parameters(inputs) }}))
  random_uniform, random_normal:
    - use: [np, random_np]
      call: mx.npx.random.{{ op[7:] }}_n({{ random_parameters(inputs) }}, batch_shape=size, {{ random_dtype(T) }})
  random_bernoulli:
    - use: [np, random_np]
      call: mx.npx.random.bernoulli(prob={{ p }}, size=random_size(size, {{ p }}), {{ random_dtype(T) }})
  random_bernoulli_by_logit:
    - use: [np, random_np]
      call: mx.npx.random.bernoulli(logit={{ logit }}, size=random_size(size, {{ logit }}), {{ random_dtype(T) }})
  random_standard_uniform:
    - {use: [np, random_np], call: 'mx.np.random.rand(*size, dtype="{{ T }}")'}
  random_standard_normal:
    # mx.sym.np.random has no randn and no multinomial.
    - {use: [np, random_np], call: 'mx.np.random.randn(*size, dtype="{{ T }}")', modes: [imperative]}
  random_multinomial:
    - use: [np, random_np]
      call: mx.np.random.multinomial(n, {{ p }}.asnumpy().tolist() if as_list else {{ p }}, size=size or None)
      modes: [imperative]
  random_multivariate_normal:
    - use: [np, random_np]
      call: mx.np.random.multivariate_normal({{ mean }}, {{ cov }}, size=size or None)

  random_integers:
    - use: nd
      adapter: RandomNd
      call: mx.nd.random_randint(low, high, shape=size, dtype="{{ T }}")
    - use: [np, random_np]
      call: mx.np.random.randint(*([low, high] if low else [high]), size=size or None, dtype="{{ T }}")
  random_categorical:
    # MXNet 2 renamed it, and gave the old name to another sampler.
    - use: nd
      adapter: RandomNdSizeLast
      name: mx.nd.sample_multinomial
      call: >-
        (mx.nd.sample_categorical if MXNET_2 else mx.nd.sample_multinomial)({{ p }}, shape=size, dtype="{{ T }}")
      differences:
        - shape: want_shape or (1,)
          reason: The docstring's example gives a single sample the shape (1,).
  random_choice:
    - use: [np, random_np]
      call: |
        mx.np.random.choice(
            dims({{ population }})[0] if by_count else {{ population }}, size=size or None, replace=replace, p={{ p }}
        )
  random_permutation:
    - {use: nd, adapter: RandomNd, call: "mx.nd.shuffle({{ x }})"}
    - use: np
      adapter: RandomNpInPlace
      dtypes: [int8, uint8, int32, int64, float16, float32, float64]
      dtypes_reason: MXNet has no int16, and this operator refuses bool ("Unknown type enum").
      call: |
        mx.np.random.shuffle({{ x }})
        {{ x }}

  dropout:
    - use: nd
      adapter: RandomNdDropout
      call: mx.nd.Dropout({{ x }}, p=p, axes=axes, mode="always" if always else "training")
    - use: np
      adapter: RandomNpDropout
      call: mx.npx.dropout({{ x }}, p=p, axes=axes, mode="always" if always else "training")
  dropout_inference:
    - {use: nd, adapter: RandomNdInference, call: "mx.nd.Dropout({{ x }}, p=p, axes=axes)"}
    - {use: np, adapter: RandomNpInference, call: "mx.npx.dropout({{ x }}, p=p, axes=axes)"}
  dropout_gradient:
    - {use: nd, adapter: RandomNdGradient, call: "mx.nd.Dropout({{ x }}, p=p, axes=axes)"}
    - {use: np, adapter: RandomNpGradient, call: "mx.npx.dropout({{ x }}, p=p, axes=axes)"}
  categorical_gradient:
    - use: nd
      adapter: RandomNdGradient
      name: mx.nd.sample_multinomial
      call: >-
        (mx.nd.sample_categorical if MXNET_2 else mx.nd.sample_multinomial)({{ p }}, shape=dims({{ cotangent }})[-1:], get_prob=True, dtype="{{ T }}")
  normal_gradient, lognormal_gradient:
    - use: np
      adapter: RandomNpGradient
      call: mx.np.random.{{ op[:-9] }}({{ random_parameters(inputs, 2) }}, size=dims({{ cotangent }}), dtype="{{ T }}")
  logistic_gradient, gumbel_gradient, exponential_gradient, rayleigh_gradient, weibull_gradient, pareto_gradient:
    - use: [np, random_float32]
      adapter: RandomNpGradient
      call: mx.np.random.{{ op[:-9] }}({{ random_parameters(inputs, 2) }}, size=dims({{ cotangent }}))
