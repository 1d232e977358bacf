# Matrix products and their kin.
format: 1

operators:
  matmul_product: {use: "cublas, into", call: "torch.matmul({{ a }}, {{ b }}, out={{ out }})"}
  batch_matmul:
    use: cublas
    name: torch.baddbmm
    call: |
      a, b = transposed({{ a }}, transpose_a), transposed({{ b }}, transpose_b)
      stacked_product(a, b, {{ bias }})
  integer_matmul:
    call: torch._int_mm({{ a }}, {{ b }})
    other_dtypes: [int8]
    dtypes_reason: It refuses a right factor that is not int8 ("Expected mat2 dtype to be of type int8").
    unsupported:
      - {when: a.ndim != 2 or b.ndim != 2, reason: It refuses all but two matrices.}
      - when: device != "cpu" and (dtype != "int8" or len(a) <= 16 or not b.size or any(n % 8 for n in b.shape))
        reason: On a GPU it takes int8 only, over 16 rows, and other sizes that are multiples of 8.
  gemm:
    use: cublas
    name: torch.baddbmm
    call: |
      a, b, c = (x.swapaxes(axis, -2) for x in ({{ a }}, {{ b }}, {{ c }}))
      a, b = transposed(a, transpose_a), transposed(b, transpose_b)
      stacked_product(a, b, c, alpha=alpha, beta=beta).swapaxes(axis, -2)
  inner: {use: "cublas, into", call: "torch.inner({{ a }}, {{ b }}, out={{ out }})"}
  outer, vdot: {use: into, call: "torch.{{ op }}({{ a }}.flatten(), {{ b }}.flatten(), out={{ out }})"}
  tensordot:
    use: cublas
    name: torch.tensordot
    call: |
      summed = axes if isinstance(axes, int) else [dims(None, one) for one in axes]
      torch.tensordot({{ a }}, {{ b }}, summed)
  multi_dot:
    use: cublas, into
    call: torch.linalg.multi_dot(matrices, out={{ out }})
    precision:
      - when: dtype == "float16" and len(matrices) > 2
        working: float16
        accumulator: float32
        reason: &in_turn It is documented as a chain of products, each a tensor of the inputs' dtype.
      - when: dtype == "bfloat16" and len(matrices) > 2
        working: bfloat16
        accumulator: float32
        reason: *in_turn
  einsum:
    use: cublas
    call: torch.einsum(equation, *operands)
    dtypes: [int8, uint8, int16, int32, int64, float16, bfloat16, float32, float64]
    dtypes_reason: It refuses products of bool ("not implemented for 'Bool'").
    precision:
      - when: >-
          dtype == "float16" and (len(operands) > 2 or len(operands) == 2 and (
          any(1 in x.shape for x in operands)
          or "->" in equation and any(c.isalpha() and equation.count(c) == 1 for c in equation)))
        working: float16
        accumulator: float32
        reason: &in_steps >-
          It has no kernel (CompositeImplicitAutograd). It contracts two operands at a time, after
          summing each over the axes that are its own, and every step gives a tensor of their dtype.
      - when: >-
          dtype == "bfloat16" and (len(operands) > 2 or len(operands) == 2 and (
          any(1 in x.shape for x in operands)
          or "->" in equation and any(c.isalpha() and equation.count(c) == 1 for c in equation)))
        working: bfloat16
        accumulator: float32
        reason: *in_steps
