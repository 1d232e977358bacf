# Shifts, and division to a whole quotient.
format: 1

operators:
  left_shift, right_shift: torch.bitwise_{{ op }}({{ x }}, {{ y }})
  floor_divide, trunc_divide: torch.div({{ x }}, {{ y }}, rounding_mode="{{ op.removesuffix('_divide') }}")
  fmod: torch.fmod({{ x }}, {{ y }})
