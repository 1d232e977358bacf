# Operators that pick or place elements by a mask, by indices or by a subscript.
format: 1

defaults: {use: single}

presets:
  indexed: {dtypes: [float32], other_dtypes: [int32]}

operators:
  where: {other_dtypes: [bool], call: "jnp.where({{ condition }}, {{ x }}, {{ y }})"}
  take:
    use: indexed
    call: jnp.take({{ x }}, {{ indices }}, axis, mode=None if mode == "raise" else mode)
    unsupported:
      - when: form and form.startswith("short_x") and (axis is None or form == f"short_x_{axis % x.ndim}")
        reason: It documents that it cannot raise for an index outside the axis, and gives NaN.
  take_along_axis:
    use: indexed
    call: jnp.take_along_axis({{ x }}, {{ indices }}, axis)
    unsupported:
      - when: not broadcast and list(np.delete(indices.shape, axis)) != list(np.delete(x.shape, axis))
        reason: Off the axis, the indices must broadcast with the input.
  scatter_add, scatter_max:
    use: indexed, flushing
    name: Array.at
    call: "{{ x }}.at[places_along({{ indices }}, axis)].{{ op.removeprefix('scatter_') }}({{ values }})"
    rejects: []  # the subscript is the binding's own
  subscript: {name: Array.__getitem__, call: "{{ x }}[subscript(key)]"}
  subscript_assign: {name: Array.at, call: "{{ x }}.at[subscript(key)].set({{ values }})"}
