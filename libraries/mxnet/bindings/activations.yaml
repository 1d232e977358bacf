# Activations: the operators of mx.nd and mx.npx, and Gluon's layers on NumPy arrays.
format: 1

anchors:
  - &keeps_integers
    - when: dtype in integers
      dtype: dtype
      reason: A legacy operator's result has its input's dtype, under its name in mx.npx too.
    - when: dtype in integers
      want: np.trunc(want)
      reason: An integer result is the real one without its fraction, as `cast` documents.

macros: |
  {% macro act_type(op) %}act_type="{{ {"softplus": "softrelu"}.get(op, op) }}"{% endmacro %}
  {% macro leaky(op) -%}
  {{ {
    "leaky_relu": "act_type='leaky', slope=slope",
    "prelu": "gamma=slope, act_type='prelu'",
    "elu": "act_type='elu', slope=alpha",
    "selu": "act_type='selu'",
    "gelu": "act_type='gelu'",
    "rrelu": "act_type='rrelu', lower_bound=lower, upper_bound=upper",
  }[op] }}
  {%- endmacro %}

presets:
  floats_only:
    dtypes: [float16, float32, float64]
    dtypes_reason: It refuses integers ("This operation only support floating point types").

operators:
  relu:
    - {use: nd, call: "mx.nd.relu({{ x }})"}
    - {use: np, call: "mx.npx.relu({{ x }})"}
  sigmoid, softsign:
    {use: nd, call: "mx.nd.{{ op }}({{ x }})", differences: *keeps_integers}
  sigmoid: {use: np, call: "mx.npx.sigmoid({{ x }})", differences: *keeps_integers}
  hard_sigmoid:
    use: nd, float16_steps
    call: mx.nd.hard_sigmoid({{ x }}, alpha=alpha, beta=beta)
  smooth_l1:
    - {use: "nd, float16_steps", call: "mx.nd.smooth_l1({{ x }}, scalar=sigma)"}
    - {use: "np, float16_steps", call: "mx.npx.smooth_l1({{ x }}, scalar=sigma)"}

  relu, sigmoid, tanh, softplus, softsign:
    - {use: "nd, floats_only", call: "mx.nd.Activation({{ x }}, {{ act_type(op) }})"}
    - {use: "np, floats_only", call: "mx.npx.activation({{ x }}, {{ act_type(op) }})"}
  leaky_relu, prelu, elu, selu, gelu:
    - {use: "nd, float16_steps", call: "mx.nd.LeakyReLU({{ x }}, {{ leaky(op) }})"}
    - {use: "np, float16_steps", call: "mx.npx.leaky_relu({{ x }}, {{ leaky(op) }})"}
  # These also return the slopes that they drew.
  rrelu:
    - &nd_rrelu {use: "nd, float16_steps", call: "mx.nd.LeakyReLU({{ x }}, {{ leaky('rrelu') }})[0]"}
    - &np_rrelu {use: "np, float16_steps", call: "mx.npx.leaky_relu({{ x }}, {{ leaky('rrelu') }})[0]"}
  rrelu_training:
    - {<<: *nd_rrelu, adapter: ActivationNdTraining}
    - {<<: *np_rrelu, adapter: ActivationNpTraining}

  leaky_relu: {use: "np, float16_steps", call: "mx.gluon.nn.LeakyReLU(slope)({{ x }})"}
  prelu:
    use: np, float16_steps
    name: mx.gluon.nn.PReLU
    call: activation_prelu_layer({{ x }}, {{ slope }})
  elu: {use: "np, float16_steps", call: "mx.gluon.nn.ELU(alpha)({{ x }})"}
  selu: {use: "np, float16_steps", call: "mx.gluon.nn.SELU()({{ x }})"}
  gelu: {use: "np, float16_steps", call: "mx.gluon.nn.GELU()({{ x }})"}
  swish: {use: "np, float16_steps", call: "mx.gluon.nn.Swish(beta)({{ x }})"}
