# Activations, and softmax.
format: 1

defaults: {use: floats}

operators:
  relu: {dtypes: [int8, int16, int32, int64, float16, bfloat16, float32, float64], call: op.Relu(x)}
  sigmoid, softsign, softplus, selu, mish: op.{{ op.title() }}(x)
  elu, celu: op.{{ op.title() }}(x, alpha=alpha)
  hard_sigmoid: op.HardSigmoid(x, alpha=alpha, beta=beta)
  hardswish: op.HardSwish(x)
  relu6: op.Clip(x, scalar(0, x.dtype), scalar(6, x.dtype))
  leaky_relu: op.LeakyRelu(x, alpha=slope)
  prelu: op.PRelu(x, const(slope).reshape([-1] + [1] * (x.ndim - 2) if x.ndim else []))
  hardshrink: op.Shrink(x, lambd=lambd)
  softshrink: op.Shrink(x, lambd=lambd, bias=lambd)
  threshold: {attrs: {value: [0.0]}, call: "op.ThresholdedRelu(x, alpha=threshold)"}
  gelu:
    - op.Gelu(x, approximate=approximate)
    - {attrs: {approximate: [none]}, call: ms.Gelu(x)}
    - {attrs: {approximate: [tanh]}, call: ms.FastGelu(x)}
  swish:
    - op.Swish(x, alpha=beta)
    - ms.QuickGelu(x, alpha=beta)
  silu: {name: op.Mul by Sigmoid, call: "op.Mul(x, op.Sigmoid(x))"}
  softmax, log_softmax:
    attrs: {temperature: None}
    call: op.{{ op.title().replace("_", "") }}(x, axis=axis)
  dropout_inference: op.Dropout(x, scalar(p, "float32"))
