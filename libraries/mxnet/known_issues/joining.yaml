# An issue has one witness, so a cause that several operators share is listed for each signature.
format: 1

anchors:
  - &no_bool
    kind: raises
    when: dtype == "bool"
    message: Unknown type enum 7|does not support bool type
    reason: There is no kernel for bool arrays, though elements are only moved. Cast to uint8 first.
  - &overwrites
    kind: value
    when: grad == ["add"]
    where: close(got, want - added_to)
    reason: With grad_req="add" the gradient replaces what its buffer held.
  - &no_gradient
    kind: raises
    checks: forward
    when: grad or mode == "hybridized"
    message: non-differentiable
    reason: >-
      No gradient is registered, so a backward pass fails. So does hybridizing, even for a forward
      pass alone.
  - &rounds_scalar
    kind: value
    when: U == "pyint" and abs(int(values)) > 2**53
    where: (want == values) & (got == values.astype("float64").astype("int64"))
    reason: A Python int passes through a double, so beyond 2^53 it loses its low bits.
  - &positive_zero
    kind: value
    when: U == "pyfloat" and values == 0 and signbit(values)
    where: (want == 0) & (got == 0)
    reason: A Python -0.0 is inserted as +0.0.
  - &refuses_scalar
    kind: raises
    checks: gradient
    when: U == "pyfloat" and not isfinite(values)
    message: Invalid Parameter format for val
    reason: A Python float is passed as text, and MXNet cannot parse a NaN or an infinity there.
  - &scalar_at_several
    kind: raises, crash, value, nonfinite
    arbitrary: The inserted values are read from a tensor that does not exist.
    message: data type do not match|Check failed|the worker (died|exited)
    reason: >-
      A Python number can be inserted at only one place. For more, MXNet reads a tensor that is
      not there, and raises or corrupts memory. Pass the value as an array.
  - &scalar_into_matrix
    modes: imperative
    kind: raises
    checks: gradient
    message: dimension do not match target dimension
    reason: >-
      A Python number cannot be inserted along an axis of a matrix at a slice or an array of places,
      even of one place. Give the place as an int.

