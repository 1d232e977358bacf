format: 1

defaults:
  dtypes: [float16, bfloat16, float32]
  dtypes_reason: The language-model kernels take float16, bfloat16 and float32.

presets:
  trained: {grad_req: [write, add, null]}

macros: |
  {% macro attention_options() -%}
  const opn_attention_options options{causal, align == "bottom_right", window.value_or(0),
                                      scale ? &*scale : nullptr, softcap.value_or(0)};
  {%- endmacro %}
  {% macro rope_options() -%}
  const opn_rope_options options{base, interleaved, rotary.value_or(0)};
  {%- endmacro %}
  {% macro loss_options() -%}
  const opn_cross_entropy_options options{ignore_index, smoothing, reduction_of(reduction)};
  {%- endmacro %}

operators:
  attention:
    use: trained
    other_dtypes: [bool, float16, bfloat16, float32]
    saved: {logsumexp: "q.shape[:-1]"}
    call: |
      {{ attention_options() }}
      {{ opn(op, inputs, [out, logsumexp], '&options') }}
    backward: |
      {{ attention_options() }}
      {{ backward(op, [grad_out, q, k, v, mask, out, logsumexp], [grad_q, grad_k, grad_v],
                  '&options') }}
  attention_logsumexp:
    name: opn_attention
    other_dtypes: [bool, float16, bfloat16, float32]
    call: |
      {{ attention_options() }}
      {{ opn('attention', inputs, outputs, '&options') }}

  rms_norm:
    use: trained
    saved: {rstd: "x.shape[:-1]"}
    call: "{{ opn(op, inputs, [out, rstd], 'eps, offset') }}"
    backward: "{{ backward(op, [grad_out, x, weight, rstd], [grad_x, grad_weight], 'offset') }}"

  rope:
    use: trained
    other_dtypes: [int32, int64]
    call: |
      {{ rope_options() }}
      {{ opn(op, inputs, outputs, '&options') }}
    backward: |
      {{ rope_options() }}
      {{ backward(op, [grad_out, positions, cos, sin], [grad_x], '&options') }}

  swiglu:
    use: trained
    call: "{{ opn(op, inputs, outputs) }}"
    backward: "{{ backward(op, [grad_out, gate, up], [grad_gate, grad_up]) }}"

  cross_entropy:
    use: trained
    other_dtypes: [int32, int64]
    saved: {logsumexp: label.shape}
    call: |
      {{ loss_options() }}
      {{ opn(op, inputs, [out, logsumexp], '&options') }}
    backward: |
      {{ loss_options() }}
      {{ backward(op, [grad_out, x, label, weight, logsumexp], [grad_x], '&options') }}
