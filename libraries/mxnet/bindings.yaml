format: 1
language: python
requires_python: ">=3.8,<3.12"
packages: [mxnet==1.9.1]
constraints: [numpy==1.23.5]
prelude_files: [support.py]
version: mx.__version__
defaults: {adapter: Nd, dtypes: [float16, float32, float64]}
operators:
  exp, log: "mx.nd.{{ op }}({{ x }})"
