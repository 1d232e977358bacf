# Calls that rearrange, join, split, slice or pad their inputs.
format: 1

presets:
  transposing:
    unsupported:
      when: x.ndim > 6
      reason: MXNet refuses it ("Transpose support at most 6 dimensions").
  five_axes:
    unsupported: {when: x.ndim > 5, reason: MXNet refuses more than 5 axes ("ndim too large").}

operators:
  reshape:
    - use: nd
      call: mx.nd.Reshape({{ x }}, shape=shape)
      unsupported:
        - {when: 0 in shape, reason: Reshape documents 0 as the code that keeps an axis.}
        - when: x.ndim and not shape
          reason: The empty shape is Reshape's default, and stands for none given.
    - {use: np, call: "mx.np.reshape({{ x }}, shape)"}
    - {use: np, call: "mx.npx.reshape({{ x }}, shape)"}
  regroup:
    - use: nd
      call: mx.nd.Reshape({{ x }}, shape=shape_codes("nd", steps, from_right), reverse=from_right)
      unsupported: {when: "'drop' in steps", reason: Reshape has no code that drops an axis.}
    - use: np
      call: mx.npx.reshape({{ x }}, shape_codes("npx", steps, from_right), reverse=from_right)
  reshape_like:
    - use: nd
      call: mx.nd.reshape_like({{ x }}, {{ like }}, *span, *like_span)
    - use: np
      call: mx.npx.reshape_like({{ x }}, {{ like }}, *span, *like_span)
  expand_dims:
    - {use: nd, call: "mx.nd.expand_dims({{ x }}, axis=axis)"}
    - {use: np, call: "mx.np.expand_dims({{ x }}, axis)"}
  ravel, atleast_1d, atleast_2d, atleast_3d, copy, flipud, fliplr:
    {use: np, call: "mx.np.{{ op }}({{ x }})"}
  batch_flatten:
    - {use: nd, call: "mx.nd.Flatten({{ x }})"}
    - {use: np, call: "mx.npx.batch_flatten({{ x }})"}
  shape_of:
    - {use: nd, call: "mx.nd.shape_array({{ x }})"}
    - {use: np, call: "mx.npx.shape_array({{ x }})"}
    - use: np
      name: mx.np.shape
      call: onp.array(mx.np.shape({{ x }}), "int64")
      modes: [imperative]
  size_of: {use: nd, call: "mx.nd.size_array({{ x }})"}

  transpose:
    - {use: [nd, transposing], call: "mx.nd.transpose({{ x }}, axes=axes or ())"}
    - {use: [np, transposing], call: "mx.np.transpose({{ x }}, axes)"}
  swapaxes:
    - {use: nd, call: "mx.nd.SwapAxis({{ x }}, dim1=axis1, dim2=axis2)"}
    - {use: np, call: "mx.np.swapaxes({{ x }}, axis1, axis2)"}
    - use: nd
      call: mx.nd.Custom({{ x }}, axis1=axis1, axis2=axis2, op_type="opgate_swapaxes")
  moveaxis: {use: [np, transposing], call: "mx.np.moveaxis({{ x }}, source, destination)"}
  flip:
    - use: nd
      call: mx.nd.reverse({{ x }}, axis=tuple(range(len(dims({{ x }})))) if axis is None else axis)
    - {use: np, call: "mx.np.flip({{ x }}, axis)"}
  roll: {use: np, call: "mx.np.roll({{ x }}, shift, axis)"}
  rot90: {use: [np, transposing], call: "mx.np.rot90({{ x }}, k, axes)"}
  depth_to_space, space_to_depth:
    use: nd
    call: mx.nd.{{ op }}({{ x }}, block_size=block)
    unsupported: {when: not x.size, reason: MXNet refuses it (a size "cannot be 0").}

  tile:
    - use: nd
      call: mx.nd.tile({{ x }}, reps=reps)
      unsupported: {when: 0 in reps, reason: tile documents that each of reps must be positive.}
    - {use: np, call: "mx.np.tile({{ x }}, reps)"}
  repeat:
    - {use: nd, call: "mx.nd.repeat({{ x }}, repeats=repeats, axis=axis)"}
    - {use: np, call: "mx.np.repeat({{ x }}, repeats, axis)"}
  resize: {use: np, call: "mx.np.resize({{ x }}, shape)"}
  broadcast_axis: {use: nd, call: "mx.nd.broadcast_axis({{ x }}, axis=axes, size=sizes)"}
  broadcast_like:
    use: nd
    call: mx.nd.broadcast_like({{ x }}, {{ like }}, lhs_axes=axes, rhs_axes=like_axes)
  broadcast_arrays: {use: np, call: "mx.np.broadcast_arrays({{ a }}, {{ b }})", modes: [imperative]}
  meshgrid:
    use: np
    call: mx.np.meshgrid({{ a }}, {{ b }}, {{ c }}, indexing=indexing)
    modes: [imperative]
  pad:
    use: [np, five_axes]
    call: |
      mx.np.pad({{ x }}, width, mode=fill, **({"constant_values": value} if value else {}))
  pad_extreme: {use: [np, five_axes], call: "mx.np.pad({{ x }}, width, mode=fill)"}
  pad_spatial:
    use: nd
    call: mx.nd.Pad({{ x }}, mode=fill, pad_width=sum(width, (0, 0, 0, 0)), constant_value=value)
    dtypes: [float16, float32, float64]
    dtypes_reason: Pad refuses the others ("only support floating point types").

  concatenate:
    - use: nd
      call: mx.nd.Concat(*xs, dim=axis)
      unsupported: {when: axis is None, reason: Concat needs an axis.}
    - {use: np, call: "mx.np.concatenate(xs, axis=axis)"}
  concatenate_mixed: {use: np, call: "mx.np.concatenate([{{ a }}, {{ b }}])"}
  append: {use: np, call: "mx.np.append({{ x }}, {{ values }}, axis=axis)"}
  stack:
    - {use: nd, call: "mx.nd.stack(*xs, axis=axis)"}
    - {use: np, call: "mx.np.stack(xs, axis=axis)"}
  vstack:
    - {use: np, call: mx.np.vstack(xs)}
    - {use: np, call: mx.np.row_stack(xs)}
  hstack, dstack, column_stack: {use: np, call: "mx.np.{{ op }}(xs)"}
  split:
    - {use: nd, call: "mx.nd.SliceChannel({{ x }}, num_outputs=3, axis=axis)"}
    - {use: np, call: "mx.np.split({{ x }}, 3, axis)"}
  array_split: {use: np, call: "mx.np.array_split({{ x }}, 3, axis)"}
  split_at:
    - use: np
      call: mx.np.split({{ x }}, at, axis)
      unsupported: &unsorted
        {when: "at[1] < at[0]", reason: The places to split at are documented as sorted.}
    - {use: np, call: "mx.np.array_split({{ x }}, at, axis)", unsupported: *unsorted}
  unstack:
    # Not the usual preset: unlike other legacy operators, this one does give rank 0.
    call: mx.nd.SliceChannel({{ x }}, num_outputs=3, axis=axis, squeeze_axis=True)
    adapter: Nd
    dtypes: [int8, uint8, int32, int64, float16, float32, float64]
    dtypes_reason: MXNet has no int16, and its legacy operators refuse bool ("Unknown type enum").
  vsplit, hsplit, dsplit: {use: np, call: "mx.np.{{ op }}({{ x }}, at)"}
  insert: {use: np, call: "mx.np.insert({{ x }}, shape_index(at), {{ values }}, axis)"}
  insert_indexed: {use: np, call: "mx.np.insert({{ x }}, {{ at }}, {{ values }}, axis)"}
  delete: {use: np, call: "mx.np.delete({{ x }}, shape_index(at), axis)"}
  delete_indexed: {use: np, call: "mx.np.delete({{ x }}, {{ at }}, axis)"}

  slice:
    - {use: [nd, five_axes], call: "mx.nd.slice({{ x }}, begin=begin, end=end, step=step)"}
    - {use: [np, five_axes], call: "mx.npx.slice({{ x }}, begin=begin, end=end, step=step)"}
  slice_axis:
    use: nd
    call: mx.nd.slice_axis({{ x }}, axis=axis, begin=begin, end=end)
    unsupported:
      when: x.shape[axis] and not range(x.shape[axis])[begin:end]
      reason: slice_axis refuses an empty range ("Invalid begin, end").
  slice_like: {use: nd, call: "mx.nd.slice_like({{ x }}, {{ like }}, axes=axes or ())"}
  crop:
    use: nd
    call: |
      images = [{{ x }}] if {{ like }} is None else [{{ x }}, {{ like }}]
      mx.nd.Crop(*images, h_w=size, offset=offset, center_crop=centred, num_args=len(images))
    dtypes: [float32]
    dtypes_reason: Crop refuses the others ("Unsupported data type").
  diag:
    - use: nd
      call: mx.nd.diag({{ x }}, k=k)
      unsupported:
        when: x.ndim == 2 and not -x.shape[0] <= k <= x.shape[1]
        reason: &outside diag documents that k must lie within the matrix.
    - {use: np, call: "mx.np.diag({{ x }}, k=k)"}
  diagonal:
    - use: nd
      call: mx.nd.diag({{ x }}, k=k, axis1=axis1, axis2=axis2)
      unsupported: {when: "not -x.shape[axis1] <= k <= x.shape[axis2]", reason: *outside}
    - {use: np, call: "mx.np.diagonal({{ x }}, offset=k, axis1=axis1, axis2=axis2)"}
  diagflat, tril: {use: np, call: "mx.np.{{ op }}({{ x }}, k=k)"}
