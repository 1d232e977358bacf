format: 1
macros: |
  {% macro by_lengths() -%}
  *([] if lengths is None else [lengths]), use_sequence_length=lengths is not None, axis=axis
  {%- endmacro %}
operators:
  sequence_last:
    - {use: nd, call: "mx.nd.SequenceLast({{ x }}, {{ by_lengths() }})"}
  sequence_mask:
    - {use: nd, call: "mx.nd.SequenceMask({{ x }}, {{ by_lengths() }}, value=value)"}
    - use: np
      call: mx.npx.sequence_mask({{ x }}, {{ by_lengths() }}, value=value)
      dtypes: [int8, uint8, int32, int64, float16, float32, float64]
      dtypes_reason: MXNet has no int16, and this operator refuses bool ("Unknown type enum").
  sequence_reverse:
    - use: nd
      call: mx.nd.SequenceReverse({{ x }}, {{ by_lengths() }})
      unsupported:
        - {when: axis != 0, reason: The docstring allows only axis 0.}
