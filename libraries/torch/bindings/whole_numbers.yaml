# Shifts, and division to a whole quotient.
format: 1

defaults: {use: over}

operators:
  left_shift, right_shift: torch.bitwise_{{ op }}({{ x }}, {{ y }}, out={{ out }})
  floor_divide, trunc_divide: >-
    torch.div({{ x }}, {{ y }}, rounding_mode="{{ op.removesuffix('_divide') }}", out={{ out }})
  fmod: torch.fmod({{ x }}, {{ y }}, out={{ out }})
