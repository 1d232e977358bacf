# Defects of gathers and scatters.
format: 1

issues:
  - id: scatter-max-leaks-a-gradient
    minor: true
    calls: Array.at
    ops: scatter_max
    kind: value
    where: >-
      output == "grad_x" and abs(got - want) <= bound + indices.shape[axis] * 2**-24 * abs(cotangents[0])
    reason: >-
      Where n values compete for a place, it takes the old element's gradient away in n rounded parts.
      So an element that lost keeps about 1e-7 of it, in place of 0.
    witness:
      dtype: float32+int32
      inputs: {x: [0], indices: [0], values: [1]}
      shapes: {x: 1, indices: 11, values: 11}
      grad: write
