format: 1

anchors:
  - &matrix {a: [[4, 1], [1, 3]]}
  - &triangle {a: [[2, 0], [1, 3]], b: [[1, 2], [3, 4]]}
  - &empty_batch
    checks: gradient
    kind: raises
    when: 0 in a.shape[:-2]
    message: Zero batch size
    reason: A batch of no matrices fails an internal check, and does not give an empty result.
  - &add
    kind: value, nonfinite
    when: '"add" in grad'
    reason: >
      With grad_req="add", the buffer does not end up as the sum of its old value and the
      gradient. Use "write" and sum the gradients yourself.

issues:
  - id: linalg-gradient-is-silently-zero
    cause: gradient-is-silently-zero
    versions: ">=1.7"
    calls: mx.np.linalg.pinv, mx.np.linalg.eig, mx.np.linalg.eigvals, mx.np.linalg.eigh, mx.np.linalg.eigvalsh
    kind: value
    where: got == added_to
    reason: >
      These functions have no backward pass. They give a gradient of zeros and no error, so
      nothing before them trains. mx.nd.linalg.syevd and mx.np.linalg.svd do have one.
    witness: {dtype: float32, inputs: *matrix, grad: write}

  - id: determinant-of-an-empty-matrix-unwritten
    cause: empty-input-leaves-output-unwritten
    versions: ">=1.7"
    calls: mx.nd.linalg_det, mx.nd.linalg_slogdet, mx.np.linalg.det, mx.np.linalg.slogdet
    kind: value, nonfinite
    when: a.shape[-1] == 0
    arbitrary: The result is memory that nothing has written.
    reason: The determinant of a 0 by 0 matrix is 1, but the output is left uninitialised.
    witness: {dtype: float32, shapes: {a: 0x0}}

  - <<: *add
    id: factorisation-add
    cause: linalg-grad-req-add-shares-scratch
    calls: mx.nd.linalg_inverse, mx.nd.linalg.syevd
    where: got == buffer
    witness: {dtype: float32, inputs: *matrix, grad: add}
  - <<: *add
    id: gelqf-add
    cause: linalg-grad-req-add-shares-scratch
    calls: mx.nd.linalg_gelqf
    arbitrary: The gradient and the backward pass's own workspace share the same scratch memory.
    witness: {dtype: float32, inputs: *matrix, grad: add}
  - <<: *add
    id: inv-add
    cause: linalg-grad-req-add-shares-scratch
    versions: ">=1.7"
    calls: mx.np.linalg.inv
    where: got == buffer
    witness: {dtype: float32, inputs: *matrix, grad: add}
  - <<: *add
    id: tensorinv-add
    cause: grad-req-add-overwrites
    versions: ">=1.7"
    calls: mx.np.linalg.tensorinv
    where: close(got, want - added_to)
    witness: {dtype: float32, inputs: *matrix, attrs: ind=1, grad: add}
  - <<: *add
    id: solve-add
    cause: grad-req-add-overwrites
    versions: ">=1.7"
    calls: mx.np.linalg.solve
    where: close(got, want - added_to)
    witness: {dtype: float32, inputs: *triangle, grad: add}
  - <<: *add
    id: trsm-add
    cause: linalg-grad-req-add-shares-scratch
    calls: mx.nd.linalg_trsm
    arbitrary: >-
      The gradients are computed in the same scratch memory, where they overwrite each other.
    witness: {dtype: float32, inputs: *triangle, grad: add}
  - <<: *add
    id: trmm-add
    cause: linalg-grad-req-add-shares-scratch
    calls: mx.nd.linalg_trmm
    where: output == "grad_a"
    arbitrary: >-
      The gradients are computed in the same scratch memory, where they overwrite each other.
    witness: {dtype: float32, inputs: *triangle, grad: add}

  - <<: *empty_batch
    id: factorisation-empty-batch
    cause: linalg-refuses-empty-batch
    minor: true
    calls: mx.nd.linalg_gelqf, mx.nd.linalg.syevd
    witness: {dtype: float32, shapes: {a: 0x2x2}}
  - <<: *empty_batch
    id: potri-backward-empty-batch
    cause: linalg-refuses-empty-batch
    minor: true
    calls: mx.nd.linalg_potri
    witness: {dtype: float32, shapes: {a: 0x2x2}, grad: write}
  - <<: *empty_batch
    id: triangular-empty-batch
    cause: linalg-refuses-empty-batch
    minor: true
    calls: mx.nd.linalg_trmm, mx.nd.linalg_trsm
    witness: {dtype: float32, shapes: {a: 0x2x2, b: 0x2x2}}
  - <<: *empty_batch
    id: solve-backward-empty-batch
    cause: linalg-refuses-empty-batch
    minor: true
    versions: ">=1.7"
    calls: mx.np.linalg.solve
    witness: {dtype: float32, shapes: {a: 0x2x2, b: 0x2x2}, grad: write}

  - id: lapack-is-given-an-empty-matrix
    minor: true
    versions: "<2"
    calls: mx.nd.linalg_gelqf, mx.nd.linalg.syevd, mx.nd.linalg_potri
    checks: gradient
    kind: raises
    when: a.shape[-2:] == (0, 0)
    message: ret == 0 \(-\d
    reason: A matrix with no rows is passed on to LAPACK, which rejects its leading dimension.
    witness: {dtype: float32, shapes: {a: 0x0}}

  - id: extraction-from-an-empty-matrix
    minor: true
    calls: mx.nd.linalg_extractdiag, mx.nd.linalg_extracttrian
    checks: gradient
    kind: raises
    when: a.shape[-1] == 0
    message: Illegal offset 0
    reason: A 0 by 0 matrix fails the check of the offset, and does not give an empty result.
    witness: {dtype: float32, shapes: {a: 0x0}}

  - id: solve-does-not-broadcast
    versions: ">=1.7"
    calls: mx.np.linalg.solve
    checks: gradient
    kind: raises
    when: a.ndim == b.ndim and a.shape[:-2] != b.shape[:-2]
    message: dimensions don't match
    reason: solve is documented to broadcast, but needs equal batch dimensions. Broadcast first.
    witness: {dtype: float32, shapes: {a: 2x1x1, b: 1x1x1}}

  - id: solve-backward-of-a-vector
    versions: ">=1.7"
    calls: mx.np.linalg.solve
    kind: raises
    when: b.ndim == a.ndim - 1
    message: Inconsistent batch size|Non compatible matrix dimensions
    reason: The backward pass fails when b is a vector. Give b a last axis of size 1.
    witness: {dtype: float32, inputs: {<<: *matrix, b: [1, 2]}, grad: write}

  - id: solve-gradient-with-no-right-hand-side-unwritten
    cause: empty-result-leaves-gradient-unwritten
    versions: ">=1.7"
    calls: mx.np.linalg.solve
    kind: value
    when: b.size == 0 and grad[0] == "write"
    where: output == "grad_a" and got == buffer
    reason: When b has no columns, a's gradient should be zeros, but keeps what its buffer held.
    witness: {dtype: float32, inputs: *matrix, shapes: {b: 2x0}, grad: write}

  - id: tensorinv-of-integers
    minor: true
    versions: ">=1.7"
    calls: mx.np.linalg.tensorinv
    kind: raises
    when: dtype in integers
    message: only support input/output with the same type
    reason: tensorinv infers a float64 result for integers, and then fails on the two dtypes.
    witness: {dtype: int32, inputs: *matrix, attrs: ind=1}

  - id: tensorinv-of-an-empty-tensor
    minor: true
    versions: ">=1.7"
    calls: mx.np.linalg.tensorinv
    checks: gradient
    kind: raises
    when: a.size == 0
    message: can not reshape array of size 0
    reason: An empty tensor fails an internal check, although inv and tensorsolve take one.
    witness: {dtype: float32, shapes: {a: 0x0}, attrs: ind=1}

  - id: linalg-norm-of-integers-is-an-integer
    cause: integer-input-gives-integer-result
    calls: mx.np.linalg.norm
    kind: dtype, value
    when: dtype in integers
    where: >-
      (got == np.trunc(got)) & (got >= 0) & (got <= (abs(x).max() if ord == -1 else want + bound))
    reason: The norm of integers is computed and returned in their dtype. Cast to a float first.
    witness: {dtype: int32, inputs: {x: [1, 1]}}

  - id: linalg-norm-of-infinity-is-nan
    cause: compensated-sum-of-infinity-gives-nan
    calls: mx.np.linalg.norm
    kind: nonfinite
    when: isinf(x).any()
    where: isnan(got)
    reason: The running sum is scaled or compensated, so an infinite element turns it into NaN.
    witness: {dtype: float32, inputs: {x: [inf, inf, 1]}}

  - id: linalg-norm-0-miscounts-nonfinite
    minor: true
    versions: ">=1.7"
    calls: mx.np.linalg.norm
    kind: value
    when: ord == 0 and not isfinite(x).all()
    where: (got < want) & (got >= 0) & (got == np.trunc(got))
    reason: The count of non-zero elements is too low where there is a NaN or an infinity.
    witness: {dtype: float32, inputs: {x: [nan, 1]}, attrs: ord=0}

  - id: linalg-norm-accumulates-in-float16
    cause: norm-accumulates-in-float16
    versions: ">=1.7,<2"
    calls: mx.np.linalg.norm
    kind: value
    when: dtype == "float16" and x.size > 1000
    where: (x.size // got.size > 1000) & (abs(got - want) <= 0.6 * want)
    reason: A float16 norm is summed in float16, where a long sum loses its terms. Cast to float32.
    witness: {dtype: float16, shapes: {x: 4097}}

  - id: linalg-norm-inf-of-a-matrix-is-elementwise
    versions: ">=1.7"
    calls: mx.np.linalg.norm
    checks: gradient
    kind: value, nonfinite
    when: ord in ("inf", "-inf") and axis is None and x.ndim == 2
    where: as_if(x=x.reshape(-1))
    reason: With no axis, a matrix's infinity norm is its extreme element, and not its extreme row sum.
    witness: {dtype: float32, inputs: {x: [[1, 2], [3, 4]]}, attrs: ord="inf"}

  - id: linalg-norm-of-matrices-negative-axes
    versions: ">=1.7"
    calls: mx.np.linalg.norm
    checks: gradient
    kind: shape, value, nonfinite, raises
    when: ord in (1, -1, "inf", "-inf") and axis == (-2, -1) and not keepdims
    where: >-
      abs(got - added_to) <= abs(cotangents[0]).max() + bound if grad else close(got, (np.min if ord
      in (-1, "-inf") else np.max)( abs(x.astype(float)).sum(-2 if ord in (1, -1) else -1),
      -2).reshape(got.shape), ulps=4)
    message: ^shape is|cannot reshape array|Shape size mismatch
    reason: The 1 and infinity norms of matrices reduce the wrong axis when the axes are negative.
    witness: {dtype: float32, shapes: {x: 2x3x4}, attrs: "ord=1,axis=(-2,-1)"}

  - id: linalg-norm-of-matrices-other-negative-axes
    cause: linalg-norm-of-matrices-negative-axes
    versions: ">=1.7"
    calls: mx.np.linalg.norm
    checks: gradient
    kind: shape, raises
    when: ord == "inf" and type(axis) is tuple and max(axis) < -1 and not keepdims
    message: ^shape is|cannot reshape array
    reason: The infinity norm over two negative axes before the last gives the wrong shape.
    witness: {dtype: float32, shapes: {x: 1x2x1x1x1}, attrs: 'ord="inf",axis=(-3,-2)'}

  - id: linalg-norm-of-matrices-gradient
    versions: ">=1.7"
    calls: mx.np.linalg.norm
    kind: value, nonfinite
    when: >
      x.ndim > 1 and type(axis) is not int
      and (ord in (2, -2, inf, -inf) or (ord in (1, -1) and axis is None))
    where: >-
      close(got, want * (factor := np.expand_dims( cotangents[0].reshape(np.delete(x.shape, axis or
      (0, 1))), axis or (0, 1))), ulps=2) | (abs(got - want * factor) <= bound * abs(factor))
      | (abs(ord) == 2) & (abs(got) <= abs(cotangents[0]).max() ** 2 + bound)
    reason: >
      The gradients of the matrix norms that pick a row, a column or a singular value are wrong.
      Build these from sum, max and svd.
    witness: {dtype: float32, shapes: {x: 2x1x1}, attrs: "ord=2,axis=(1,2)", grad: write}

  - <<: *add
    id: linalg-norm-add
    versions: ">=1.7"
    calls: mx.np.linalg.norm
    when: >
      "add" in grad and ord not in ("inf", "-inf") and not (ord in (1, -1) and type(axis) is tuple)
    arbitrary: It depends on what earlier calls left in scratch memory.
    witness: {dtype: float32, inputs: {x: [3, 4]}, grad: add}

  - id: linalg-norm-backward-refuses-float16
    versions: ">=1.7"
    calls: mx.np.linalg.norm
    kind: raises
    when: >
      dtype == "float16" and ord not in (1, "inf", "-inf")
      and (type(axis) is int or (x.ndim == 1 and ord is not None))
    message: only supports 32-bit and 64-bit
    reason: A float16 norm along an axis is computed, but its backward pass then fails.
    witness: {dtype: float16, inputs: {x: [3, 4]}, attrs: axis=0, grad: write}

  - id: linalg-norm-backward-of-an-empty-array
    minor: true
    calls: mx.np.linalg.norm
    kind: raises
    when: x.size == 0 and axis is not None and any(x.shape)
    message: shape_.Size\(\) ==
    reason: The backward pass of a norm along an axis of an empty array fails a shape check.
    witness: {dtype: float32, shapes: {x: 2x0}, attrs: "axis=-1,keepdims=True", grad: write}

  - id: linalg-norm-of-an-empty-batch
    minor: true
    versions: ">=1.7,<2"
    calls: mx.np.linalg.norm
    kind: raises
    when: x.size == 0 and ord in (1, -1, "inf", "-inf") and type(axis) is tuple
    message: Shape size mismatch
    reason: The 1 and infinity norms of a batch of no matrices fail a shape check.
    witness: {dtype: float32, shapes: {x: 0x2x3}, attrs: "ord=1,axis=(-2,-1),keepdims=True"}
