# The kernels of language models.
format: 1

operators:
  rms_norm:
    use: floats
    call: F.rms_norm({{ x }}, {{ weight }}.shape, {{ weight }}, eps)
