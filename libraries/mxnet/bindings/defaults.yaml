# Calls with their optional arguments left out. Each attribute is limited to the documented default.
format: 1

defaults:
  dtypes: [float32]
  dtypes_reason: A default is the same in every dtype.
  forms: []
  rejects: []
  name: "{{ op }}+defaults"
  adapter: Np

operators:
  smooth_l1: {attrs: {sigma: [1.0]}, call: mx.npx.smooth_l1(x)}
  swish: {attrs: {beta: [1.0]}, call: mx.gluon.nn.Swish()(x)}
  diff: {attrs: {n: [1], axis: [-1]}, call: mx.np.diff(x)}
  tril: {attrs: {k: [0]}, call: mx.np.tril(x)}
  stack: {attrs: {axis: [0]}, call: mx.np.stack(xs)}
  trace: {attrs: {offset: [0], axis1: [0], axis2: [1]}, call: mx.np.trace(x)}
