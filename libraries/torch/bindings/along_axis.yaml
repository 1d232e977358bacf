# Gathering and scattering along an axis.
format: 1

macros: |
  {% macro reduction(op) -%}
  "{{ {"add": "sum", "max": "amax", "min": "amin"}.get(op[8:], op[8:]) }}"
  {%- endmacro %}

presets:
  not_negative:
    unsupported:
      - when: (indices < 0).any()
        reason: It refuses a negative index ("out of bounds").
  one_vector:
    attrs: {broadcast: [true]}
    limits_reason: It takes one vector of indices, for every line.
  atomic:
    precision:
      - when: device == "gpu" and dtype == "float16"
        accumulator: float16
        reason: &atomic CUDA adds each term atomically to the result, which has the input's dtype.
      - {when: device == "gpu" and dtype == "bfloat16", accumulator: bfloat16, reason: *atomic}
  narrow_products:
    precision:
      - when: dtype == "float16"
        working: float16
        reason: &in_the_result It multiplies each factor into the result, which has the input's dtype.
      - {when: dtype == "bfloat16", working: bfloat16, reason: *in_the_result}

operators:
  take_along_axis:
    - use: not_negative, into
      call: torch.gather({{ x }}, axis, for_every_line({{ indices }}, {{ x }}, axis, broadcast), out={{ out }})
    - call: torch.take_along_dim({{ x }}, {{ indices }}, axis)
      other_dtypes: [int64]
      dtypes_reason: It refuses other indices ("dtype of indices should be Long").
      unsupported:
        - when: not broadcast and list(np.delete(indices.shape, axis)) != list(np.delete(x.shape, axis))
          reason: Off the axis, the indices must broadcast with the input.
  put_along_axis:
    - use: not_negative
      call: torch.scatter({{ x }}, axis, for_every_line({{ indices }}, {{ x }}, axis, broadcast), {{ values }})
    - use: not_negative, one_vector
      call: torch.index_copy({{ x }}, axis, {{ indices }}.flatten(), {{ values }})
      other_dtypes: [int64]
      dtypes_reason: It refuses other indices ("Expected a long tensor for index").
  scatter_add:
    - use: not_negative, atomic
      call: torch.scatter_add({{ x }}, axis, for_every_line({{ indices }}, {{ x }}, axis, broadcast), {{ values }})
    - use: not_negative, narrow_sums, one_vector
      call: torch.index_add({{ x }}, axis, {{ indices }}.flatten(), {{ values }})
    - &reduce
      use: not_negative, atomic
      name: torch.scatter_reduce
      call: |
        places = for_every_line({{ indices }}, {{ x }}, axis, broadcast)
        torch.scatter_reduce({{ x }}, axis, places, {{ values }}, {{ reduction(op) }}, include_self=include_self)
  scatter_mean:
    - {<<: *reduce, use: "not_negative, composite, atomic"}
    - &index_reduce
      use: not_negative, composite, one_vector
      call: >-
        torch.index_reduce({{ x }}, axis, {{ indices }}.flatten(), {{ values }}, {{ reduction(op) }},
        include_self=include_self)
  scatter_max, scatter_min:
    - {<<: *reduce, use: not_negative}
    - {<<: *index_reduce, use: "not_negative, one_vector"}
  scatter_prod:
    - {<<: *reduce, use: not_negative}
    - {<<: *index_reduce, use: "not_negative, narrow_products, one_vector"}
