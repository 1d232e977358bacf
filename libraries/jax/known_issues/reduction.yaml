# Defects of reductions and orderings.
format: 1

issues:
  - id: extremes-of-large-arrays-lose-nan
    calls: jnp.max, jnp.min
    ops: max, min
    kind: nonfinite
    when: x.size >= 4096
    where: isnan(want) & (np.isin(got, x) | (got == (-inf if op == "max" else inf)))
    reason: >-
      From 4,096 elements on, XLA hands the reduction to YNNPACK, where a NaN is lost, and may take the
      running extreme with it. The answer is then some element, or the infinity that it starts from.
    witness: {dtype: float32, inputs: {x: [1, nan]}, shapes: {x: 4096}}

  - id: sort-leaves-subnormals-unordered
    minor: true
    calls: jnp.sort, jnp.argsort
    ops: sort, argsort, argsort_descending
    kind: value
    where: output != "sorted indices" and (abs(got) < 2**-126) & (abs(want) < 2**-126)
    reason: It compares subnormal numbers as zeros, but keeps their values, so the result is not in order.
    witness: {dtype: float32, inputs: {x: [1.0e-39, -1.0e-39, 2.0e-39]}}

  - id: searchsorted-takes-a-sorter-of-another-length
    minor: true
    calls: jnp.searchsorted
    kind: accepted
    when: sorter is not None and form in ("short_a_0", "long_a_0", "short_sorter_0", "long_sorter_0")
    reason: It subscripts the vector with the sorter and never compares their lengths, as NumPy does.
    witness: {dtype: float32, inputs: {a: [1, 2, 3], v: [2], sorter: [0, 1, 2]}, form: short_a_0}
  - id: top-k-puts-a-negative-nan-last
    calls: lax.top_k
    kind: value, nonfinite
    when: dtype in floats and (isnan(x) & signbit(x)).any()
    where: >-
      as_if(x=where(isnan(x) & signbit(x), -inf, x).astype(x.dtype),
      answers=[where(isnan(answers[0]) & signbit(answers[0]), -inf, answers[0]).astype(x.dtype), answers[1]])
    reason: >-
      It orders floats by their bits. So NaN is the largest value or the least, by its sign, where `sort` and `argmax`
      take any NaN for the largest. On x86, 0 / 0 gives a NaN with its sign set.
    witness: {dtype: float32, inputs: {x: [1, -nan]}}