issues:
  - id: concatenate-refuses-mixed-dtypes
    cause: mixed-dtypes-are-refused
    minor: true
    calls: mx.np.concatenate
    ops: concatenate_mixed
    kind: raises
    checks: forward
    when: T != U
    message: Type inconsistent|Non-uniform data type
    reason: Arrays of different dtypes are not promoted as in NumPy. Cast them first.
    witness: {dtype: float64+float32, inputs: {a: [1], b: [2]}, grad: write}

  - id: column-stack-of-a-computed-vector
    calls: mx.np.column_stack
    modes: hybridized
    kind: raises
    when: earlier and xs[0].ndim == 1
    message: new and old shape do not match|from.Size\(\) == to.Size\(\)
    reason: >-
      In a graph, a vector that another operator has computed is given a single element, and that
      operator then fails. Use np.stack(..., axis=1).
    witness: {dtype: float32, inputs: {xs: [[1, 2], [3, 4]]}, earlier: "negative[float32,2,normal]"}

  - id: split-overwrites-gradient
    cause: grad-req-add-overwrites
    calls: mx.np.split, mx.np.array_split
    ops: split, array_split
    <<: *overwrites
    witness: {dtype: float32, inputs: {x: [1, 2, 3]}, grad: add}
  - id: split-at-overwrites-gradient
    cause: grad-req-add-overwrites
    calls: mx.np.split, mx.np.array_split, mx.np.vsplit, mx.np.hsplit, mx.np.dsplit
    ops: split_at, vsplit, hsplit, dsplit
    <<: *overwrites
    witness: {dtype: float32, shapes: {x: 3x3x3}, attrs: "at=(1, 2)", grad: add}
  - id: split-refuses-index-past-the-end
    minor: true
    calls: mx.np.split, mx.np.array_split
    ops: split_at
    kind: raises
    checks: gradient
    when: at[1] > x.shape[axis]
    message: no less than the size of the axis
    reason: An index past the end raises, though the documentation promises an empty part.
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: "at=(1, 3)"}

  - id: insert-has-no-gradient
    cause: no-gradient-is-registered
    calls: mx.np.insert
    ops: insert
    <<: *no_gradient
    witness: {dtype: float32+float32, inputs: {x: [1, 2], values: 3}, attrs: at=1, grad: write}
  - id: insert-indexed-has-no-gradient
    cause: no-gradient-is-registered
    calls: mx.np.insert
    ops: insert_indexed
    <<: *no_gradient
    witness: {dtype: float32+float32, inputs: {x: [1, 2], at: [1], values: [3]}, grad: write}
  - id: insert-rounds-large-integers
    cause: python-number-through-float64
    calls: mx.np.insert
    ops: insert
    modes: imperative
    <<: *rounds_scalar
    witness: {dtype: int64+pyint, inputs: {x: [1], values: 9007199254740993}, attrs: at=0}
  - id: insert-indexed-rounds-large-integers
    cause: python-number-through-float64
    calls: mx.np.insert
    ops: insert_indexed
    modes: imperative
    <<: *rounds_scalar
    witness: {dtype: int64+pyint, inputs: {x: [1], at: 0, values: 9007199254740993}}
  - id: insert-refuses-nan
    minor: true
    versions: "<2"
    calls: mx.np.insert
    ops: insert
    <<: *refuses_scalar
    witness: {dtype: float32+pyfloat, inputs: {x: [1], values: nan}, attrs: at=0}
  - id: insert-indexed-refuses-nan
    cause: insert-refuses-nan
    minor: true
    versions: "<2"
    calls: mx.np.insert
    ops: insert_indexed
    <<: *refuses_scalar
    witness: {dtype: float32+pyfloat, inputs: {x: [1], at: 0, values: nan}}
  - id: insert-loses-negative-zero
    cause: python-negative-zero-is-lost
    minor: true
    calls: mx.np.insert
    ops: insert
    modes: imperative
    <<: *positive_zero
    witness: {dtype: float32+pyfloat, inputs: {x: [1], values: -0.0}, attrs: at=0}
  - id: insert-indexed-loses-negative-zero
    cause: python-negative-zero-is-lost
    minor: true
    calls: mx.np.insert
    ops: insert_indexed
    modes: imperative
    <<: *positive_zero
    witness: {dtype: float32+pyfloat, inputs: {x: [1], at: 0, values: -0.0}}
  - id: insert-scalar-by-slice
    cause: insert-scalar-at-several-places
    calls: mx.np.insert
    ops: insert
    modes: imperative
    <<: *scalar_at_several
    checks: gradient
    when: >-
      U in scalars and not isinstance(at, int)
      and len(range(x.size if axis is None else x.shape[axis])[slice(*at)]) != 1
    witness: {dtype: int32+pyint, inputs: {x: [1, 2], values: 3}, attrs: "at=(0, 2, 1)"}
  - id: insert-scalar-by-indices
    cause: insert-scalar-at-several-places
    calls: mx.np.insert
    ops: insert_indexed
    modes: imperative
    <<: *scalar_at_several
    checks: gradient
    when: U in scalars and at.size != 1
    witness: {dtype: int32+pyint, inputs: {x: [1, 2], at: [0, 1], values: 3}}
  - id: insert-scalar-by-slice-into-a-matrix
    cause: insert-scalar-into-a-matrix
    minor: true
    calls: mx.np.insert
    ops: insert
    <<: *scalar_into_matrix
    when: U in scalars and not isinstance(at, int) and x.ndim > 1 and axis is not None
    witness: {dtype: int32+pyint, shapes: {x: 2x2}, inputs: {values: 3}, attrs: "at=(0, 1, 1), axis=1"}
  - id: insert-scalar-by-indices-into-a-matrix
    cause: insert-scalar-into-a-matrix
    minor: true
    calls: mx.np.insert
    ops: insert_indexed
    <<: *scalar_into_matrix
    when: U in scalars and at.ndim and x.ndim > 1 and axis is not None
    witness: {dtype: int32+pyint, shapes: {x: 2x2}, inputs: {at: [1], values: 3}, attrs: axis=1}
  - id: insert-scalar-by-indices-has-no-symbol
    minor: true
    versions: "<2"
    calls: mx.np.insert
    ops: insert_indexed
    modes: hybridized
    kind: raises
    checks: gradient
    when: U in scalars
    message: argument name values not found
    reason: Inserting a Python number at an array of indices cannot be traced into a graph.
    witness: {dtype: float32+pyfloat, inputs: {x: [1, 2], at: [1], values: 3}}

  - id: delete-has-no-gradient
    cause: no-gradient-is-registered
    calls: mx.np.delete
    ops: delete
    <<: *no_gradient
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: at=0, grad: write}
  - id: delete-indexed-has-no-gradient
    cause: no-gradient-is-registered
    calls: mx.np.delete
    ops: delete_indexed
    <<: *no_gradient
    witness: {dtype: float32+int64, inputs: {x: [1, 2], at: [0]}, grad: write}
  - id: delete-ignores-negative-indices
    calls: mx.np.delete
    ops: delete_indexed
    modes: imperative
    kind: shape
    when: (at < 0).any()
    reason: Negative indices in an array are ignored without a word, so their elements stay.
    witness: {dtype: float32+int64, inputs: {x: [1, 2], at: [-1]}}

  # bool
  - id: stacking-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.vstack, mx.np.row_stack, mx.np.hstack, mx.np.dstack, mx.np.column_stack
    <<: *no_bool
    witness: {dtype: bool, inputs: {xs: [[1, 0], [0, 1]]}}
  - id: split-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.split, mx.np.array_split
    ops: split, array_split
    <<: *no_bool
    witness: {dtype: bool, inputs: {x: [1, 0, 1]}}
  - id: split-at-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.split, mx.np.array_split, mx.np.vsplit, mx.np.hsplit, mx.np.dsplit
    ops: split_at, vsplit, hsplit, dsplit
    <<: *no_bool
    witness: {dtype: bool, shapes: {x: 3x3x3}, attrs: "at=(1, 2)"}
  - id: insert-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.insert
    modes: imperative
    ops: insert
    <<: *no_bool
    witness: {dtype: bool+bool, inputs: {x: [1, 0], values: 1}, attrs: at=1}
  - id: insert-indexed-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.insert
    modes: imperative
    ops: insert_indexed
    <<: *no_bool
    witness: {dtype: bool+bool, inputs: {x: [1, 0], at: [1], values: [1]}}
  - id: delete-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.delete
    modes: imperative
    ops: delete
    <<: *no_bool
    witness: {dtype: bool, inputs: {x: [1, 0, 1]}, attrs: at=1}
  - id: delete-indexed-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.delete
    modes: imperative
    ops: delete_indexed
    <<: *no_bool
    witness: {dtype: bool+int64, inputs: {x: [1, 0], at: [1]}}
