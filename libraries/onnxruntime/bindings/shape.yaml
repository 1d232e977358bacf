# Operators that make tensors, or move their elements.
format: 1

presets:
  window:
    call: op.{{ op.title().replace("Hanning", "Hann") }}Window(fed(length), periodic=0, output_datatype=onnx_type("{{ T }}"))
    precision:
      when: dtype == "float64"
      working: float32
      reason: ONNX defines a window by a function that computes in float32, and then casts.
    differences:
      when: length == 1
      want: want * nan
      reason: ONNX's function for a symmetric window divides by its length less 1.

operators:
  zeros, ones:
    call: op.ConstantOfShape(fed(shape), value=numpy_helper.from_array(scalar([{{ op == "ones" }}], "{{ T }}")))
  full: op.ConstantOfShape(fed(shape), value=numpy_helper.from_array(scalar([value], "{{ T }}")))
  full_like: op.ConstantOfShape(op.Shape(x), value=numpy_helper.from_array(scalar([value], x.dtype)))
  eye: op.EyeLike(fed(np.ones((rows, rows if columns is None else columns)), "{{ T }}"), k=k)
  arange:
    call: op.Range(*[fed(one, "{{ T }}") for one in (start, stop, step)])
    unsupported:
      when: dtype == "float32" and abs(start) > 2**24
      reason: Its start is a tensor of the result's dtype, which cannot hold this one.
  hanning, blackman: {use: window}
  hamming:
    use: window
    differences:
      want: (25 - 21 * (0.54 - want) / 0.46) / 46
      reason: ONNX's coefficients are 25/46 and 21/46, where NumPy's are 0.54 and 0.46.

  copy: op.Identity(x)
  shape_of: op.Shape(x)
  size_of: {name: op.Size, call: "op.Reshape(op.Size(x), [1])"}
  reshape: op.Reshape(x, shape, allowzero=-1 not in shape)
  ravel: op.Reshape(x, [-1])
  batch_flatten: op.Flatten(x)
  squeeze: op.Squeeze(x, listed(axis))
  unsqueeze: op.Unsqueeze(x, axes)
  expand_dims: op.Unsqueeze(x, [axis])
  transpose: op.Transpose(x, perm=[one % x.ndim for one in axes] if axes else None)
  swapaxes:
    name: op.Transpose
    call: |
      order = list(range(x.ndim))
      order[axis1], order[axis2] = order[axis2], order[axis1]
      op.Transpose(x, perm=order)
  broadcast_to: op.Expand(x, shape)
  broadcast_to_dynamic: {other_dtypes: [int64], call: "op.Expand(x, shape)"}
  tile:
    unsupported: {when: len(reps) > x.ndim, reason: It takes one count for each axis.}
    call: op.Tile(x, (1,) * (x.ndim - len(reps)) + reps)
  depth_to_space: op.DepthToSpace(x, blocksize=block)
  space_to_depth: op.SpaceToDepth(x, blocksize=block)
  tril, triu: {ranks: 2-8, call: 'op.Trilu(x, k, upper={{ op == "triu" }})'}

  concatenate: op.Concat(*[along(x, axis)[0] for x in xs], axis=axis or 0)
  stack: op.ConcatFromSequence(op.SequenceConstruct(*xs), axis=axis, new_axis=1)
  split: op.Split(x, axis=axis, num_outputs=3, outputs=3)
  split_at: op.Split(x, [len(one) for one in np.split(range(x.shape[axis]), at)], axis=axis, outputs=3)
  unstack:
    name: op.SplitToSequence
    call: |
      parts = op.SplitToSequence(x, axis=axis, keepdims=0)
      [op.SequenceAt(parts, place) for place in range(3)]
  slice: op.Slice(x, *slices(begin, end, step))
  slice_axis: op.Slice(x, [begin], [x.shape[axis] if end is None else end], [axis])
  flip:
    unsupported: {when: x.ndim == 0, reason: It refuses them ("Cannot slice scalars").}
    name: op.Slice
    call: |
      axes = list(range(x.ndim)) if axis is None else listed(axis)
      op.Slice(x, [-1] * len(axes), [-2**63] * len(axes), axes, [-1] * len(axes))
  pad:
    unsupported:
      - {when: fill == "symmetric", reason: It has no such mode.}
      - when: fill == "reflect" and (np.broadcast_to(width, (x.ndim, 2)).T >= np.maximum(x.shape, 1)).any()
        reason: It refuses to reflect more than once ("exceeds maximum allowed").
    call: op.Pad(x, pads(width, x.ndim), scalar(value, x.dtype), mode=fill)
  sequence_reverse:
    other_dtypes: [int64]
    unsupported: {when: lengths is None, reason: It needs the lengths.}
    call: op.ReverseSequence(x, lengths, time_axis=axis, batch_axis=1 - axis)
