# Elementwise functions of one tensor.
format: 1

operators:
  abs: op.Abs(x)
  negative: op.Neg(x)
  sign: op.Sign(x)
  invert: op.BitwiseNot(x)
  logical_not: {dtypes: [bool], dtypes_reason: ONNX defines it for bool., call: op.Not(x)}
  square: op.Mul(x, x)
  clip:
    call: op.Clip(x, scalar(low, x.dtype), scalar(high, x.dtype))
    differences:
      when: dtype in ("float32", "float64")
      want: np.clip(want, np.finfo(dtype).min, np.finfo(dtype).max)
      reason: A limit that is left out is "numeric_limits::lowest()" or "max()", which is finite.
  cast:
    dtypes: &castable [bool, int8, uint8, int16, uint16, int32, uint32, int64, uint64,
                       float8_e4m3fn, float8_e5m2, float16, bfloat16, float32, float64]
    other_dtypes: *castable
    call: op.Cast(x, to=onnx_type("{{ U }}"))
