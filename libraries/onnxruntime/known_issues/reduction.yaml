# Defects of the reductions and the products.
format: 1

anchors:
  - &cpu facts["provider"] == "CPUExecutionProvider"

issues:
  - id: integer-sum-goes-through-float64
    cause: int64-goes-through-float64
    calls: op.ReduceSum
    target: *cpu
    kind: value
    when: dtype == "int64"
    where: >-
      ((sizes := abs(x.astype(float)).sum(axis, keepdims=keepdims)) >= 2**53)
      & (abs(got - want) <= 2**-51 * sizes)
    reason: Integers are added in float64, so a sum past 2^53 loses its last digits.
    witness: {dtype: int64, inputs: {x: [9007199254740993, 0]}}

  - id: integer-product-goes-through-float64
    cause: int64-goes-through-float64
    calls: op.ReduceProd
    target: *cpu
    kind: value
    when: dtype == "int64"
    where: (abs(want) > 2**53) & (abs(got - want) <= abs(want) * 2.0**-50)
    reason: Integers are multiplied in float64, so a product past 2^53 loses its last digits.
    witness: {dtype: int64, inputs: {x: [9007199254740993, 1]}}

  - id: einsum-sums-integers-in-float64
    cause: int64-goes-through-float64
    calls: op.Einsum
    target: *cpu
    kind: value
    when: dtype == "int64"
    where: >-
      ((sizes := np.einsum(equation, *[abs(x.astype(float)) for x in operands])) >= 2**53)
      & (abs(got - want) <= 2**-51 * sizes)
    reason: An axis that only one operand has is summed as by ReduceSum, in float64.
    witness: {dtype: int64, inputs: {operands: [[[9007199254740993, 0], [0, 0]]]}, attrs: "equation=ii"}

  - id: extreme-drops-nan
    cause: comparisons-drop-nan
    calls: op.ReduceMax, op.ReduceMin
    ops: max, min
    target: *cpu
    kind: nonfinite
    where: isnan(want) & np.isin(got, x)
    reason: >-
      A NaN counts only in some places, such as the first. Elsewhere the result is another element,
      which need not be the extreme of the rest.
    witness: {dtype: float32, inputs: {x: [1, nan]}}

  - id: place-of-extreme-drops-nan
    cause: comparisons-drop-nan
    calls: op.ArgMax, op.ArgMin, argmax+defaults, argmin+defaults
    target: *cpu
    kind: value
    when: dtype in floats and isnan(x).any()
    where: as_if(x=where(isnan(x), -inf if op == "argmax" else inf, x).astype(x.dtype))
    reason: A NaN wins in the first place, and is passed over in any other.
    witness: {dtype: float32, inputs: {x: [1, nan]}, attrs: "axis=0,keepdims=True"}

  - id: scatter-drops-nan
    cause: comparisons-drop-nan
    calls: op.ScatterElements
    ops: scatter_max, scatter_min
    target: *cpu
    kind: nonfinite
    where: isnan(want) & (np.isin(got, x) | np.isin(got, values))
    reason: A NaN is lost or kept by the order in which the values come.
    witness: {dtype: float32+int64, inputs: {x: [1], indices: [0, 0], values: [nan, 2]}}

  - id: einsum-empty-operand-divides-by-zero
    cause: empty-input-kills-the-process
    calls: op.Einsum
    target: *cpu
    kind: crash
    signal: SIGFPE
    when: any(x.size == 0 for x in operands)
    reason: Some equations divide by zero for an operand with no elements.
    witness: {dtype: float32, inputs: {operands: [[[[], []]], [[[]], [[]]]]}, attrs: 'equation="ij...,jk...->ik..."'}

  - id: range-adds-up-its-steps
    minor: true
    calls: op.Range
    target: *cpu
    kind: value
    when: dtype in floats
    where: got == np.cumsum(np.r_[start, [step] * (got.size - 1)].astype(dtype))
    reason: It adds the step again and again, so the error grows. ONNX says start + i·delta.
    witness: {dtype: float32, attrs: "start=0,step=0.1,stop=102.45"}
