# Products, and what ONNX Runtime has of linear algebra.
format: 1

presets:
  scaled:
    precision:
      when: dtype == "float64" and float(np.float32(alpha)) != alpha
      working: float32
      reason: ONNX's float attributes are float32, so the factors are rounded to that.
  gemm:
    ranks: 2
    attrs: {axis: [-2, 0]}
    limits_reason: Gemm takes matrices.

operators:
  matmul_product:
    - op.MatMul(a, b)
    - {name: op.MatMul+weights, call: "op.MatMul(a, const(b))"}
  # The optimiser fuses the transposes and the bias with the product.
  batch_matmul:
    name: op.MatMul
    call: |
      def turned(x, transpose):
          return op.Transpose(x, perm=[*range(x.ndim - 2), x.ndim - 1, x.ndim - 2]) if transpose else x
      product = op.MatMul(turned(a, transpose_a), turned(b, transpose_b))
      product if bias is None else op.Add(product, const(bias))
  linear:
    name: op.MatMul+weights
    call: |
      product = op.MatMul(op.Flatten(x) if flatten else x, const(w).T)
      product if bias is None else op.Add(product, const(bias))
  scaled_matmul:
    - {use: [gemm, scaled], call: "op.Gemm(a, b, transA=transpose_a, transB=transpose_b, alpha=alpha)"}
    - {use: scaled, attrs: {axis: -2}, call: "ms.FusedMatMul(a, b, transA=transpose_a, transB=transpose_b, alpha=alpha)"}
  gemm:
    use: [gemm, scaled]
    call: op.Gemm(a, const(b), const(c), transA=transpose_a, transB=transpose_b, alpha=alpha, beta=beta)
  einsum:
    call: op.Einsum(*operands, equation=equation)
    unsupported:
      when: >-
        len({x.ndim - len(term) for x, term in zip(operands, equation.split("->")[0].split(","))
        if "..." in term}) > 1
      reason: In ONNX, every ellipsis "must represent the same number of dimensions".
  det: op.Det(a)
  inv: {use: floats, call: ms.Inverse(a)}
