# Operators that make a tensor from sizes and numbers.
format: 1

macros: |
  {% macro made_as(dtype) %}dtype=torch.{{ dtype }}, device=DEVICE{% endmacro %}

presets:
  to_the_end:
    unsupported: {when: not endpoint, reason: It always includes the end.}

operators:
  zeros, ones: {use: stored, call: "torch.{{ op }}(shape, {{ made_as(T) }})"}
  full: torch.full(shape, value, {{ made_as(T) }})
  zeros_like, ones_like: torch.{{ op }}({{ x }})
  full_like: torch.full_like({{ x }}, value)
  identity_matrix: torch.eye(n, {{ made_as(T) }})
  arange:
    call: torch.arange(start, stop, step, {{ made_as(T) }})
    unsupported:
      - when: (stop - start) * step < 0
        reason: It refuses them ("upper bound and lower bound inconsistent with step sign").
    precision:
      - when: dtype == "float16"
        working: float16
        reason: &rounded Its documentation warns of further rounding in dtypes of reduced precision.
      - {when: dtype == "bfloat16", working: bfloat16, reason: *rounded}
  linspace:
    use: to_the_end
    call: torch.linspace(start, stop, num, {{ made_as(T) }})
    precision:
      - when: dtype == "float16"
        working: float16
        reason: &computed Its `dtype` is documented as the one that it computes in.
      - {when: dtype == "bfloat16", working: bfloat16, reason: *computed}
  logspace:
    use: to_the_end
    call: torch.logspace(start, stop, num, base, {{ made_as(T) }})
    precision:
      - {when: dtype == "float16", working: float16, reason: *computed}
      - {when: dtype == "bfloat16", working: bfloat16, reason: *computed}
  hanning: torch.hann_window(length, periodic=False, {{ made_as(T) }})
  hamming, blackman: torch.{{ op }}_window(length, periodic=False, {{ made_as(T) }})
