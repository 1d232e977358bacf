# A binding made of several calls has a name of its own, so that it counts for none of them.
format: 1

anchors:
  - &same_dtype
    dtype: "U if T in scalars else T"
    reason: Legacy logical operators give 1 and 0 in their operands' dtype.
  - &one_point
    when: indices.ndim < 2
    reason: MXNet refuses a lone point ("requires index tensor to have at least 2 dimensions").
  - &scalar_keys
    when: x.ndim == 0 and key != ()
    reason: MXNet refuses any other key at rank 0 ("scalar tensor can only accept `()` as index").

operators:
  select:
    use: nd
    call: mx.nd.where({{ condition }}, {{ x }}, {{ y }})
    other_dtypes: [int8, float32]
  where:
    use: np
    call: mx.np.where({{ condition }}, {{ x }}, {{ y }})
  where_scalar:
    use: np
    call: mx.np.where({{ condition }}, *((value, {{ x }}) if value_if else ({{ x }}, value)))
  where_constants:
    use: np
    call: mx.np.where({{ condition }}, x, y)

  one_hot:
    - use: nd
      rejects: []  # It has no axis. The binding moves the last one.
      call: |
        hot = mx.nd.one_hot({{ indices }}, depth, on_value, off_value, dtype="{{ T }}")
        last_axis_to(hot, axis, len(dims({{ indices }})) + 1, mx.nd)
    - use: np
      rejects: []
      call: |
        hot = mx.npx.one_hot({{ indices }}, depth, on_value, off_value, dtype="{{ T }}")
        last_axis_to(hot, axis, len(dims({{ indices }})) + 1, mx.np)

  nonzero:
    - use: np
      call: mx.npx.nonzero({{ x }})
    - use: np
      name: mx.np.nonzero
      call: onp.stack([one.asnumpy() for one in mx.np.nonzero({{ x }})], -1)
      modes: [imperative]
    - use: np
      name: mx.np.where
      call: onp.stack([one.asnumpy() for one in mx.np.where({{ x }})], -1)
      modes: [imperative]

  take:
    - use: nd
      call: mx.nd.take({{ x }}, {{ indices }}, axis=axis, mode=mode)
      unsupported:
        - when: mode == "raise" and (indices < 0).any()
          reason: To the legacy take, a negative index is out of range, for which this mode raises.
        - {when: axis is None, reason: The axis of mx.nd.take is an integer.}
    - use: np
      call: mx.np.take({{ x }}, {{ indices }}, axis=axis, mode=mode)

  pick:
    - {use: nd, call: "mx.nd.pick({{ x }}, {{ indices }}, axis=axis, keepdims=keepdims, mode=mode)"}
    - {use: np, call: "mx.npx.pick({{ x }}, {{ indices }}, axis=axis, keepdims=keepdims, mode=mode)"}
  take_per_row:
    use: nd
    call: mx.nd.batch_take({{ x }}, {{ indices }})
    gradients: false # refused as "non-differentiable"
  put_per_row:
    use: nd
    call: mx.nd.fill_element_0index({{ x }}, {{ values }}, {{ indices }})
    dtypes: [float32]
    other_dtypes: [float32]
    dtypes_reason: This predates MXNet's dtypes, and refuses any array that is not float32.
    modes: [imperative] # it is an NDArray function, from which no symbol can be made
    gradients: false # refused as "non-differentiable"

  gather_nd:
    - use: nd
      adapter: FencedNd
      call: mx.nd.gather_nd({{ x }}, coordinates_first({{ indices }}, index_axis, mx.nd))
      unsupported: *one_point
    - use: np
      adapter: FencedNp
      call: mx.npx.gather_nd({{ x }}, coordinates_first({{ indices }}, index_axis, mx.np))
      unsupported: *one_point
  scatter_nd:
    use: nd
    call: mx.nd.scatter_nd({{ x }}, {{ indices }}, shape=shape)
  ravel_multi_index:
    use: nd
    call: mx.nd.ravel_multi_index({{ indices }}, shape=shape)
    unsupported:
      when: indices.ndim != 2
      reason: The input is documented as a matrix, with a column for each point.
  unravel_index:
    - use: nd
      call: mx.nd.unravel_index({{ indices }}, shape=shape)
    - use: np
      name: mx.np.unravel_index
      call: onp.stack([one.asnumpy() for one in mx.np.unravel_index({{ indices }}, shape)])
      dtypes: [int8, int32, int64]
      dtypes_reason: The indices are documented as an integer array.
      unsupported:
        - {when: -1 in shape, reason: "As in NumPy, every extent must be given."}
      modes: [imperative]

  subscript:
    use: np
    name: mx.np.ndarray.__getitem__
    call: "{{ x }}[subscript_key(key)]"
    unsupported:
      - *scalar_keys
      - when: mode == "hybridized" and version("<1.7")
        reason: Symbols cannot be indexed before MXNet 1.7 (NotImplementedError).
      - when: mode == "hybridized" and (None in key or "ellipsis" in key)
        reason: A symbol's keys are documented as integers, slices and tuples of these.
  subscript_arrays:
    use: np
    adapter: FencedNp
    name: mx.np.ndarray.__getitem__
    call: "{{ x }}[subscript_key(key, {{ first }}, {{ second }})]"
    modes: [imperative]
  subscript_mask:
    use: np
    name: mx.np.ndarray.__getitem__
    call: "{{ x }}[subscript_key(key, {{ mask }})]"
    unsupported:
      when: len(key) > 1
      reason: The docstring allows a boolean array only as the whole key.
    modes: [imperative]
  subscript_assign:
    use: np
    name: mx.np.ndarray.__setitem__
    call: |
      {{ x }}[subscript_key(key)] = {{ values }}
      {{ x }}
    modes: [imperative]
    in_place: {out: x}
    unsupported: *scalar_keys

  logical_and, logical_or, logical_xor:
    - use: nd
      call: mx.nd.broadcast_{{ op }}({{ x }}, {{ y }})
      differences: *same_dtype
    - use: nd
      call: mx.nd.{{ op }}({{ x }}, {{ y }})
      dtypes: [int8, uint8, int32, int64, float16, float32, float64, pyint, pyfloat]
      modes: [imperative]
      differences: *same_dtype
  logical_not:
    - {use: nd, call: "mx.nd.logical_not({{ x }})", differences: *same_dtype}
    - {use: np, call: "mx.np.logical_not({{ x }})"}
  all_of:
    - {use: np, call: "mx.np.all({{ x }}, axis=axis, keepdims=keepdims)"}
  any_of:
    - {use: np, call: "mx.np.any({{ x }}, axis=axis, keepdims=keepdims)"}
    - {use: np, call: "mx.np.sometrue({{ x }}, axis=axis, keepdims=keepdims)", modes: [imperative]}
  less_aligned, less_equal_aligned:
    use: np
    name: reshape+mx.np.{{ op[:-8] }}
    call: mx.np.{{ op[:-8] }}(*aligned_at(axis, {{ x }}, {{ y }}))

  flatten_range:
    use: np
    name: mx.npx.reshape+reshape
    call: |
      rank = len(dims({{ x }}))
      first, last = start % rank, stop % rank
      result = {{ x }}
      for _ in range(last - first):
          result = mx.npx.reshape(result, (-2,) * first + (-5, -4))
      mx.npx.reshape(result, (-4,))
  squeeze:
    - {use: nd, call: "mx.nd.squeeze({{ x }}, axis=axis)"}
    - {use: np, call: "mx.np.squeeze({{ x }}, axis=axis)"}
  unsqueeze:
    use: np
    name: mx.np.expand_dims+expand_dims
    call: |
      result, rank = {{ x }}, len(dims({{ x }})) + len(axes)
      for axis in sorted(axis % rank for axis in axes):
          result = mx.np.expand_dims(result, axis)
      result
  broadcast_to:
    - use: nd
      call: mx.nd.broadcast_to({{ x }}, shape=shape)
      unsupported:
        - when: x.ndim != len(shape)
          reason: The legacy broadcast_to stretches axes of size 1, and refuses to add any.
        - when: x.size and 0 in shape
          reason: A 0 in the shape is documented to keep that axis as it is.
    - {use: np, call: "mx.np.broadcast_to({{ x }}, shape)"}

  increment:
    use: np
    name: mx.np.add+step
    call: |
      {{ x }} + {{ "step" if T.startswith("float") else "int(step)" }}
  is_empty:
    use: np
    name: mx.npx.shape_array+mx.np.all
    call: mx.np.logical_not(mx.np.all(mx.npx.shape_array({{ x }})))
  argmax_int32:
    use: np
    name: mx.np.argmax+astype
    call: |
      found = mx.np.argmax({{ x }}, axis).astype("int32")
      mx.np.expand_dims(found, axis) if keepdims else found

  top_k:
    - use: nd
      call: mx.nd.topk({{ x }}, ret_typ="both", dtype="int64", **topk_options(k, axis, largest))
    - use: np
      call: mx.npx.topk({{ x }}, ret_typ="both", dtype="int64", **topk_options(k, axis, largest))
  top_k_values, top_k_mask:
    - use: nd
      call: mx.nd.topk({{ x }}, ret_typ="{{ op[6:].rstrip("s") }}", **topk_options(k, axis, largest))
    - use: np
      call: mx.npx.topk({{ x }}, ret_typ="{{ op[6:].rstrip("s") }}", **topk_options(k, axis, largest))
  top_k_indices:
    - use: nd
      call: mx.nd.topk({{ x }}, **topk_options(k, axis, largest))
      differences: {dtype: float32, reason: The default dtype of topk's indices is float32.}
    - use: np
      call: mx.npx.topk({{ x }}, dtype="int32", **topk_options(k, axis, largest))
      differences: {dtype: int32, reason: The binding asks for int32 indices.}
  unique_with_counts:
    use: np
    name: mx.np.unique+argsort+take
    call: |
      values, first, inverse, counts = mx.np.unique({{ x }}, True, True, True)
      order = mx.np.argsort(first)
      places = mx.np.take(mx.np.argsort(order), inverse)
      mx.np.take(values, order), places.astype("{{ U }}"), mx.np.take(counts, order).astype("{{ U }}")
    modes: [imperative]

  cast_then_where:
    use: np
    name: astype+mx.np.where
    call: mx.np.where({{ condition }}.astype("bool"), {{ x }}, {{ y }})
  cast_then_all_then_cast:
    use: np
    name: astype+mx.np.all+astype
    call: mx.np.all({{ x }}.astype("bool"), axis=axis, keepdims=keepdims).astype("{{ U }}")
  less_then_cast:
    use: np
    name: mx.np.less+astype
    call: mx.np.less({{ x }}, {{ y }}).astype("{{ U }}")
