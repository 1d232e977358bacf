# Gathers and scatters.
format: 1

defaults: {use: indexed}

operators:
  take:
    attrs: {mode: "'raise'"}
    call: op.Gather(along(x, axis)[0], indices, axis=axis or 0)
  embedding:
    name: op.Gather
    call: op.Gather(const(table), op.Min(rows, scalar(table.shape[0] - 1, rows.dtype)))
  take_along_axis: op.GatherElements(x, indices, axis=axis)
  gather_nd: op.GatherND(x, op.Transpose(indices, perm=[*range(1, indices.ndim), 0]) if index_axis == 0 else indices)
  put_along_axis: op.ScatterElements(x, indices, values, axis=axis)
  scatter_add, scatter_max, scatter_min, scatter_prod:
    call: op.ScatterElements(x, indices, values, axis=axis, reduction="{{ op[8:].replace("prod", "mul") }}")
  scatter_nd: op.ScatterND(np.zeros(shape, x.dtype), op.Transpose(indices, perm=[*range(1, indices.ndim), 0]), x)
  nonzero: {name: op.NonZero, call: op.Transpose(op.NonZero(x))}
  one_hot:
    call: op.OneHot(indices, depth, scalar([off_value, on_value], "{{ T }}"), axis=axis)
    unsupported: {when: indices.ndim == 0, reason: It refuses them ("must have rank >= 1").}
    differences:
      when: (indices < 0).any()
      want: where(np.moveaxis(indices[..., None] == np.arange(-depth, 0), -1, axis), on_value, want)
      reason: ONNX counts a negative index from the end.
