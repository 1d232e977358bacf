# Calls with their optional arguments left out. Each attribute is limited to the documented default.
format: 1

defaults:
  use: flushing
  dtypes: [float32]
  dtypes_reason: A default is the same in every dtype.
  name: "{{ op }}+defaults"

operators:
  leaky_relu: {attrs: {slope: [0.01]}, call: nn.leaky_relu(x)}
  elu, celu: {attrs: {alpha: [1.0]}, call: "nn.{{ op }}(x)"}
  glu: {attrs: {axis: [-1]}, call: nn.glu(x)}
  var: {attrs: {axis: [None], keepdims: [false], ddof: [0]}, call: jnp.var(x)}
  stack: {attrs: {axis: [0]}, call: jnp.stack(xs)}
  trace: {attrs: {offset: [0], axis1: [0], axis2: [1]}, call: jnp.trace(x)}
