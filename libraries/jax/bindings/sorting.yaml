# Orderings and binary search.
format: 1

defaults: {use: "single, flushing"}

operators:
  sort: jnp.sort({{ x }}, axis)
  argsort: jnp.argsort({{ x }}, axis)
  argsort_descending: jnp.argsort({{ x }}, axis, descending=True)
  top_k:
    name: lax.top_k
    call: |
      lines, axis = along({{ x }}, axis)
      lax.top_k(lines, lines.shape[axis] if k is None else k, axis=axis)
    attrs: {largest: [true]}
    limits_reason: It finds only the largest.
    differences:
      - {when: output == "indices", dtype: int32, reason: Its indices are int32.}
  searchsorted:
    call: jnp.searchsorted({{ a }}, {{ v }}, side, {{ sorter }})
    ranks: {a: 1}
    limits_reason: It searches one vector.
    differences: {dtype: int32, reason: Its indices are int32 unless the vector is too long for that.}
