# The functions of jax.scipy.special, and those of jax.numpy that are like them.
format: 1

defaults:
  use: flushing
  dtypes: [float32, float64]

operators:
  erf, erfc, erfinv, gammaln, digamma, ndtr, log_ndtr, ndtri, entr, i0, i0e, i1, i1e, logit: special.{{ op }}({{ x }})
  sinc: jnp.sinc({{ x }})
  xlogy, xlog1py: {dtypes: [float32], call: "special.{{ op }}({{ x }}, {{ y }})"}
