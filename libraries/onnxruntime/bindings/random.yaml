# Samplers.
format: 1

defaults: {adapter: Sampler, use: floats}

macros: |
  {% macro drawing(T) -%}
  fed(np.zeros(size), "{{ T }}"), seed=float(seed)
  {%- endmacro %}

presets:
  by_numbers: {other_dtypes: [pyfloat], dtypes_reason: Its parameters are attributes.}

operators:
  random_standard_uniform: op21.RandomUniformLike({{ drawing(T) }})
  random_standard_normal: op21.RandomNormalLike({{ drawing(T) }})
  random_uniform: {use: by_numbers, call: "op21.RandomUniformLike({{ drawing(T) }}, low=low, high=high)"}
  random_normal: {use: by_numbers, call: "op21.RandomNormalLike({{ drawing(T) }}, mean=loc, scale=scale)"}
  random_categorical:
    name: op21.Multinomial
    dtypes: [int32, int64]
    dtypes_reason: Its samples are int32 or int64.
    unsupported: {when: 0 in size or not p.size, reason: It refuses to draw nothing ("num_samples is < 1").}
    call: |
      logits = op21.Log(op21.Reshape(p, [-1, p.shape[-1]]))
      rows = op21.Multinomial(logits, sample_size=int(np.prod(size)), dtype=onnx_type("{{ T }}"), seed=float(seed))
      op21.Reshape(op21.Transpose(rows), size + p.shape[:-1], allowzero=1)
  dropout:
    unsupported:
      - {when: axes != (), reason: It draws a mask for each element.}
      - {when: p == 1, reason: 'It refuses that ("ratio must be in the range [0, 1)").'}
    call: op.Dropout(x, scalar(p, "float32"), scalar(True, "bool"), seed=seed)
