format: 1

presets:
  lapack:
    dtypes: [float32, float64]
    dtypes_reason: Other dtypes are refused ("only supports 32-bit and 64-bit floating point").
  lapack_of_integers:
    dtypes: [int32, int64, float32, float64]
  handed_to_numpy:
    modes: [imperative]
    gradients: false

operators:
  inv:
    - {use: "nd, lapack", call: "mx.nd.linalg_inverse({{ a }})"}
    - {use: "np, lapack", call: "mx.np.linalg.inv({{ a }})"}
  det, slogdet:
    - {use: "nd, lapack", call: "mx.nd.linalg_{{ op }}({{ a }})"}
    - {use: "np, lapack", call: "mx.np.linalg.{{ op }}({{ a }})"}
  solve:
    - {use: "np, lapack_of_integers", call: "mx.np.linalg.solve({{ a }}, {{ b }})"}
  tensorinv:
    - {use: "np, lapack_of_integers", call: "mx.np.linalg.tensorinv({{ a }}, ind)"}
  tensorsolve:
    - {use: "np, lapack_of_integers", call: "mx.np.linalg.tensorsolve({{ a }}, {{ b }}, axes)"}
  pinv:
    - use: np, lapack
      call: mx.np.linalg.pinv({{ a }}, rcond, hermitian)
      unsupported:
        - when: hermitian
          reason: pinv refuses it ("hermitian is not supported yet").
  lstsq:
    - use: np, lapack, handed_to_numpy
      call: mx.np.linalg.lstsq({{ a }}, {{ b }}, rcond=None)[0]
  matrix_power:
    - {use: "np, lapack, handed_to_numpy", call: "mx.np.linalg.matrix_power({{ a }}, n)"}
  matrix_rank:
    - use: np, lapack, handed_to_numpy
      call: mx.np.linalg.matrix_rank({{ a }}, mx.np.array(tol, "{{ dtype }}") if MXNET_2 else tol)
  cond, qr:
    - {use: "np, lapack, handed_to_numpy", call: "mx.np.linalg.{{ op }}({{ a }})"}
  linalg_norm:
    - use: np, compensated_float16_sums, float16_steps
      call: mx.np.linalg.norm({{ x }}, ord, axis, keepdims)
      precision:
        - when: ord == 1 and (x.ndim == 1 or type(axis) is int)
          exact_data: false
          reason: >
            A vector's p-norm is summed relative to its largest element, as BLAS's nrm2 is, and
            that division rounds even small integers.
      unsupported:
        - when: version("<1.7") and ord not in (None, "fro")
          reason: MXNet 1.6 refuses other orders ("only support Frobenius norm for now").
        - when: ord in (inf, -inf) and (x.ndim == 1 or type(axis) is int)
          reason: >
            Only the Frobenius norm is documented, and an infinite order is refused unless it is
            a string ("inf norm handled in front-end").
        - when: >
            ord in (2, -2, "nuc") and x.ndim > 1 and type(axis) is not int
            and x.shape[(axis or (0, 1))[0]] > x.shape[(axis or (0, 1))[1]]
          reason: >
            Only the Frobenius norm is documented, and a norm by singular values refuses a matrix
            with more rows than columns, as svd does.

  cholesky_inverse:
    - {use: "nd, lapack", call: "mx.nd.linalg_potri({{ a }}, lower=lower)"}
  triangular_matmul, triangular_solve:
    - use: nd, lapack
      call: >
        mx.nd.linalg_{{ "trmm" if op == "triangular_matmul" else "trsm" }}({{ a }}, {{ b }},
        transpose=transpose, rightside=right, lower=lower, alpha=alpha)
  extract_diagonal:
    - {use: "nd, lapack", call: "mx.nd.linalg_extractdiag({{ a }}, offset=offset)"}
  make_diagonal:
    - {use: "nd, lapack", call: "mx.nd.linalg_makediag({{ x }}, offset=offset)"}
  extract_triangle:
    - {use: "nd, lapack", call: "mx.nd.linalg_extracttrian({{ a }}, offset=offset, lower=lower)"}
  make_triangle:
    - {use: "nd, lapack", call: "mx.nd.linalg_maketrian({{ x }}, offset=offset, lower=lower)"}
  sum_log_diagonal:
    - use: nd, lapack
      call: mx.nd.linalg_sumlogdiag({{ a }})
      differences:
        - when: a.ndim == 2
          shape: (1,)
          reason: The result for a single matrix is documented to have the shape (1,).

  cholesky:
    - {use: "nd, lapack", call: "mx.nd.linalg_potrf({{ a }}, lower=lower)"}
    - use: np, lapack
      call: mx.np.linalg.cholesky({{ a }})
      unsupported: [{when: not lower, reason: cholesky gives only the lower factor.}]
  lq:
    - {use: "nd, lapack", call: "mx.nd.linalg_gelqf({{ a }})"}
  svd:
    - use: np, lapack
      call: mx.np.linalg.svd({{ a }})
      unsupported:
        - when: a.shape[-2] > a.shape[-1]
          reason: svd is documented for matrices with no more rows than columns.
  eigh:
    - use: np, lapack_of_integers
      adapter: NpEigen
      call: mx.np.linalg.eigh({{ a }}, triangle or "L")
    - use: nd, lapack
      name: mx.nd.linalg.syevd
      call: |
        rows, w = mx.nd.linalg.syevd({{ a }})
        rank = len(dims({{ a }}))
        w, mx.nd.swapaxes(rows, dim1=rank - 2, dim2=rank - 1)
      unsupported: [{when: triangle is not None, reason: syevd wants the whole symmetric matrix.}]
  eigvalsh:
    - {use: "np, lapack_of_integers", call: "mx.np.linalg.eigvalsh({{ a }}, triangle or 'L')"}
  eig, eigvals:
    - {use: "np, lapack_of_integers", adapter: NpEigen, call: "mx.np.linalg.{{ op }}({{ a }})"}
