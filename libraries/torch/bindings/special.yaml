# The functions of torch.special. Those that torch has too, such as erf, are in unary.yaml.
format: 1

presets:
  # Their results have no grad_fn.
  forward_only: {gradients: false}

operators:
  exp2, erfc, ndtr, entr, digamma, sinc, i0, i0e:
    {use: over, call: "torch.special.{{ op }}({{ x }}, out={{ out }})"}
  i1, i1e:
    call: torch.special.{{ op }}({{ x }})
    unsupported:
      - when: grad and device == "cpu" and dtype in ("float16", "bfloat16")
        reason: The CPU's backward pass refuses 16-bit floats ("not implemented for 'Half'").
  erfcx, log_ndtr, ndtri:
    {use: "wide_on_the_cpu, over", call: "torch.special.{{ op }}({{ x }}, out={{ out }})"}
  logit: {use: over, call: "torch.special.logit({{ x }}, eps, out={{ out }})"}
  xlogy, xlog1py: {use: over, call: "torch.special.{{ op }}({{ x }}, {{ y }}, out={{ out }})"}
  polygamma: {use: over, call: "torch.special.polygamma(n, {{ x }}, out={{ out }})"}
  multigammaln: {use: "composite, over", call: "torch.special.multigammaln({{ x }}, p, out={{ out }})"}
  gammainc, gammaincc: torch.special.{{ op }}({{ a }}, {{ x }})
  zeta: {use: wide_on_the_cpu, call: "torch.special.zeta({{ x }}, {{ q }})"}
  bessel_*, spherical_bessel_j0, airy_ai, modified_bessel_*, scaled_modified_bessel_*:
    use: wide_on_the_cpu, forward_only
    call: torch.special.{{ op }}({{ x }})
  "*_polynomial_*":
    use: wide_on_the_cpu, forward_only
    call: torch.special.{{ op }}({{ x }}, n)
