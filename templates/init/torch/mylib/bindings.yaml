# How to call your functions. `opgate list` names the operators, and `opgate list rms_norm` describes one.
format: 1
framework: torch # or triton. Either checks float16, bfloat16 and float32, forward and backward
prelude: import kernels
operators:
  rms_norm: kernels.RMSNorm.apply(x, weight, eps)
  swiglu: kernels.swiglu(gate, up)
