# Reductions, scans and statistics.
format: 1

presets:
  reduction:
    call: jnp.{{ op.removesuffix("_of") }}({{ x }}, axis, keepdims=keepdims)

operators:
  sum: {use: "reduction, flushing"}
  mean, prod, nansum, max, min, argmax, argmin: {use: "reduction, single, flushing"}
  all_of, any_of: {use: reduction, dtypes: [bool]}
  count_true: {dtypes: [bool], call: "jnp.count_nonzero({{ x }}, axis, keepdims)"}
  flat_argmax, flat_argmin: {use: "ordered, flushing", call: "jnp.{{ op.removeprefix('flat_') }}({{ x }})"}
  logsumexp: {use: "single, flushing", call: "nn.logsumexp({{ x }}, axis, keepdims=keepdims)"}
  var: {use: "single, flushing", call: "jnp.var({{ x }}, axis, ddof=ddof, keepdims=keepdims)"}
  cumsum: {use: "single, flushing", call: "jnp.cumsum({{ x }}, axis)"}
  trace: {use: "single, flushing", call: "jnp.trace({{ x }}, offset, axis1, axis2)"}
