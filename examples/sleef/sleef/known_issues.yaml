# Where SLEEF 3.5.1 is outside the limit that both the name and the manual give.
format: 1
issues:
  - id: log1p-overflows
    minor: true
    calls: Sleef_log1p_u10
    versions: &debian_12 "==3.5.1"
    kind: nonfinite
    where: isinf(got) & (x > (1e38 if dtype == "float32" else 1e307))
    reason: An argument near the largest number gives infinity. Use log there.
    witness: {dtype: float32, inputs: {x: [3e38]}}

  - id: pow-overflows-at-the-largest-number
    minor: true
    calls: Sleef_pow_u10
    versions: *debian_12
    kind: nonfinite
    when: dtype == "float64"
    where: isinf(got) & (abs(want) > 1.797693134862e308)
    reason: A result within some hundreds of ULPs of the largest number becomes infinite.
    witness: {dtype: float64, inputs: {x: [1.7976931348623157e+308], y: [0.9999999999999999]}}

  - id: erf-of-subnormal-numbers
    minor: true
    calls: Sleef_erf_u10
    versions: *debian_12
    kind: value
    when: dtype == "float32"
    where: (abs(x) < 1e-37) & (abs(got - want) <= abs(np.spacing(got)) * 3)
    reason: Near and below the smallest normal number, the result is more than 1 ULP off.
    witness: {dtype: float32, inputs: {x: [2.1904e-41]}}

  - id: hypot-of-subnormal-numbers
    minor: true
    calls: Sleef_hypot_u05
    versions: *debian_12
    kind: value
    when: dtype == "float32"
    where: (want < 1e-36) & (abs(got - want) <= np.spacing(got) * 1.5)
    reason: Near and below the smallest normal number, the result is not the nearest one.
    witness: {dtype: float32, inputs: {x: [-1.4004361e-38], y: [1.1754944e-38]}}

  - id: atan2-to-subnormal-numbers
    minor: true
    calls: Sleef_atan2_u10
    versions: *debian_12
    kind: value
    when: dtype == "float32"
    where: (abs(want) < 1e-37) & (abs(got - want) <= abs(np.spacing(got)) * 2)
    reason: A result near or below the smallest normal number is more than 1 ULP off.
    witness: {dtype: float32, inputs: {x: [4.8705e-41], y: [0.0055079237]}}
