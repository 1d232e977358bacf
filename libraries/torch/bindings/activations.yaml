# The elementwise activations of torch.nn.functional.
format: 1

operators:
  relu, selu: F.{{ op }}({{ x }})
  gelu:
    call: F.gelu({{ x }}, approximate=approximate)
    precision:
      - when: approximate == "tanh"
        relative_tails: false
        reason: The approximation is documented as 1 + tanh, whose terms cancel.
  silu: F.silu({{ x }})
  # Past the threshold it gives x itself. The default of 20 is too soon for float64's digits.
  softplus: F.softplus({{ x }}, beta, threshold={{ 40 if T == "float64" else 20 }})
  sigmoid: {use: "real, gradient_from_the_result", call: "F.sigmoid({{ x }})"}
  softsign: {use: "real, composite, by_its_formula", call: "F.softsign({{ x }})"}
  relu6, hardswish, mish, logsigmoid: F.{{ op }}({{ x }})
  tanhshrink: {use: "composite, by_its_formula", call: "F.tanhshrink({{ x }})"}
  hardshrink, softshrink: F.{{ op }}({{ x }}, lambd)
  threshold: F.threshold({{ x }}, threshold, value)
  celu: F.celu({{ x }}, alpha)
  glu: F.glu({{ x }}, axis)
  hard_sigmoid:
    call: F.hardsigmoid({{ x }})
    unsupported: {when: "(alpha, beta) != (1 / 6, 0.5)", reason: Its slope is 1/6 and its offset 1/2.}
  leaky_relu: F.leaky_relu({{ x }}, slope)
  prelu: F.prelu({{ x }}, {{ slope }})
  elu: F.elu({{ x }}, alpha)
  swish:
    call: F.silu({{ x }})
    unsupported: {when: beta != 1, reason: It has no parameter for the sigmoid's slope.}
  rrelu: F.rrelu({{ x }}, lower, upper)
  rrelu_training:
    name: F.rrelu
    call: torch.manual_seed(0); F.rrelu({{ x }}, lower, upper, training=True)
    unsupported:
      - when: device == "cpu" and dtype == "float16"
        reason: The CPU refuses it ("not implemented for 'Half'").
