# Calls that make a tensor, or change how one is stored.
format: 1

excluded:
  mx.np.empty: Its values are undefined, so there is nothing to compare.
  mx.np.empty_like: Its values are undefined, so there is nothing to compare.
  mx.np.genfromtxt: Not an operator. It reads a text file through NumPy.
  mx.np.set_printoptions: Not an operator. It sets how arrays are printed.
  mx.np.may_share_memory: It asks where two arrays are stored, which no values determine.
  mx.np.shares_memory: It asks where two arrays are stored, which no values determine.
  mx.npx.load: Not an operator. It reads arrays from a file.
  mx.npx.save: Not an operator. It writes arrays to a file.
  mx.npx.random.seed: Not an operator. It sets the state of the samplers, and returns nothing.

operators:
  array:
    - use: nd
      call: mx.nd.array(shape_source({{ x }}, source), dtype="{{ dtype }}")
      modes: [imperative]
    - use: np
      call: mx.np.array(shape_source({{ x }}, source), dtype="{{ dtype }}")
      modes: [imperative]
  zeros, ones: {use: np, call: "mx.np.{{ op }}(shape, dtype='{{ dtype }}')"}
  full, full_of_tensor:
    use: np
    call: mx.np.full(shape, value, dtype="{{ dtype }}")
    unsupported:
      when: version("<1.7") and (op == "full_of_tensor" or dtype == "bool")
      reason: Before 1.7 the fill value is documented as a scalar, and bool is refused.
  zeros_like, ones_like:
    - {use: nd, call: "mx.nd.{{ op }}({{ x }})"}
    - {use: np, call: "mx.np.{{ op }}({{ x }})"}
  ones_like_as: {use: np, call: "mx.np.ones_like({{ x }}, dtype='{{ U }}')"}
  full_like: {use: np, call: "mx.np.full_like({{ x }}, value)"}
  eye:
    use: np
    call: mx.np.eye(rows, columns, k, dtype="{{ dtype }}")
    dtypes: [int8, uint8, int32, int64, float16, float32, float64]
    dtypes_reason: MXNet has no int16, and eye refuses bool with a list of the valid dtypes.
  identity_matrix: {use: np, call: "mx.np.identity(n, dtype='{{ dtype }}')"}
  indices: {use: np, call: "mx.np.indices(shape, dtype='{{ dtype }}')"}
  diag_indices_from:
    use: np
    name: mx.np.diag_indices_from
    call: |
      rows = mx.np.diag_indices_from({{ x }})
      mx.np.stack(rows) if isinstance(rows, tuple) else rows
  arange:
    - use: [nd, float16_steps]
      call: mx.nd.arange(start, stop, step, dtype="{{ dtype }}")
      unsupported:
        when: (stop - start) / step <= 0
        reason: The legacy arange refuses an empty interval ("Invalid range").
    - {use: [np, float16_steps], call: "mx.np.arange(start, stop, step, dtype='{{ dtype }}')"}
  arange_like:
    use: [np, float16_steps]
    call: mx.npx.arange_like({{ x }}, start=start, step=step, repeat=repeat, axis=axis)
  linspace: {use: np, call: "mx.np.linspace(start, stop, num, endpoint, dtype='{{ dtype }}')"}
  logspace: {use: np, call: "mx.np.logspace(start, stop, num, endpoint, base, dtype='{{ dtype }}')"}
  hanning, hamming, blackman:
    use: [np, float16_steps]
    call: mx.np.{{ op }}(length, dtype="{{ dtype }}")

  # A graph hands back only whole arrays, so the parts of a sparse form are read imperatively.
  dense_to_csr, dense_to_row_sparse:
    use: nd
    name: mx.nd.cast_storage
    call: shape_sparse_parts(mx.nd.cast_storage({{ x }}, "{{ op[9:] }}"))
    modes: [imperative]
  csr_to_dense:
    use: nd
    name: mx.nd.cast_storage
    rejects: []  # The parts of a sparse array are checked only by `check_format`.
    call: |
      parts = {{ values }}, {{ columns }}, {{ row_starts }}
      mx.nd.cast_storage(mx.nd.sparse.csr_matrix(parts, shape=shape), "default")
    modes: [imperative]
  row_sparse_to_dense:
    use: nd
    name: mx.nd.cast_storage
    call: |
      sparse = mx.nd.sparse.row_sparse_array(({{ values }}, {{ rows }}), shape=shape)
      mx.nd.cast_storage(sparse, "default")
    modes: [imperative]
    unsupported:
      when: 0 in shape[1:]
      reason: row_sparse_array refuses rows with no elements ("invalid shape").
  storage_round_trip:
    use: nd
    call: |
      result = {{ x }}
      for storage in through + ("default",):
          result = mx.nd.cast_storage(result, storage)
      result
    name: mx.nd.cast_storage
