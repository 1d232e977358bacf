# Inverses, systems, factorisations and norms.
format: 1

defaults: {use: wide_floats}

operators:
  slogdet, qr: torch.linalg.{{ op }}({{ a }})
  inv, det, cond: {use: "wide_floats, into", call: "torch.linalg.{{ op }}({{ a }}, out={{ out }})"}
  solve: {use: "wide_floats, into", call: "torch.linalg.solve({{ a }}, {{ b }}, out={{ out }})"}
  tensorinv: torch.linalg.tensorinv({{ a }}, ind)
  tensorsolve: torch.linalg.tensorsolve({{ a }}, {{ b }}, axes)
  pinv: torch.linalg.pinv(mirrored({{ a }}) if hermitian else {{ a }}, rtol=rcond, hermitian=hermitian)
  lstsq: torch.linalg.lstsq({{ a }}, {{ b }}).solution
  matrix_power:
    {use: "wide_floats, cublas, into", call: "torch.linalg.matrix_power({{ a }}, n, out={{ out }})"}
  matrix_rank: torch.linalg.matrix_rank({{ a }}, atol=tol, rtol=0.0)
  cholesky:
    {use: "wide_floats, into", call: "torch.linalg.cholesky({{ a }}, upper=not lower, out={{ out }})"}
  cholesky_inverse: torch.cholesky_inverse(triangular({{ a }}, lower), upper=not lower)
  triangular_solve:
    name: torch.linalg.solve_triangular
    call: |
      a = transposed({{ a }}, transpose)
      torch.linalg.solve_triangular(a, alpha * {{ b }}, upper=lower == transpose, left=not right)
  svd:
    call: |
      u, s, vh = torch.linalg.svd({{ a }}, full_matrices=False)
      signs = leading_signs(vh.mT)
      u * signs, s, vh * signs.mT
  eigh:
    call: |
      w, v = torch.linalg.eigh(mirrored({{ a }}, triangle), triangle or "L")
      w, v * leading_signs(v)
  eigvalsh: torch.linalg.eigvalsh(mirrored({{ a }}, triangle), triangle or "L")
  linalg_norm:
    use: floats
    call: torch.linalg.norm({{ x }}, float(ord) if ord in ("inf", "-inf") else ord, axis, keepdims)
