format: 1
language: c++
headers: [opnative/opnative.h]
link: [opnative]
prelude_files: [binding_support.h]
version: opn_version()
options: [schedule, block, threads]
setup: |
  context.device = opgate::on_gpu ? OPN_GPU : OPN_CPU;
  opgate::facts["backends"] = opn_backend_info();
  for (const auto& [name, value] : opgate::options) {
    check(opn_set_option(name.c_str(), value.c_str()));
  }

# Every function takes the context, the inputs, its attributes, and then the outputs.
macros: |
  {% macro opn(op, inputs, outputs, attributes="") -%}
  check(opn_{{ op }}(prepared()
  {%- for x in inputs %}, Argument({{ x.tensor }}){% endfor %}
  {%- if attributes %}, {{ attributes }}{% endif %}
  {%- for x in outputs %}, Argument({{ x.tensor }}){% endfor %}))
  {%- endmacro %}

  {% macro backward(op, inputs, gradients, attributes="") -%}
  check(opn_{{ op }}_backward(prepared()
  {%- for x in inputs %}, Argument({{ x.tensor }}){% endfor %}
  {%- if attributes %}, {{ attributes }}{% endif %}
  {%- for x in gradients %}, {Argument({{ x.tensor }}), {{ x.add }}}{% endfor %}))
  {%- endmacro %}

  {# For a function that sizes all its outputs itself. #}
  {% macro sized(op, inputs, outputs, attributes="") -%}
  Result results[{{ outputs | length }}];
  check(opn_{{ op }}(prepared()
  {%- for x in inputs %}, Argument({{ x.tensor }}){% endfor %}
  {%- if attributes %}, {{ attributes }}{% endif %}
  {%- for x in outputs %}, &results[{{ loop.index0 }}]{% endfor %}));
  {%- for x in outputs %}
  results[{{ loop.index0 }}].assign_to({{ x.tensor }});
  {%- endfor %}
  {%- endmacro %}

defaults:
  name: opn_{{ op }}
  forms: [twice, again, extremes, one_thread, many_threads]
  rejects: [shapes, axes, indices]
  dtypes: [bool, int8, uint8, int16, int32, int64, float16, float32, float64]

operators:
  abs, negative, cast: &plain
    call: "{{ opn(op, inputs, outputs, attributes | join(', ')) }}"
  round, sqrt, rsqrt, reciprocal, exp, log:
    <<: *plain
    dtypes: [float16, float32, float64]
    dtypes_reason: The library has these functions for floats only.
  add, subtract, multiply, divide, maximum, minimum, power: *plain
  equal, less, less_equal, greater_equal: *plain
  expand_dims, argmax, argmin, batch_matmul: *plain

  add_n: |
    std::vector<opn_tensor> terms;
    for (const auto& x : xs) terms.push_back(Argument(x));
    check(opn_add_n(prepared(), terms.data(), static_cast<int32_t>(terms.size()), Argument(out)));

  reshape: "{{ opn(op, inputs, outputs, 'items(shape), count(shape)') }}"
  transpose: "{{ opn(op, inputs, outputs, 'items(axes), count(axes)') }}"
  tile: "{{ opn(op, inputs, outputs, 'items(reps), count(reps)') }}"

  sum, mean, mean_square, max, min, logsumexp, logsumexp_grad:
    call: "{{ opn(op, inputs, outputs, 'items(axis), count(axis), keepdims') }}"
  kl_div: "{{ opn(op, inputs, outputs, 'reduction_of(reduction)') }}"

  fused_pad: "{{ opn(op, inputs, outputs, 'before.data(), after.data(), value') }}"
  fused_bn_update, fused_l2loss_grad, fused_is_finite, fused_relu_grad: *plain
  fused_mul_div_rsqrt_mul_isfinite_red: *plain
  fused_bn_reduce, fused_bn_*follow_relu*, fused_*bn*_reduce_grad, fused_*bn*_update_grad:
    call: "{{ opn(op, inputs, outputs, 'layout_of(layout)') }}"
