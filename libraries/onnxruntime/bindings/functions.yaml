# Elementwise functions of a float tensor.
format: 1

defaults: {use: floats}

operators:
  ? round, floor, ceil, sqrt, reciprocal, exp, log, erf, sin, cos, tan, sinh, cosh, tanh
  : op.{{ op.title() }}(x)
  arcsin, arccos, arctan, arcsinh, arccosh, arctanh: op.A{{ op[3:] }}(x)
  rsqrt: {name: op.Sqrt+Reciprocal, call: op.Reciprocal(op.Sqrt(x))}
  isnan: op.IsNaN(x)
  isinf: op.IsInf(x)
  isposinf: op.IsInf(x, detect_negative=0)
  isneginf: op.IsInf(x, detect_positive=0)
