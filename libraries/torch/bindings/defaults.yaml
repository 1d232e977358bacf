# Calls with their optional arguments left out. Each attribute is limited to the documented default.
format: 1

defaults:
  dtypes: [float32]
  dtypes_reason: A default is the same in every dtype.
  views: []
  gradient_views: false
  forms: []
  rejects: []
  name: "{{ op }}+defaults"

operators:
  leaky_relu: {attrs: {slope: [0.01]}, call: F.leaky_relu(x)}
  elu, celu: {attrs: {alpha: [1.0]}, call: "F.{{ op }}(x)"}
  hardshrink, softshrink: {attrs: {lambd: [0.5]}, call: "F.{{ op }}(x)"}
  softplus: {attrs: {beta: [1.0]}, call: F.softplus(x)}
  glu: {attrs: {axis: [-1]}, call: F.glu(x)}
  logit: {attrs: {eps: [None]}, call: torch.special.logit(x)}
  nan_to_num: {attrs: {nan: [0.0], posinf: [None], neginf: [None]}, call: torch.nan_to_num(x)}
  var, std: {attrs: {axis: [None], keepdims: [false], ddof: [1]}, call: "torch.{{ op }}(x)"}
  sum, mean, prod: {attrs: {axis: [None], keepdims: [false]}, call: "torch.{{ op }}(x)"}
  sort: {attrs: {axis: [-1]}, call: torch.sort(x).values}
  diff: {attrs: {n: [1], axis: [-1]}, call: torch.diff(x)}
  tril, triu: {ranks: 2-8, attrs: {k: [0]}, call: "torch.{{ op }}(x)"}
  diagonal: {attrs: {k: [0], axis1: [0], axis2: [1]}, call: torch.diagonal(x).contiguous()}
  concatenate: {attrs: {axis: [0]}, call: torch.cat(xs)}
  stack: {attrs: {axis: [0]}, call: torch.stack(xs)}
  mse_loss, l1_loss: {attrs: {reduction: [mean]}, call: "F.{{ op }}(x, target)"}
  smooth_l1_loss: {attrs: {beta: [1.0], reduction: [mean]}, call: "F.smooth_l1_loss(x, target)"}
  huber_loss: {attrs: {delta: [1.0], reduction: [mean]}, call: "F.huber_loss(x, target)"}
