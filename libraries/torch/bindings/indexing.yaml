# Operators that pick or place elements by a mask, by indices or by a subscript.
format: 1

presets:
  by_bool:
    other_dtypes: [bool]
    dtypes_reason: It refuses other conditions, apart from uint8, which is deprecated.
  by_integers:
    other_dtypes: [int32, int64]
    dtypes_reason: It refuses indices that are not int32 or int64.
  forwards:
    unsupported:
      - when: any(isinstance(one, tuple) and (one[2] or 1) < 0 for one in key)
        reason: It refuses a negative step ("step must be greater than zero").

operators:
  where: {use: "by_bool, over", call: "torch.where({{ condition }}, {{ x }}, {{ y }}, out={{ out }})"}
  nonzero: torch.nonzero(torch.atleast_1d({{ x }}))
  take:
    use: by_integers
    name: torch.index_select
    call: |
      lines, dim = along({{ x }}, axis)
      before, after = lines.shape[: dim % lines.ndim], lines.shape[dim % lines.ndim + 1 :]
      torch.index_select(lines, dim, {{ indices }}.flatten()).reshape(before + {{ indices.shape }} + after)
    unsupported: &within
      - when: ((indices < 0) | (indices >= (x.size if axis is None else x.shape[axis]))).any()
        reason: It has no mode for an index outside the axis, and refuses one.
  pick:
    use: by_integers, fewer_indices
    call: |
      picked = torch.gather({{ x }}, axis, {{ indices }}.unsqueeze(axis))
      picked if keepdims else picked.squeeze(axis)
    unsupported: *within
  put_per_row:
    use: by_integers, fewer_indices
    call: torch.scatter({{ x }}, 1, {{ indices }}[:, None], {{ values }}[:, None])
  scatter_nd:
    use: by_integers
    call: torch.index_put({{ x }}.new_zeros(shape), {{ indices }}.unbind(), {{ x }})
  gather_nd:
    use: by_integers
    name: Tensor.__getitem__
    call: "{{ x }}[{{ indices }}.unbind(index_axis)]"
  unravel_index:
    call: torch.stack(torch.unravel_index({{ indices }}, shape))
    name: torch.unravel_index
    dtypes: [int8, int32, int64]
    dtypes_reason: It refuses indices that are not integers.
    differences: {dtype: int64, reason: The indices are promoted by the int64 tensor that it divides by.}
    unsupported: {when: -1 in shape, reason: It refuses a negative extent.}

  subscript: {use: forwards, name: Tensor.__getitem__, call: "{{ x }}[subscript(key)].contiguous()"}
  subscript_arrays:
    use: forwards
    name: Tensor.__getitem__
    call: "{{ x }}[subscript(key, {{ first }}, {{ second }})]"
  subscript_mask: {name: Tensor.__getitem__, call: "{{ x }}[subscript(key, {{ mask }})]"}
  subscript_assign:
    use: forwards
    name: Tensor.__setitem__
    call: |
      result = {{ x }}.clone()
      result[subscript(key)] = {{ values }}
      result
