format: 1
issues:
  - id: where-scalar-gradient-is-inverted
    calls: mx.np.where
    ops: where_scalar
    versions: ">=1.7,<2"
    kind: value
    when: grad != ["null"]
    where: as_if(value_if=not value_if)
    reason: >-
      When one branch is a Python scalar, the other gets its gradient at the places where the
      scalar was chosen, and not at its own. Pass the scalar as an array.
    witness: {dtype: float32+bool, inputs: {condition: [true, false], x: [1, 2]}, attrs: "value=-1.0", grad: write}

  - id: where-scalar-empty-leaves-gradient-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.np.where
    ops: where_scalar
    versions: '>=1.7,<2'
    kind: value
    when: not condition.size and grad == ["write"]
    where: got == buffer
    reason: When the result has no elements, the array's gradient keeps what its buffer held.
    witness: {dtype: float32+bool, inputs: {x: [1]}, shapes: {condition: 0}, attrs: "value=-1.0", grad: write}

  - id: where-scalar-adds-scratch-memory-to-gradient
    cause: where-grad-req-add-reads-scratch
    calls: mx.np.where
    ops: where_scalar
    versions: '>=1.7,<2'
    kind: value, nonfinite
    when: grad == ["add"] and x.size < condition.size
    arbitrary: It depends on what earlier calls left in scratch memory.
    reason: >-
      With grad_req="add", an array that was broadcast against the condition also gets whatever
      MXNet's scratch memory held.
    witness: {dtype: float32+bool, inputs: {condition: [true, false], x: [1]}, attrs: "value=-1.0", grad: add, intermittent: true}

  - id: where-adds-scratch-memory-to-gradient
    cause: where-grad-req-add-reads-scratch
    calls: mx.np.where
    ops: where
    versions: ">=1.7"
    kind: [value, nonfinite]
    when: '"add" in grad'
    where: np.any(added_to) and want.shape != np.broadcast_shapes(condition.shape, x.shape, y.shape)
    arbitrary: It depends on what earlier calls left in scratch memory.
    reason: >-
      With grad_req="add", a branch that was broadcast also gets whatever MXNet's scratch memory
      held, such as the other branch's gradient.
    witness: {dtype: float32+bool, inputs: {condition: [true, false], x: [1], y: [2]}, grad: add}

  - id: where-broadcasts-empty-axis-to-one
    calls: mx.np.where
    ops: where
    versions: ">=1.7"
    checks: gradient
    kind: [crash, raises, shape]
    message: ^the worker|^shape is|cannot reshape array of size 0|ctx.dev_mask
    when: any(one.size for one in inputs) and not all(one.size for one in inputs)
    reason: >-
      An axis of size 0 against one of size 1 gives 1, not 0. The call then reads the empty operand,
      and usually crashes.
    witness: {dtype: float32+bool, inputs: {condition: [true], x: [1]}, shapes: {y: "0"}}

  - id: one-hot-narrows-int64-indices
    cause: index-is-cut-to-32-bits
    calls: mx.nd.one_hot, mx.npx.one_hot
    ops: one_hot
    versions: "<2"
    kind: value
    when: U == "int64"
    where: np.expand_dims(abs(indices) >= 2**31, axis) & (got == on_value)
    reason: An int64 index is cut to 32 bits, so 2^32 turns on place 0.
    witness: {dtype: float32+int64, inputs: {indices: [4294967296]}, attrs: "depth=2"}

  - id: take-refuses-negative-indices
    calls: mx.np.take
    ops: take
    checks: gradient
    kind: raises
    message: indices out of bound
    when: mode == "raise" and (indices < 0).any()
    reason: >-
      In its default mode, take refuses an index that counts from the end, although it is documented
      to do what indexing with an array does. Use mode="wrap".
    witness: {dtype: float32+int64, inputs: {x: [1, 2], indices: [-1]}}

  - id: take-bound-overflows-index-dtype
    calls: mx.nd.take, mx.np.take
    ops: take
    checks: gradient
    kind: raises
    message: indices out of bound
    when: mode == "raise" and U == "int8" and (x.size if axis is None else x.shape[axis]) > 128
    reason: >-
      The axis's length is converted to the indices' dtype for the bounds check, so valid int8
      indices into a long axis are refused.
    witness: {dtype: float32+int8, inputs: {indices: [5]}, shapes: {x: "130"}, attrs: "axis=0"}

  - id: take-nothing-leaves-gradient-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.nd.take, mx.np.take
    ops: take
    versions: "<2"
    kind: value
    when: indices.size == 0 and grad == ["write"]
    where: got == buffer
    reason: With no indices, the gradient's buffer keeps its old values and is not set to zero.
    witness: {dtype: float32+int32, inputs: {x: [1, 2]}, shapes: {indices: "0"}, attrs: "axis=0", grad: write}

  - id: pick-from-vector-has-no-rank-0
    calls: mx.nd.pick, mx.npx.pick
    ops: pick
    checks: gradient
    kind: [raises, shape]
    message: inferring shapes failed|^shape is \(1,\)
    when: x.ndim == 1
    reason: >-
      Under NumPy's shape semantics, picking from a vector with an index of rank 0 fails to infer
      its shape or, in a graph, gives the shape (1,).
    witness: {dtype: float32+int32, inputs: {x: [1, 2], indices: 1}}

  - id: pick-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.npx.pick
    ops: pick
    versions: "<2"
    kind: raises
    message: Unknown type enum 7
    when: dtype == "bool"
    reason: There is no kernel for bool data, although take and gather_nd have one.
    witness: {dtype: bool+int32, inputs: {x: [[true, false]], indices: [0]}}

  - id: pick-narrows-int64-indices
    cause: index-is-cut-to-32-bits
    calls: mx.nd.pick, mx.npx.pick
    ops: pick
    versions: "<2"
    kind: value
    when: U == "int64"
    where: (abs(indices) >= 2**31).reshape(want.shape) & as_if(indices=indices.astype("int32"))
    reason: An int64 index is cut to 32 bits before it is clipped or wrapped.
    witness: {dtype: float32+int64, inputs: {x: [[1, 2]], indices: [4294967296]}}

  - id: batch-take-cannot-be-hybridized
    cause: no-gradient-is-registered
    calls: mx.nd.batch_take
    ops: take_per_row
    versions: "<2"
    modes: hybridized
    kind: raises
    message: non-differentiable
    when: mode == "hybridized"
    reason: It registers no gradient, so a graph that holds it is refused even for inference. Use pick.
    witness: {dtype: float32+int32, inputs: {x: [[1, 2]], indices: [1]}}

  - id: batch-take-empty-crashes
    calls: mx.nd.batch_take
    ops: take_per_row
    versions: "<2"
    modes: imperative
    kind: crash
    signal: SIGFPE
    when: x.size == 0
    reason: A matrix with no rows causes a division by zero.
    witness: {dtype: float32+int32, shapes: {x: 0x3, indices: "0"}}

  - id: gather-nd-gradient-of-negative-index
    calls: mx.nd.gather_nd, mx.npx.gather_nd
    ops: gather_nd
    versions: ">=1.7"
    kind: value
    when: (indices < 0).any() and grad != ["null"]
    where: >-
      abs(got - added_to - np.bincount( np.maximum(1 + np.arange(row := np.prod(x.shape[(axes :=
      indices.shape[index_axis]):], dtype=int)) + (np.moveaxis(indices.astype(int), index_axis, -1)
      @ np.array(x.strides[:axes]) // x.itemsize)[..., None], 0).ravel(), cotangents[0].ravel(),
      x.size + 1 )[1:].reshape(x.shape)) <= 2 * bound.max() + np.finfo(dtype).eps *
      abs(cotangents[0]).sum()
    reason: >-
      The forward pass counts a negative index from the end, and the backward pass does not. It adds
      to the wrong element, or to memory before the gradient's buffer.
    witness: {dtype: float32+int32, inputs: {x: [[1, 2], [3, 4]], indices: [[1], [-1]]}, grad: write}

  - id: subscript-gradient-of-negative-index
    cause: gather-nd-gradient-of-negative-index
    calls: mx.np.ndarray.__getitem__
    ops: subscript_arrays
    kind: value
    when: (-1 in key or any((one < 0).any() for one in inputs[1:])) and grad != ["null"]
    where: abs(got - added_to).sum() <= 1.01 * abs(cotangents[0]).sum() + bound.sum()
    reason: >-
      Indexing with arrays uses gather_nd, whose backward pass adds a negative index's gradient to
      the wrong element, or to memory before the buffer.
    witness: {dtype: float32+int32, inputs: {x: [[1, 2], [3, 4]], first: [1], second: [-1]}, attrs: "key=(tensor,tensor)", grad: write}

  - id: gather-nd-gradient-writes-before-its-buffer
    cause: gather-nd-gradient-of-negative-index
    calls: mx.nd.gather_nd, mx.npx.gather_nd
    ops: gather_nd
    versions: ">=1.7"
    kind: overrun
    when: (indices < 0).any() and grad != ["null"]
    reason: &before_the_buffer >-
      The gradient of a negative index may be added to the memory before the buffer, which corrupts
      another array or the heap. Wrap the indices yourself.
    witness: {dtype: float32+int32, inputs: {x: [1, 2], indices: [[-1]]}, grad: write}

  - id: subscript-gradient-writes-before-its-buffer
    cause: gather-nd-gradient-of-negative-index
    calls: mx.np.ndarray.__getitem__
    ops: subscript_arrays
    kind: overrun
    when: (-1 in key or any((one < 0).any() for one in inputs[1:])) and grad != ["null"]
    reason: *before_the_buffer
    witness: {dtype: float32+int32, inputs: {x: [1, 2], first: [-1]}, attrs: "key=(tensor,)", grad: write}

  - id: gather-nd-refuses-empty-axis
    minor: true
    calls: mx.nd.gather_nd, mx.npx.gather_nd
    ops: gather_nd
    versions: ">=1.7"
    checks: gradient
    kind: raises
    message: &empty_axis index 0 is out of bounds for axis 0 with size 0
    when: x.shape[0] == 0
    reason: Gathering no points from an empty axis reports an index 0 that nobody gave.
    witness: {dtype: float32+int32, shapes: {x: 0x3, indices: 1x0}}

  - id: subscript-array-refuses-empty-axis
    cause: gather-nd-refuses-empty-axis
    minor: true
    calls: mx.np.ndarray.__getitem__
    ops: subscript_arrays
    versions: ">=1.7"
    checks: gradient
    kind: raises
    message: *empty_axis
    when: x.shape[0] == 0
    reason: Indexing an empty axis with an empty array reports an index 0 that nobody gave.
    witness: {dtype: float32+int32, shapes: {x: 0x3, first: "0"}, attrs: "key=(tensor,)"}

  - id: scatter-nd-gradient-refuses-empty-axis
    cause: gather-nd-refuses-empty-axis
    minor: true
    calls: mx.nd.scatter_nd
    ops: scatter_nd
    versions: ">=1.7"
    kind: raises
    message: *empty_axis
    when: shape[0] == 0
    reason: The backward pass of scattering no points into an empty axis reports an index 0.
    witness: {dtype: float32+int32, shapes: {x: 0x3, indices: 1x0}, attrs: "shape=(0,3)", grad: write}

  - id: ravel-multi-index-overflows-32-bits
    cause: index-is-cut-to-32-bits
    calls: mx.nd.ravel_multi_index
    ops: ravel_multi_index
    versions: "<2"
    kind: value
    where: (want >= 2**31) & ((want - got) % 2**32 == 0)
    reason: Flat indices are computed in 32 bits and wrap silently, even for an int64 or float64 result.
    witness: {dtype: int64, inputs: {indices: [[70000], [1]]}, attrs: "shape=(70001,70001)"}

  - id: unravel-index-overflows-32-bits
    cause: index-is-cut-to-32-bits
    calls: mx.nd.unravel_index
    ops: unravel_index
    versions: "<2"
    kind: value
    where: >-
      (indices >= 2**31) & (np.tensordot(np.cumprod((1, *shape[:0:-1]))[::-1], got, 1) ==
      indices.astype("int32"))
    reason: A flat index is cut to 32 bits before it is divided.
    witness: {dtype: int64, inputs: {indices: [4900070001]}, attrs: "shape=(70001,70001)"}

  - id: unravel-index-overruns-above-rank-1
    calls: mx.nd.unravel_index
    ops: unravel_index
    versions: "<2"
    kind: [shape, crash]
    when: indices.ndim > 1
    reason: >-
      The output is sized for the indices' first axis alone and then filled for all of them, which
      writes past its end.
    witness: {dtype: int32, inputs: {indices: [[1, 2]]}, attrs: "shape=(7,)"}

  - id: ravel-multi-index-empty-crashes
    cause: ravel-of-no-points-crashes
    calls: mx.nd.ravel_multi_index
    ops: ravel_multi_index
    versions: "<2"
    kind: crash
    signal: SIGFPE
    when: indices.size == 0
    reason: A batch of no points causes a division by zero.
    witness: {dtype: int32, shapes: {indices: 2x0}, attrs: "shape=(2,3)"}

  - id: unravel-index-empty-crashes
    cause: ravel-of-no-points-crashes
    calls: mx.nd.unravel_index
    ops: unravel_index
    versions: "<2"
    kind: crash
    signal: SIGFPE
    when: indices.size == 0
    reason: A batch of no indices causes a division by zero.
    witness: {dtype: int32, shapes: {indices: "0"}, attrs: "shape=(2,3)"}

  - id: unravel-index-refuses-rank-0
    cause: rank-0-is-taken-for-an-unknown-shape
    minor: true
    calls: mx.nd.unravel_index
    ops: unravel_index
    versions: "<2"
    kind: raises
    message: inferring shapes failed
    when: indices.ndim == 0
    reason: No shape is inferred for a single index of rank 0.
    witness: {dtype: int32, inputs: {indices: 3}, attrs: "shape=(2,3)"}

  - id: subscript-refuses-start-above-stop
    minor: true
    calls: mx.np.ndarray.__getitem__
    ops: subscript
    modes: imperative
    checks: gradient
    kind: raises
    message: Invalid slicing range
    when: >-
      len(key) == 1 and type(key[0]) is tuple and key[0][2] is None
      and (ends := slice(*key[0]).indices(len(x)))[0] > ends[1]
    reason: x[2:1] raises, where NumPy gives an empty array.
    witness: {dtype: float32, inputs: {x: [1, 2, 3]}, attrs: "key=((2,1,None),)"}

  - id: subscript-symbol-minus-one
    calls: mx.np.ndarray.__getitem__
    ops: subscript
    versions: ">=1.7,<2"
    modes: hybridized
    checks: gradient
    kind: raises
    message: should only be used to skip dimension size 1
    when: key == (-1,)
    reason: In a graph, x[-1] becomes the empty slice x[-1:0], and fails. Write x[-1,].
    witness: {dtype: float32, inputs: {x: [1, 2, 3]}, attrs: "key=(-1,)"}

  - id: subscript-symbol-onednn-slice-bounds
    cause: onednn-slice-bounds
    minor: true
    calls: mx.np.ndarray.__getitem__
    ops: subscript
    versions: ">=1.7,<2"
    modes: hybridized
    checks: gradient
    device: cpu
    target: options.get("onednn") != "off"
    kind: raises
    message: delay_alloc|could not construct a sub-memory
    when: >-
      dtype == "float32" and len(key) == 1 and type(key[0]) is tuple and key[0][2] is None
      and (not range(len(x))[slice(*key[0])] or (key[0][0] or 0) < -len(x))
    reason: In a graph, oneDNN's slice fails if the result is empty or the start lies before the axis.
    witness: {dtype: float32, inputs: {x: [1, 2, 3]}, attrs: "key=((-5,2,None),)"}

  - id: subscript-symbol-empty-key-has-no-gradient
    minor: true
    calls: mx.np.ndarray.__getitem__
    ops: subscript
    versions: ">=1.7"
    modes: hybridized
    kind: raises
    message: not in a computational graph
    when: key == ()
    reason: x[()] is x itself, and a graph whose output is its input cannot be differentiated.
    witness: {dtype: float32, inputs: {x: 1}, attrs: "key=()", grad: write}

  - id: subscript-new-axis-misplaced
    calls: mx.np.ndarray.__getitem__
    ops: subscript_arrays
    kind: shape
    when: None in key and first.ndim > 1
    reason: A None after an index array of rank 2 or more puts its new axis in the wrong place.
    witness: {dtype: float32+int32, shapes: {x: 2x2x3, first: 2x3}, attrs: "key=((None,None,None),tensor,None)"}

  - id: subscript-mask-of-empty-array-crashes
    calls: mx.np.ndarray.__getitem__
    ops: subscript_mask
    versions: "<2"
    checks: gradient
    kind: [crash, raises]
    message: ^the worker|ctx.dev_mask
    when: mask.size == 0
    reason: Indexing an empty array with its empty mask crashes.
    witness: {dtype: float32, shapes: {x: 0x3, mask: "0"}, attrs: "key=(tensor,)"}

  - id: subscript-assign-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.ndarray.__setitem__
    ops: subscript_assign
    versions: "<2"
    kind: raises
    message: Unknown type enum 7
    when: dtype == "bool"
    reason: An array cannot be assigned to a part of a bool array that is not contiguous.
    witness: {dtype: bool, inputs: {x: [true, true, true], values: [false, false]}, attrs: "key=((None,None,2),)"}

  - id: subscript-assign-refuses-start-above-stop
    cause: subscript-refuses-start-above-stop
    minor: true
    calls: mx.np.ndarray.__setitem__
    ops: subscript_assign
    kind: raises
    message: AssertionError
    when: >-
      any(type(one) is tuple and not (span := range(*slice(*one).indices(size)))
      and span.start != span.stop for one, size in zip(key, x.shape))
    reason: Assigning to x[2:1] fails an assertion, where NumPy does nothing.
    witness: {dtype: float32, inputs: {x: [1, 2, 3]}, shapes: {values: "0"}, attrs: "key=((2,1,None),)"}

  - id: squeeze-refuses-rank-0
    minor: true
    calls: mx.nd.squeeze
    ops: squeeze
    checks: gradient
    kind: raises
    message: index = 0 must be in range
    when: x.ndim == 0
    reason: Under NumPy's shape semantics, an array of rank 0 fails an internal check.
    witness: {dtype: float32, inputs: {x: 1}}

  - id: broadcast-to-empty-leaves-gradient-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.np.broadcast_to
    ops: broadcast_to
    kind: value
    when: 0 in shape and grad == ["write"]
    where: got == buffer
    reason: When the result is empty, the gradient's buffer keeps its old values and is not set to zero.
    witness: {dtype: float32, inputs: {x: [1]}, attrs: "shape=(0,)", grad: write}

  - id: broadcast-to-empty-gradient-raises
    cause: broadcast-empty-gradient-raises
    minor: true
    calls: mx.nd.broadcast_to
    ops: broadcast_to
    versions: ">=1.8"
    kind: raises
    message: Shape size mismatch
    when: x.size == 0
    reason: The backward pass of an empty array fails an internal check.
    witness: {dtype: float32, shapes: {x: 0x1}, attrs: "shape=(0,3)", grad: write}

  - id: argmax-position-narrowed-before-astype
    cause: index-in-the-input-dtype
    calls: mx.np.argmax+astype
    ops: argmax_int32
    versions: ">=1.7,<2"
    kind: value
    when: dtype in ("int8", "uint8", "float16")
    where: (want.astype(dtype) != want) & (got == want.astype(dtype).astype(got.dtype))
    reason: argmax keeps the position in the input's dtype, which cannot hold a long axis's.
    witness: {dtype: int8, inputs: {x: [
      0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
      0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
      0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
      0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]}, attrs: "axis=0"}

  - id: unique-reordered-keeps-both-zeros
    cause: unique-tells-zeros-apart
    minor: true
    calls: mx.np.unique+argsort+take
    ops: unique_with_counts
    versions: ">=1.7"
    kind: shape
    when: len(set(signbit(x[x == 0]))) == 2
    reason: unique tells 0 from -0, and may list each of them several times.
    witness: {dtype: float32+int32, inputs: {x: ["0.0", "-0.0"]}}

  - id: topk-misorders-around-nan
    cause: nan-breaks-the-ordering
    calls: mx.nd.topk, mx.npx.topk
    ops: top_k, top_k_values, top_k_indices, top_k_mask
    kind: [value, nonfinite]
    when: isnan(x).any()
    where: >-
      (output == "out" or output.endswith("values")) and (axis is None or isnan(x).any(axis,
      keepdims=True)) & (isnan(got) | np.isin(got, x))
    reason: >-
      A NaN is not ranked first or last, but breaks the ordering, so that the other elements of its
      line may be wrong too.
    witness: {dtype: float32, inputs: {x: [1, nan, 3, nan, 2]}, attrs: "k=2"}
