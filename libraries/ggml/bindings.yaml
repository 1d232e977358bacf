format: 1  # ggml's CPU backend. docs/shipped.md says how to run it.
headers: [ggml.h, ggml-cpu.h, algorithm, cmath]
link: [ggml-cpu, ggml-base]
prelude_files: [graph.h]
version: ggml_version()
env: {GGML_NO_BACKTRACE: "1"}  # or each failed assertion starts a debugger
macros: |
  {% set short = {"negative": "neg", "sign": "sgn", "square": "sqr", "subtract": "sub", "multiply": "mul", "divide": "div"} %}
  {% macro flat(x) %}ggml_cont_1d(g, in({{ x }}), {{ x }}.size()){% endmacro %}
  {% macro typed(x) %}in({{ x.tensor }}{{ ", GGML_TYPE_" ~ x.storage | upper if x.storage }}){% endmacro %}
defaults: {dtypes: [float32], ranks: 0-4, alignment: 32, modes: [three_threads, one_thread], views: [offset, padded, permuted]}
presets:
  halves: {dtypes: [float32, float16, bfloat16]}
  integers: {dtypes: [float32, float16], other_dtypes: [int32]}
  rows: {attrs: {axis: -1}}
  places: {attrs: {axis: -1}, differences: {dtype: int32, reason: Its indices have 32 bits.}}
  gated: {unsupported: {when: "gate.ndim > 2 and view in ('padded', 'permuted')", reason: It asserts that rows are evenly spaced.}}
  table: {attrs: {approximate: tanh}, precision: {inputs: float16, working: float16, relative_tails: false, reason: It is a float16 table (GGML_GELU_FP16).}}
  product: {unsupported: {when: "not inputs[0].shape[-1]", reason: It asserts that rows are not empty.}}
  packed: {views: [], precision: {rounds: {x: q8_0}, reason: &converted It converts this operand to the other's vec_dot_type.}}
operators:
  abs, negative, sign, square, sqrt, exp, expm1, log, sin, cos, tanh, sigmoid, relu, softplus, floor, ceil, trunc:
    {use: halves, call: "OUT = ggml_{{ short.get(op, op) }}(g, in(x))"}
  add, subtract, multiply, divide:
    call: OUT = ggml_{{ short.get(op, op) }}(g, in(x), in(y))
    unsupported: {when: "np.broadcast_shapes(x.shape, y.shape) != x.shape", reason: It repeats only the second operand.}
  copy:
    - {use: halves, views: [offset, padded, strided, transposed, permuted], call: "OUT = ggml_cont(g, in(x))"}
    - {name: ggml_cast+q8_0, modes: [three_threads], views: [], storage: {out: q8_0}, call: "OUT = ggml_cast(g, in(x), GGML_TYPE_Q8_0)"}
  sum, mean, cumsum: {use: rows, call: "OUT = ggml_{{ 'sum_rows' if op == 'sum' else op }}(g, in(x))"}
  argsort: {use: places, call: "OUT = ggml_argsort(g, in(x), GGML_SORT_ORDER_ASC)"}
  argsort_descending: {use: places, call: "OUT = ggml_argsort(g, in(x), GGML_SORT_ORDER_DESC)"}
  embedding: {other_dtypes: [int32], call: "OUT = ggml_get_rows(g, in(table), {{ flat('rows') }})",
    unsupported: {when: (rows >= len(table)).any(), reason: It asserts that each row is in the table.}}
  silu: {dtypes: [float32, float16], call: "OUT = ggml_silu(g, in(x))"}
  gelu:
    - {attrs: {approximate: "'none'"}, call: "OUT = ggml_gelu_erf(g, in(x))"}
    - {use: table, call: "OUT = ggml_gelu(g, in(x))"}
  swiglu: {use: gated, call: "OUT = ggml_swiglu_split(g, in(gate), in(up))"}
  geglu:
    - {use: gated, attrs: {approximate: "'none'"}, call: "OUT = ggml_geglu_erf_split(g, in(gate), in(up))"}
    - {use: "gated, table", call: "OUT = ggml_geglu_split(g, in(gate), in(up))"}
  rms_norm: {name: ggml_rms_norm, call: "OUT = ggml_mul(g, ggml_rms_norm(g, in(x), eps), in(weight))"}
  layer_norm: {use: rows, name: ggml_norm, call: "OUT = ggml_add(g, ggml_mul(g, ggml_norm(g, in(x), eps), in(gamma)), in(beta))"}
  masked_softmax: {other_dtypes: [bool, float32, float16], views: [offset], call: "OUT = ggml_soft_max_ext(g, in(x), in(mask), scale, 0)",
    differences: {want: "where(want.any(-1, keepdims=True), want, nan)", reason: "It divides by the row's sum, even if that is 0."},
    unsupported: &mask {when: "mask is not None and (U == 'bool' or mask.shape[-2:-1] != inputs[0].shape[-2:-1])",
      reason: Its mask has a row of floats for each query.}}
  rope:
    use: integers
    name: ggml_rope_ext
    call: |
      auto* t = ggml_permute(g, in(x), 0, 2, 1, 3);  // it takes the tokens of all sequences along one axis, outside the heads
      t = ggml_rope_ext(g, x.dim(0) == 1 ? t : ggml_cont_3d(g, t, x.dim(3), x.dim(1), positions.size()), {{ flat("positions") }},
          nullptr, rotary.value_or(x.dim(3)), interleaved ? GGML_ROPE_TYPE_NORMAL : GGML_ROPE_TYPE_NEOX, 0, base, 1, 0, 1, 0, 0);
      OUT = ggml_cont(g, ggml_permute(g, ggml_reshape_4d(g, t, x.dim(3), x.dim(1), x.dim(2), x.dim(0)), 0, 2, 1, 3))
  attention:
    - &attention {other_dtypes: [bool, float32], input_dtypes: {mask: float16}, unsupported: *mask,
      call: "auto* t = ggml_flash_attn_ext(g, in(q), in(k), in(v), mask.present ? ggml_cont(g, in(mask)) : nullptr,
      scale.value_or(1 / std::sqrt(q.dim(3))), 0, softcap.value_or(0)); OUT = ggml_cont(g, ggml_permute(g, t, 0, 2, 1, 3))"}
    - {<<: *attention, name: ggml_flash_attn_ext+f16, input_dtypes: {k: float16, v: float16, mask: float16},
      precision: [{rounds: {q: float16}, reason: *converted}, {accumulator: float16, reason: It sums float16 values in float16 (VKQ16).}]}
  linear:
    - &linear {use: product, attrs: {flatten: false},
      call: "auto* t = ggml_mul_mat(g, {{ typed(w) }}, in(x)); OUT = bias.present ? ggml_add(g, t, in(bias)) : t"}
    - {<<: *linear, name: ggml_mul_mat+f16, input_dtypes: {w: float16}, precision: {rounds: {x: float16}, reason: *converted}}
    - {<<: *linear, name: ggml_mul_mat+q8_0, use: packed, storage: {w: q8_0}}
    - {<<: *linear, name: ggml_mul_mat+q4_0, use: packed, storage: {w: q4_0}}
    - {<<: *linear, name: ggml_mul_mat+mxfp4, use: packed, storage: {w: mxfp4}}
  expert_matmul:
    - {other_dtypes: [float32, float16], call: &experts "OUT = ggml_mul_mat_id(g, {{ typed(w) }}, in(x), in(ids))",
      precision: {when: U == "float16", rounds: {x: float16}, reason: *converted}}
    - {name: ggml_mul_mat_id+mxfp4, use: packed, storage: {w: mxfp4}, other_dtypes: [float32], call: *experts}
  causal_conv1d: |
    auto* t = ggml_ssm_conv(g, ggml_pad_ext(g, in(x), weight.dim(1) - 1, 0, 0, 0, 0, 0, 0, 0), in(weight));
    t = bias.present ? ggml_add(g, t, in(bias)) : t;
    OUT = ggml_cont(g, ggml_transpose(g, activation == "silu" ? ggml_silu(g, t) : t))
  cross_entropy:
    {name: ggml_cross_entropy_loss, other_dtypes: [int32], attrs: {reduction: sum}, empty: false, views: [offset], call: "
    ggml_tensor* t = in(x); t->data = opgate::scratch<float>(x.size()); ggml_set_zero(t);  /* the labels, one-hot */
    for (int i = 0; i < x.dim(0); ++i) if ({{ label }}[i] != ignore_index) ggml_set_f32_nd(t, {{ label }}[i], i, 0, 0, 1);
    OUT = ggml_scale(g, ggml_cross_entropy_loss(g, in(x), t), x.dim(0))"}
