# Defects of reductions and scans.
format: 1

issues:
  - &no_dimensions
    id: no-dimensions-reduces-all
    calls: torch.sum, torch.nansum, torch.mean, torch.var, torch.std, torch.var_mean
    ops: nansum, sum_as, mean_as, var, std, moments
    checks: gradient
    kind: shape, raises
    when: axis == ()
    message: shape .*is \(\), should be|Mismatch in shape
    reason: >-
      An empty tuple of dimensions reduces all of them, where torch.any and NumPy reduce none.
      PyTorch's own tests mark it as a fault.
    witness: {dtype: float32+float32, inputs: {x: [1, 2]}, attrs: "axis=()"}

  - <<: *no_dimensions
    id: no-dimensions-counts-all
    cause: no-dimensions-reduces-all
    calls: torch.sum
    ops: count_true
    checks: []
    kind: shape
    witness: {dtype: bool, inputs: {x: [true, true]}, attrs: "axis=()"}

  - id: var-mean-infinity-gives-nan
    minor: true
    calls: torch.var_mean
    kind: nonfinite
    where: (output == "mean") & isinf(want) & isnan(got)
    reason: The running mean subtracts infinity from infinity. torch.mean gets the answer.
    witness: {dtype: float32, inputs: {x: [inf, 1]}}

  - id: prod-accumulates-in-16-bits
    modes: default
    calls: torch.prod
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and (x != np.rint(x)).any()
    where: >-
      abs(np.log(got / want)) <= x.size / want.size * (2**-11 if dtype == "float16" else 2**-8)
    reason: >-
      The running product is rounded to 16 bits at every factor, where a sum is kept in float32.
      Over 1,025 factors near 1, it can be 10% off in float16.
    witness: {dtype: float16, inputs: {x: [1.01]}, shapes: {x: 15}}

  - id: bincount-gives-float64
    minor: true
    calls: torch.bincount
    ops: weighted_bincount
    kind: dtype
    when: U not in ("float32", "float64")
    message: dtype is float64
    reason: >-
      Weights other than float32 give a float64 result, which is not documented, and cannot hold
      every int64.
    witness: {dtype: int64+int64, inputs: {x: [0], weights: [1]}}

  - id: bincount-of-nothing-gives-int64
    minor: true
    calls: torch.bincount
    ops: weighted_bincount
    kind: dtype
    when: not x.size
    message: dtype is int64
    reason: With an empty input the weights' dtype is ignored.
    witness: {dtype: int64+float32, shapes: {x: 0, weights: 0}}
