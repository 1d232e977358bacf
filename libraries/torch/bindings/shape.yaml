# Operators that rearrange, repeat, join and split.
format: 1

operators:
  reshape: {use: stored, call: "torch.reshape({{ x }}, shape)"}
  ravel, atleast_1d, atleast_2d, atleast_3d, flipud, fliplr: torch.{{ op }}({{ x }})
  copy: {use: stored, call: "torch.clone({{ x }})"}
  expand_dims: torch.unsqueeze({{ x }}, axis)
  squeeze: torch.squeeze({{ x }}) if axis is None else torch.squeeze({{ x }}, axis)
  flatten_range: torch.flatten({{ x }}, start, stop)
  # These give views, and copying one out is the work.
  transpose:
    use: stored
    call: torch.permute({{ x }}, axes or dims({{ x }}, None)[::-1]).contiguous()
  swapaxes: torch.swapaxes({{ x }}, axis1, axis2).contiguous()
  moveaxis: torch.movedim({{ x }}, source, destination).contiguous()
  broadcast_to: torch.broadcast_to({{ x }}, shape).contiguous()
  diagonal: torch.diagonal({{ x }}, k, axis1, axis2).contiguous()
  broadcast_arrays: torch.broadcast_tensors({{ a }}, {{ b }})
  meshgrid: torch.meshgrid({{ a }}, {{ b }}, {{ c }}, indexing=indexing)

  flip: torch.flip({{ x }}, dims({{ x }}, axis))
  roll:
    name: torch.roll
    call: |
      shifts = (shift,) * len(axis) if isinstance(shift, int) and isinstance(axis, tuple) else shift
      torch.roll({{ x }}, shifts, () if axis is None else axis)
  rot90: torch.rot90({{ x }}, k, axes)
  tile: {use: stored, call: "torch.tile({{ x }}, reps)"}
  repeat: torch.repeat_interleave({{ x }}, repeats, axis)
  pad_spatial:
    call: >-
      F.pad({{ x }}, last_axis_first(width), {"edge": "replicate"}.get(fill, fill), value)
    unsupported:
      - when: dtype == "bool" and fill != "constant"
        reason: It refuses bool in these modes ("not implemented for 'Bool'").
  diag, diagflat: torch.{{ op }}({{ x }}, k)
  tril, triu:
    use: over
    call: torch.{{ op }}({{ x }}, k, out={{ out }})
    unsupported: {when: x.ndim < 2, reason: It refuses a vector ("must have at least 2 dimensions").}
  extract_diagonal: torch.linalg.diagonal({{ a }}, offset=offset)
  make_diagonal: torch.diag_embed({{ x }}, offset)

  concatenate:
    use: stored, into
    call: torch.cat([x.flatten() for x in xs] if axis is None else xs, axis or 0, out={{ out }})
  concatenate_mixed: torch.cat([{{ a }}, {{ b }}])
  stack: {use: "stored, into", call: "torch.stack(xs, axis, out={{ out }})"}
  vstack, hstack, dstack, column_stack: torch.{{ op }}(xs)
  # These two are documented to give other parts, or more, for an axis of another length.
  split: {use: stored, rejects: axes, call: "torch.chunk({{ x }}, 3, axis)"}
  unstack: {rejects: axes, call: "torch.unbind({{ x }}, axis)"}
  array_split: torch.tensor_split({{ x }}, 3, axis)
  split_at: torch.tensor_split({{ x }}, at, axis)
  vsplit, hsplit, dsplit: torch.{{ op }}({{ x }}, at)
