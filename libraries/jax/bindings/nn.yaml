# The activations of jax.nn, softmax and attention.
format: 1

defaults: {use: "single, flushing"}

operators:
  relu, relu6, selu, softplus, mish: nn.{{ op }}({{ x }})
  sigmoid, silu: {use: "composite, flushing", dtypes: [bfloat16, float32], call: "nn.{{ op }}({{ x }})"}
  softsign: nn.soft_sign({{ x }})
  logsigmoid: nn.log_sigmoid({{ x }})
  hardswish: nn.hard_swish({{ x }})
  leaky_relu: nn.leaky_relu({{ x }}, slope)
  elu, celu: nn.{{ op }}({{ x }}, alpha)
  gelu:
    call: nn.gelu({{ x }}, approximate == "tanh")
    precision:
      - when: approximate == "tanh"
        relative_tails: false
        reason: The approximation is documented as 1 + tanh, whose terms cancel.
  glu: nn.glu({{ x }}, axis)
  softmax, log_softmax:
    call: nn.{{ op }}({{ x }}, axis)
    attrs: {temperature: [None]}
    limits_reason: It has no temperature.
  attention:
    name: nn.dot_product_attention
    other_dtypes: [bool, float32]
    call: attention(q, k, v, mask, is_causal=causal, scale=scale)
    unsupported:
      - when: q.shape[3] != v.shape[3]
        reason: It refuses values whose head size is not that of the keys.
