format: 1

presets:
  blas:
    dtypes: [float16, float32, float64]
    dtypes_reason: Products refuse integers ("only supports float32/float64 for CPU").
    unsupported:
      - when: dtype == "float16" and device == "cpu"
        reason: Products refuse float16 on the CPU ("only supports float32/float64 for CPU").
  lapack:
    dtypes: [float32, float64]
    dtypes_reason: The linalg operators are documented for float32 and float64 only.
  handed_to_numpy:
    modes: [imperative]
    gradients: false

macros: |
  {% macro batch_dot(module, a, b) %}
  # batch_dot wants a batch axis, so a single matrix is given one.
  single = len(dims({{ a }})) == 2
  operands = [{{ module.replace('npx', 'np') }}.expand_dims(x, axis=0) if single else x for x in ({{ a }}, {{ b }})]
  product = {{ module }}.batch_dot(*operands, transpose_a=transpose_a, transpose_b=transpose_b)
  product.squeeze(axis=0) if single else product
  {% endmacro %}

anchors:
  - &no_bias {when: bias is not None, reason: batch_dot takes no bias.}

operators:
  batch_matmul:
    - use: nd, blas
      name: mx.nd.batch_dot
      call: "{{ batch_dot('mx.nd', a, b) }}"
      unsupported: [*no_bias]
    - use: np, blas
      name: mx.npx.batch_dot
      call: "{{ batch_dot('mx.npx', a, b) }}"
      unsupported: [*no_bias]
  dot, inner, outer, vdot:
    - {use: "np, blas", call: "mx.np.{{ op }}({{ a }}, {{ b }})"}
  matmul_product:
    - {use: "np, blas", call: "mx.np.matmul({{ a }}, {{ b }})"}
  tensordot:
    - {use: "np, blas", call: "mx.np.tensordot({{ a }}, {{ b }}, axes)"}
  dot_adjacent:
    - use: nd, blas
      call: mx.nd.dot({{ a }}, {{ b }}, transpose_a=transpose_a, transpose_b=transpose_b)
      differences:
        - when: a.ndim == b.ndim == 1
          shape: (1,)
          reason: Legacy arrays have no rank 0, so a single value has the shape (1,).
  einsum:
    - use: np, float16_steps
      call: mx.np.einsum(equation, *{{ operands }}, optimize=optimize)
  khatri_rao:
    - use: nd
      call: mx.nd.khatri_rao(*{{ matrices }})
      dtypes: [float32, float64]
      dtypes_reason: khatri_rao refuses other dtypes ("Not implmented!").
      gradients: false
  multi_dot:
    - {use: "np, lapack, handed_to_numpy", call: "mx.np.linalg.multi_dot({{ matrices }})"}
  scaled_matmul:
    - use: nd, lapack
      call: >
        mx.nd.linalg_gemm2({{ a }}, {{ b }}, transpose_a=transpose_a, transpose_b=transpose_b,
        alpha=alpha, axis=axis)
  gemm:
    - use: nd, lapack
      call: >
        mx.nd.linalg_gemm({{ a }}, {{ b }}, {{ c }}, transpose_a=transpose_a,
        transpose_b=transpose_b, alpha=alpha, beta=beta, axis=axis)
  syrk:
    - {use: "nd, lapack", call: "mx.nd.linalg_syrk({{ a }}, transpose=transpose, alpha=alpha)"}
