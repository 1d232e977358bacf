# Nodes with their attributes left out. Each is limited to the default that ONNX gives it.
format: 1

defaults:
  dtypes: [float32]
  dtypes_reason: A default is the same in every dtype.
  forms: []
  name: "{{ op }}+defaults"

operators:
  leaky_relu: {attrs: {slope: [0.01]}, call: op.LeakyRelu(x)}
  elu, celu: {use: by_its_formula, attrs: {alpha: [1.0]}, call: "op.{{ op.title() }}(x)"}
  hard_sigmoid: {attrs: {alpha: [0.2], beta: [0.5]}, call: op.HardSigmoid(x)}
  softmax: {attrs: {axis: [-1], temperature: [None]}, call: op.Softmax(x)}
  log_softmax: {attrs: {axis: [-1], temperature: [None]}, call: op.LogSoftmax(x)}
  sum: {attrs: {axis: [None], keepdims: [true]}, call: op.ReduceSum(x)}
  argmax: {attrs: {axis: [0], keepdims: [true]}, call: op.ArgMax(x)}
  argmin: {attrs: {axis: [0], keepdims: [true]}, call: op.ArgMin(x)}
  triu: {ranks: 2-8, attrs: {k: [0]}, call: op.Trilu(x)}
  transpose: {attrs: {axes: [None]}, call: op.Transpose(x)}
