# Activations, and softmax.
format: 1

defaults: {use: floats}

presets:
  zero_otherwise:
    differences:
      want: where(isnan(x), 0, want)
      reason: ONNX's result is 0 wherever no comparison holds, and none holds for NaN.

operators:
  relu: {dtypes: [int8, int16, int32, int64, float16, bfloat16, float32, float64], call: op.Relu(x)}
  sigmoid, softsign, softplus, mish: op.{{ op.title() }}(x)
  selu: {use: by_its_formula, call: op.Selu(x)}
  elu, celu: {use: by_its_formula, call: "op.{{ op.title() }}(x, alpha=alpha)"}
  hard_sigmoid: op.HardSigmoid(x, alpha=alpha, beta=beta)
  hardswish: op.HardSwish(x)
  relu6: op.Clip(x, scalar(0, x.dtype), scalar(6, x.dtype))
  leaky_relu: op.LeakyRelu(x, alpha=slope)
  prelu:
    call: op.PRelu(x, const(slope).reshape([-1] + [1] * (x.ndim - 2) if x.ndim else []))
    differences:
      want: where(x == 0, x, want)
      reason: ONNX has "f(x) = x for x >= 0", so 0 stays 0 beside a slope that is not finite.
  hardshrink: {use: zero_otherwise, call: "op.Shrink(x, lambd=lambd)"}
  softshrink: {use: zero_otherwise, call: "op.Shrink(x, lambd=lambd, bias=lambd)"}
  threshold: {use: zero_otherwise, attrs: {value: [0.0]}, call: "op.ThresholdedRelu(x, alpha=threshold)"}
  gelu:
    - {use: by_its_formula, call: "op.Gelu(x, approximate=approximate)"}
    - {use: by_its_formula, attrs: {approximate: [none]}, call: ms.Gelu(x)}
    - use: by_its_formula
      attrs: {approximate: [tanh]}
      call: ms.FastGelu(x)
      unsupported: {when: x.ndim == 0, reason: It refuses them ("expected to have 1 or more dimensions").}
      differences:
        when: dtype == "float64"
        want: where(isfinite(x), x * (1 + np.tanh(0.797885 * x + 0.035677 * x**3)) / 2, want)
        reason: Its documented formula has constants of six digits.
  swish:
    - op.Swish(x, alpha=beta)
    - ms.QuickGelu(x, alpha=beta)
  silu: {name: op.Sigmoid+Mul, call: "op.Mul(x, op.Sigmoid(x))"}
  softmax, log_softmax:
    attrs: {temperature: None}
    call: op.{{ op.title().replace("_", "") }}(x, axis=axis)
  dropout_inference: op.Dropout(x, scalar(p, "float32"))
