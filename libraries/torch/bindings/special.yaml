# The functions of torch.special. Those that torch has too, such as erf, are in unary.yaml.
format: 1

presets:
  # Their results have no grad_fn.
  forward_only: {gradients: false}

operators:
  exp2, erfc, ndtr, entr, digamma, sinc, i0, i0e: torch.special.{{ op }}({{ x }})
  i1, i1e:
    call: torch.special.{{ op }}({{ x }})
    unsupported:
      - when: grad and device == "cpu" and dtype in ("float16", "bfloat16")
        reason: The CPU's backward pass refuses 16-bit floats ("not implemented for 'Half'").
  erfcx, log_ndtr, ndtri: {use: wide_on_the_cpu, call: "torch.special.{{ op }}({{ x }})"}
  logit: torch.special.logit({{ x }}, eps)
  xlogy, xlog1py: torch.special.{{ op }}({{ x }}, {{ y }})
  polygamma: torch.special.polygamma(n, {{ x }})
  multigammaln: {use: composite, call: "torch.special.multigammaln({{ x }}, p)"}
  gammainc, gammaincc: torch.special.{{ op }}({{ a }}, {{ x }})
  zeta: {use: wide_on_the_cpu, call: "torch.special.zeta({{ x }}, {{ q }})"}
  bessel_*, spherical_bessel_j0, airy_ai, modified_bessel_*, scaled_modified_bessel_*:
    use: wide_on_the_cpu, forward_only
    call: torch.special.{{ op }}({{ x }})
  "*_polynomial_*":
    use: wide_on_the_cpu, forward_only
    call: torch.special.{{ op }}({{ x }}, n)
