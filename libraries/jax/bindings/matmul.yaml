# Matrix products and their kin.
format: 1

defaults: {use: "single, flushing"}

operators:
  matmul_product: {dtypes: [bfloat16, float32], call: "jnp.matmul({{ a }}, {{ b }})"}
  outer, vdot: jnp.{{ op }}({{ a }}, {{ b }})
  tensordot: jnp.tensordot({{ a }}, {{ b }}, axes)
