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
  random_standard_uniform: op.RandomUniformLike({{ drawing(T) }})
  random_standard_normal: op.RandomNormalLike({{ drawing(T) }})
  random_uniform: {use: by_numbers, call: "op.RandomUniformLike({{ drawing(T) }}, low=low, high=high)"}
  random_normal: {use: by_numbers, call: "op.RandomNormalLike({{ drawing(T) }}, mean=loc, scale=scale)"}
  dropout:
    unsupported: {when: axes != (), reason: It draws a mask for each element.}
    call: op.Dropout(x, scalar(p, "float32"), scalar(True, "bool"), seed=seed)
