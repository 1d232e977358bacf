# Running products, extremes and log-sum-exps, and binary search.
format: 1

operators:
  cumprod:
    use: into
    call: torch.cumprod(*along({{ x }}, axis), out={{ out }})
    differences:
      - when: dtype not in floats
        dtype: int64
        reason: Integers are multiplied in int64, unless a `dtype` is given.
  cummax, cummin, logcumsumexp: torch.{{ op }}(*along({{ x }}, axis))
  searchsorted:
    - torch.searchsorted({{ a }}, {{ v }}, side=side, sorter={{ sorter }})
    - call: torch.bucketize({{ v }}, {{ a }}, right=side == "right")
      ranks: {a: 1}
      limits_reason: Its boundaries are one vector.
