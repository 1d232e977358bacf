# The gradient of a parameter is summed over its samples by the reduction kernel (pdf_op.h).
format: 1
operators:
  uniform_pdf:
    - {use: [nd, compensated_float16_sums, float16_steps], call: "mx.nd.random_pdf_uniform({{ x }}, {{ low }}, {{ high }}, is_log=log)"}
  normal_pdf:
    - {use: [nd, compensated_float16_sums, float16_steps], call: "mx.nd.random_pdf_normal({{ x }}, {{ loc }}, {{ scale }}, is_log=log)"}
  exponential_pdf:
    - {use: [nd, compensated_float16_sums, float16_steps], call: "mx.nd.random_pdf_exponential({{ x }}, {{ rate }}, is_log=log)"}
  gamma_pdf:
    - {use: [nd, compensated_float16_sums, float16_steps], call: "mx.nd.random_pdf_gamma({{ x }}, {{ shape }}, {{ rate }}, is_log=log)"}
  poisson_pmf:
    - {use: [nd, compensated_float16_sums, float16_steps], call: "mx.nd.random_pdf_poisson({{ x }}, {{ rate }}, is_log=log)"}
  negative_binomial_pmf:
    - {use: [nd, compensated_float16_sums, float16_steps], call: "mx.nd.random_pdf_negative_binomial({{ x }}, {{ n }}, {{ p }}, is_log=log)"}
  gamma_poisson_pmf:
    - use: [nd, compensated_float16_sums, float16_steps]
      call: mx.nd.random_pdf_generalized_negative_binomial({{ x }}, {{ mean }}, {{ dispersion }}, is_log=log)
  dirichlet_pdf:
    - {use: [nd, compensated_float16_sums, float16_steps], call: "mx.nd.random_pdf_dirichlet({{ x }}, {{ alpha }}, is_log=log)"}
