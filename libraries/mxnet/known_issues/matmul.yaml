format: 1

anchors:
  - &matrices {a: [[1, 2], [3, 4]], b: [[5, 6], [7, 8]]}
  - &unwritten
    kind: value, nonfinite
    when: '"write" in grad and not (a.size and b.size)'
    where: (want == 0) & (got == buffer)
    reason: >
      When the product is empty, the backward pass returns without writing the other operand's
      gradient, which should be zeros. Its buffer keeps what it held.
  - &scratch
    kind: value, nonfinite
    arbitrary: It depends on what earlier calls left in scratch memory.
    reason: >
      With grad_req="add", the backward pass adds to uninitialised scratch memory and not to the
      gradient's buffer, so the result is arbitrary. Use "write" and sum the gradients yourself.

issues:
  - id: einsum-optimize-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.einsum
    kind: raises
    when: dtype == "bool" and optimize
    message: Unknown type enum 7|does not support bool
    reason: einsum takes bool operands, but fails on them with optimize=True.
    witness: {dtype: bool, inputs: {operands: [[true], [true]]}, attrs: 'equation="j,j",optimize=True'}

  - id: einsum-gradient-off-the-diagonal-unwritten
    calls: mx.np.einsum
    kind: value
    when: >
      grad[0] == "write" and any(
        term.count(letter) > 1 for term in equation.split("->")[0].split(",") for letter in "ij")
    where: (want == 0) & (got == buffer)
    reason: >
      For an operand with a repeated letter, only the diagonal of the gradient is written. The
      rest, which should be zeros, keeps what the buffer held.
    witness: {dtype: float32, inputs: {operands: [[[1, 2], [3, 4]]]}, attrs: equation=ii, grad: write}

  - id: einsum-gradient-of-a-broadcast-operand
    calls: mx.np.einsum
    kind: value
    when: >
      equation in ("ij,ij->ij", "...j,...j->...") and operands[0].shape != operands[1].shape
    where: >-
      1 in got.shape and abs(got - added_to - np.sum( terms := (cotangents[0][..., None] if "..." in
      equation else cotangents[0])[..., *map(slice, got.shape)] * operands[got.shape ==
      operands[0].shape], tuple(i for i in range(-terms.ndim, 0) if i < -got.ndim or got.shape[i] ==
      1), ).reshape(got.shape)) <= 4 * bound.max()
    reason: >
      Where an operand's axis of size 1 is broadcast along an axis of the output, its gradient is
      not summed over that axis. Broadcast the operand first.
    witness:
      dtype: float32
      inputs: {operands: [[[2]], [[3, 5]]]}
      attrs: equation="ij,ij->ij"
      grad: write

  - id: einsum-optimize-ignores-add
    cause: tensordot-grad-req-add-reads-scratch
    versions: "<2"
    calls: mx.np.einsum
    kind: value, nonfinite
    when: >
      optimize and "add" in grad and dtype != "float16" and "ii" not in equation
      and sum("j" in term for term in equation.split("->")[0].split(",")) + ("ij,ik" in equation) > 1
      and not equation.endswith("->ij")
    arbitrary: It depends on what earlier calls left in scratch memory.
    reason: >
      With optimize=True, contractions that go through tensordot do not add to the gradient's
      buffer under grad_req="add".
    witness:
      dtype: float32
      inputs: {operands: [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]}
      attrs: equation="ij,jk->ik",optimize=True
      grad: add

  - <<: *unwritten
    id: product-gradient-beside-an-empty-operand-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.np.dot, mx.np.inner
    witness: {dtype: float32, shapes: {a: 0x2, b: 2x2}, grad: write}

  - id: outer-gradient-beside-an-empty-operand-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.np.outer
    kind: value, nonfinite
    when: '"write" in grad and not (a.size and b.size)'
    where: want == 0
    arbitrary: It is copied from a temporary array that nothing has written.
    reason: >-
      When the product is empty, the backward pass does not write the other operand's gradient,
      which should be zeros.
    witness: {dtype: float32, shapes: {a: 0x2, b: 2x2}, grad: write}
  - <<: *unwritten
    id: einsum-gradient-beside-an-empty-operand-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.np.einsum
    when: optimize and "write" in grad and not all(x.size for x in operands)
    witness:
      dtype: float32
      inputs: {operands: [[[], []], [1, 2]]}
      attrs: equation="ji,j->i",optimize=True
      grad: write
  - <<: *unwritten
    id: tensordot-gradient-beside-an-empty-operand-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.np.tensordot
    witness: {dtype: float32, shapes: {a: 0x2, b: 2x2}, attrs: axes=1, grad: write}

  - <<: *scratch
    id: dot-add-reads-scratch
    cause: tensordot-grad-req-add-reads-scratch
    versions: "<2"
    calls: mx.np.dot
    when: '"add" in grad and a.ndim and b.ndim > 2'
    witness: {dtype: float32, shapes: {a: 2x2, b: 2x2x2}, grad: add}
  - <<: *scratch
    id: inner-add-reads-scratch
    cause: tensordot-grad-req-add-reads-scratch
    versions: "<2"
    calls: mx.np.inner
    when: '"add" in grad'
    witness: {dtype: float32, inputs: *matrices, grad: add}
  - <<: *scratch
    id: tensordot-add-reads-scratch
    cause: tensordot-grad-req-add-reads-scratch
    versions: "<2"
    calls: mx.np.tensordot
    when: '"add" in grad and type(axes) is tuple and a.ndim and b.ndim'
    witness: {dtype: float32, inputs: *matrices, attrs: "axes=(0,1)", grad: add}
  - <<: *scratch
    id: gemm2-add-reads-scratch
    cause: linalg-grad-req-add-shares-scratch
    calls: mx.nd.linalg_gemm2
    when: '"add" in grad'
    witness: {dtype: float32, inputs: *matrices, grad: add}
  - <<: *scratch
    id: gemm-add-reads-scratch
    cause: linalg-grad-req-add-shares-scratch
    calls: mx.nd.linalg_gemm
    when: '"add" in grad'
    witness: {dtype: float32, inputs: *matrices, shapes: {c: 2x2}, grad: add}

  - id: tensordot-backward-of-a-scalar-on-the-right
    minor: true
    calls: mx.np.tensordot
    kind: raises
    when: type(axes) is tuple and b.ndim == 0 < a.ndim
    message: Shape of Tensors are not consistent
    reason: The backward pass fails a shape check when b has rank 0 and axes is a pair. Pass axes=0.
    witness: {dtype: float32, inputs: {a: [1, 2], b: 3}, attrs: "axes=((),())", grad: write}

  - id: matmul-gradient-when-both-broadcast
    versions: ">=1.7"
    calls: mx.np.matmul
    kind: value
    when: a.ndim > b.ndim > 2 and a.shape[-3] == 1 < b.shape[-3]
    where: >-
      output == "grad_a" and abs(got - added_to - (cotangents[0] @ b.astype(float).swapaxes(-1,
      -2)).reshape(-1, *a.shape).sum(0)) <= 4 * bound.max()
    reason: >
      When a is broadcast along a batch axis that is not its first, its gradient is summed over
      the wrong matrices. Broadcast a first.
    witness: {dtype: float32, inputs: {b: [1, 2, 4]}, shapes: {a: 2x1x1x1, b: 3x1x1}, grad: write}

  - id: inner-of-a-scalar-crashes
    calls: mx.np.inner
    checks: gradient
    kind: crash
    when: a.ndim == 0 or b.ndim == 0
    reason: >
      inner is documented to multiply by an operand of rank 0, but takes its last axis modulo its
      rank and divides by zero. Use multiply.
    witness: {dtype: float32, inputs: {a: 2, b: [1, 2]}}

  - id: dot-over-no-elements-crashes
    versions: "<2"
    calls: mx.nd.dot
    checks: gradient
    kind: crash
    when: a.shape[0 if transpose_a else -1] == 0 and a.ndim + b.ndim > 2
    signal: SIGFPE
    reason: dot divides by the length of the summed axis, and dies where it is 0.
    witness: {dtype: float32, shapes: {a: 2x0, b: 0x3}}

  - id: khatri-rao-cannot-be-hybridized
    cause: no-gradient-is-registered
    versions: "<2"
    calls: mx.nd.khatri_rao
    modes: hybridized
    kind: raises
    when: mode == "hybridized"
    message: non-differentiable
    reason: >
      khatri_rao has no gradient, and a hybridized block builds its backward pass even for
      inference. Put BlockGrad after it.
    witness: {dtype: float32, inputs: {matrices: [[[1]], [[2]]]}}

  - id: gemm2-empty-batch
    cause: linalg-refuses-empty-batch
    minor: true
    calls: mx.nd.linalg_gemm2
    <<: &empty_batch
      checks: gradient
      kind: raises
      when: 0 in np.swapaxes(a, axis, -2).shape[:-2]
      message: Zero batch size
      reason: A batch of no matrices fails an internal check, and does not give an empty result.
    witness: {dtype: float32, shapes: {a: 0x2x2, b: 0x2x2}}
  - <<: *empty_batch
    id: gemm-empty-batch
    cause: linalg-refuses-empty-batch
    minor: true
    calls: mx.nd.linalg_gemm
    witness: {dtype: float32, shapes: {a: 0x2x2, b: 0x2x2, c: 0x2x2}}
  - <<: *empty_batch
    id: syrk-empty-batch
    cause: linalg-refuses-empty-batch
    minor: true
    calls: mx.nd.linalg_syrk
    when: 0 in a.shape[:-2]
    witness: {dtype: float32, shapes: {a: 0x2x2}}

  - id: syrk-over-no-elements-unwritten
    cause: empty-input-leaves-output-unwritten
    calls: mx.nd.linalg_syrk
    kind: value, nonfinite
    when: a.shape[-2 if transpose else -1] == 0
    where: want == 0
    arbitrary: The result is memory that nothing has written.
    reason: A sum of no products should be 0, but the output is left uninitialised.
    witness: {dtype: float64, shapes: {a: 2x0}}
