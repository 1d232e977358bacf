# Defects of gathering, scattering and searching along an axis.
format: 1

anchors:
  - &expanded U == "int32" and broadcast and axis == 0
  # The first elements of a dense copy of the expanded indices.
  - &misread as_if(indices=np.repeat(indices, x[0].size)[:indices.size].reshape(indices.shape))

issues:
  - id: gather-misreads-expanded-int32-indices
    modes: default
    calls: torch.gather
    ops: take_along_axis
    device: cpu
    kind: value, nonfinite
    when: *expanded
    where: *misread
    reason: >-
      With int32 indices that are expanded along the rows, it copies the wrong rows, and raises nothing.
      The indices [[2], [1], [0]], expanded to 3×5, give row 2 three times. As int64 they get the answer.
    witness: {dtype: float32+int32, inputs: {x: [[1, 2], [3, 4]], indices: [[1], [0]]}, attrs: "axis=0,broadcast=True"}

  - id: scatter-gradient-misreads-expanded-int32-indices
    modes: default
    cause: gather-misreads-expanded-int32-indices
    calls: torch.scatter, torch.scatter_add
    ops: put_along_axis, scatter_add
    device: cpu
    kind: value
    when: *expanded
    where: >-
      output == "grad_values"
      and close(got, added_to + cotangents[0][np.repeat(indices, x[0].size)[:indices.size]])
    reason: The gradient of the values is such a gather.
    witness: &two_rows
      dtype: float32+int32
      inputs: {x: [[1, 2], [3, 4]], indices: [[1], [0]], values: [[5, 1], [0.5, 8]]}
      attrs: "axis=0,broadcast=True"
      grad: write

  - id: scatter-reduce-gradient-misreads-expanded-int32-indices
    modes: default
    cause: gather-misreads-expanded-int32-indices
    calls: torch.scatter_reduce
    device: cpu
    kind: value, nonfinite
    when: *expanded
    where: output == "grad_values" or op in ("scatter_max", "scatter_min", "scatter_prod")
    arbitrary: It gathers cotangents, counts and results from the wrong rows, and divides one by another.
    reason: Its backward pass is made of such gathers.
    witness: *two_rows

  - id: scatter-refuses-expanded-int32-indices
    minor: true
    calls: torch.scatter_add, torch.scatter_reduce
    device: cpu
    kind: raises
    when: U == "int32" and broadcast and axis == 0 and x[0].size >= 16
    checks: gradient
    message: expected scalar type Long but found Int
    reason: The kernel for expanded indices takes only int64, and is chosen for rows of 16 elements or more.
    witness:
      dtype: float32+int32
      inputs: {x: [1], indices: [[1], [0]], values: [2]}
      shapes: {x: 2x16, values: 2x16}
      attrs: "axis=0,broadcast=True"
  - id: gather-gradient-refuses-expanded-int32-indices
    cause: scatter-refuses-expanded-int32-indices
    modes: default
    minor: true
    calls: torch.gather
    ops: take_along_axis
    device: cpu
    kind: raises
    when: U == "int32" and broadcast and axis == 0 and x[0].size >= 16
    message: expected scalar type Long but found Int
    reason: Its backward pass is such a scatter.
    witness: {dtype: float32+int32, inputs: {x: [1], indices: [[1], [0]]}, shapes: {x: 2x16}, attrs: "axis=0,broadcast=True", grad: write}

  - id: index-reduce-gradient-refuses-int32-indices
    modes: default
    minor: true
    calls: torch.index_reduce
    kind: raises
    when: U == "int32" and not include_self
    message: Expected dtype int64 for index
    reason: The forward pass takes int32 indices. Without `include_self`, the backward pass does not.
    witness: {<<: *two_rows, attrs: "axis=0,broadcast=True,include_self=False"}

  - id: scatter-extreme-shares-its-gradient-with-an-excluded-element
    calls: torch.scatter_reduce, torch.index_reduce
    ops: scatter_max, scatter_min
    kind: value
    when: not include_self
    where: >-
      output == "grad_values" and where(
      values == np.take_along_axis(x[tuple(slice(None if i == axis % x.ndim else n) for i, n in enumerate(values.shape))], indices, axis),
      abs(got - added_to - 0.75 * (want - added_to)) <= abs(want - added_to) / 4 + bound,
      close(got, want))
    reason: >-
      Without `include_self`, the input's own element still counts as a tie if it equals the result. The
      value that was picked then gets half of its gradient, and the other half is lost.
    witness: {dtype: float32+int64, inputs: {x: [[3]], indices: [[0]], values: [[3]]}, attrs: "axis=0,broadcast=True,include_self=False", grad: write}

  - id: searchsorted-goes-past-nan
    minor: true
    calls: torch.searchsorted, torch.bucketize
    kind: value
    when: isnan(a).any()
    where: (got > np.sum(~isnan(a), -1, keepdims=a.ndim > 1)) & (got <= a.shape[-1])
    reason: >-
      torch.sort puts NaN last, but the search takes it for a small number. In [1, 2, nan, nan, nan] every
      value goes to the end.
    witness: {dtype: float32, inputs: {a: [1, 2, nan, nan, nan], v: [0, 1.5]}}

  - &narrow_mean
    id: index-reduce-mean-sums-and-counts-in-16-bits
    modes: default
    calls: torch.index_reduce
    ops: scatter_mean
    kind: value
    when: dtype in ("float16", "bfloat16")
    where: >-
      close(got, (
      np.add.at(np.moveaxis(total := x.copy() if include_self else np.zeros_like(x), axis, 0),
      indices.ravel(), np.moveaxis(values, axis, 0)),
      np.add.at(np.moveaxis(count := np.full(x.shape, float(include_self)), axis, 0), indices.ravel(), 1),
      total.astype(float) / count)[-1])
      | close(got, total.astype(float) / np.minimum(count, 2048 if dtype == "float16" else 256))
    reason: >-
      The sum is kept in the input's dtype and, on some paths, so is the count. In bfloat16 each stops at 256,
      so the mean of 600 values that alternate between 0 and 1 is 0.43 or 1.
    witness:
      dtype: bfloat16+int64
      inputs: {x: [[0]], indices: [0], values: [0, 1]}
      shapes: {indices: 600x1, values: 600x1}
      attrs: axis=0,broadcast=True,include_self=False

  - <<: *narrow_mean
    id: compiled-index-reduce-mean-sums-in-float16
    cause: index-reduce-mean-sums-and-counts-in-16-bits
    modes: static_shapes, dynamic_shapes
    when: dtype == "float16"
    reason: The sum is kept in float16, where a sum of threes stops at 8,192.
    witness:
      dtype: float16+int64
      inputs: {x: [[0, 0]], indices: [0], values: [3]}
      shapes: {indices: 5000x1, values: 5000x2}
      attrs: axis=0,broadcast=True
