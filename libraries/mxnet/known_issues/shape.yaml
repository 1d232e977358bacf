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
  - &negative_axis
    kind: raises
    checks: gradient
    message: index = -\d+ must be in range
    reason: A negative axis fails an internal check. Count axes from the front.
  - &unwritten
    kind: value
    where: (want == 0) & (got == buffer)
    reason: If the result is empty, the gradient keeps its old contents where zeros belong.
  - &empty_gradient
    kind: raises
    message: Shape size mismatch|new and old shape do not match
    reason: The backward pass fails an internal check on an empty array.
  - &onednn_empty
    device: cpu
    target: options.get("onednn") != "off"
    kind: raises
    checks: gradient
    message: "Check failed: delay_alloc"
    reason: >-
      The oneDNN kernel fails an internal check on an empty result. The error surfaces at a later
      wait, so it may seem to come from another operator.
  - &pad_one_pair
    kind: raises
    checks: gradient
    when: not isinstance(width, int) and (x.ndim == 1 or np.size(width) == 2)
    message: index = [12] must be in range
    reason: >-
      A pad_width of one pair fails an internal check, though it is documented: ((before, after),)
      for a vector, and either spelling of one pair for all axes.
  - &pad_gradient
    kind: raises
    message: Other modes are not supported
    reason: Only the constant mode has a backward pass, which the documentation does not say.

issues:
  - id: reshape-like-refuses-rank-0
    minor: true
    calls: mx.nd.reshape_like, mx.npx.reshape_like
    kind: raises
    checks: gradient
    when: not (x.ndim and like.ndim)
    message: Invalid begin, end
    reason: Neither input may have rank 0, since its range of axes is then taken for an invalid one.
    witness: {dtype: float32+float32, inputs: {x: 2, like: [1]}}
  - id: reshape-onednn-empty
    cause: onednn-refuses-empty-arrays
    minor: true
    versions: ">=1.7,<2"
    calls: mx.nd.Reshape
    ops: regroup
    <<: *onednn_empty
    when: &onednn_dtypes not x.size and dtype in ("int8", "uint8", "float32")
    witness: {dtype: float32, shapes: {x: 0x3}, attrs: "steps=(rest, 1)"}
  - id: flatten-onednn-empty
    cause: onednn-refuses-empty-arrays
    minor: true
    versions: ">=1.7,<2"
    calls: mx.nd.Flatten, mx.npx.batch_flatten
    ops: batch_flatten
    <<: *onednn_empty
    when: *onednn_dtypes
    witness: {dtype: float32, shapes: {x: 0x3}}
  - id: atleast-gradient-is-zero
    cause: gradient-is-silently-zero
    calls: mx.np.atleast_1d, mx.np.atleast_2d, mx.np.atleast_3d
    kind: value
    when: grad != ["null"]
    where: got == added_to
    reason: No gradient passes, and nothing says so. Use reshape or expand_dims in training.
    witness: {dtype: float32, inputs: {x: [1, 2]}, grad: write}

  - id: transpose-refuses-negative-axes
    cause: negative-axes-are-refused
    minor: true
    calls: mx.nd.transpose
    <<: *negative_axis
    when: axes and min(axes) < 0
    witness: {dtype: float64, inputs: {x: [[1, 2]]}, attrs: "axes=(-1, 0)"}
  - id: moveaxis-refuses-adding-gradient
    calls: mx.np.moveaxis
    kind: raises
    when: grad == ["add"]
    message: Moveaxis does not support inplace
    reason: The backward pass fails with grad_req="add". Use transpose.
    witness: {dtype: float32, inputs: {x: [[1, 2]]}, attrs: "source=0, destination=1", grad: add}
  - &reverse_negative_axes
    id: reverse-refuses-negative-axes
    cause: negative-axes-are-refused
    minor: true
    calls: mx.nd.reverse
    <<: *negative_axis
    when: axis is not None and np.min(axis) < 0
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: axis=-1}
  - {<<: *reverse_negative_axes, id: flip-refuses-negative-axes, calls: mx.np.flip, versions: "<2"}
  - id: flip-overwrites-gradient
    cause: grad-req-add-overwrites
    calls: mx.nd.reverse, mx.np.flip, mx.np.flipud, mx.np.fliplr
    <<: *overwrites
    witness: {dtype: float32, inputs: {x: [[1, 2], [3, 4]]}, grad: add}
  - id: roll-refuses-repeated-axis
    minor: true
    calls: mx.np.roll
    kind: raises
    checks: gradient
    when: isinstance(axis, tuple) and len(set(np.mod(axis, x.ndim))) < len(axis)
    message: axes have duplicates
    reason: An axis cannot be named twice, where NumPy adds its shifts. Add them yourself.
    witness: {dtype: float32, inputs: {x: [1, 2, 3]}, attrs: "shift=(1, 1), axis=(0, 0)"}
  - id: rot90-gradient-turns-the-wrong-way
    calls: mx.np.rot90
    kind: value
    when: k % 2 and grad != ["null"]
    where: close(got, want_if(k=-k) - added_to)
    reason: The backward pass turns by k again and not back, so for odd k it is upside down.
    witness: {dtype: float32, inputs: {x: [[1, 2], [3, 4]]}, grad: write}
  - id: rot90-overwrites-gradient
    cause: grad-req-add-overwrites
    calls: mx.np.rot90
    <<: *overwrites
    when: grad == ["add"] and k % 4 == 2
    witness: {dtype: float32, inputs: {x: [[1, 2], [3, 4]]}, attrs: k=2, grad: add}

  - id: tile-empty-leaves-gradient-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.np.tile
    <<: *unwritten
    when: 0 in reps and grad == ["write"]
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: "reps=(0,)", grad: write}
  - id: repeat-zero-times-flattens
    minor: true
    calls: mx.nd.repeat, mx.np.repeat
    kind: shape
    when: repeats == 0 and axis is not None and x.ndim > 1
    reason: With no repeats the result has the shape (0,), and loses the other axes.
    witness: {dtype: float32, inputs: {x: [[1, 2]]}, attrs: "repeats=0, axis=0"}
  - &repeat_unwritten
    id: repeat-empty-leaves-gradient-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.nd.repeat
    <<: *unwritten
    when: repeats == 0 and grad == ["write"]
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: repeats=0, grad: write}
  - {<<: *repeat_unwritten, id: np-repeat-leaves-gradient-unwritten, calls: mx.np.repeat, versions: "<2"}
  - &repeat_raises
    id: repeat-empty-gradient-raises
    minor: true
    calls: mx.nd.repeat
    <<: *empty_gradient
    when: not x.size
    witness: {dtype: float64, shapes: {x: 0x3}, attrs: repeats=2, grad: write}
  - <<: *repeat_raises
    id: np-repeat-empty-gradient-raises
    cause: repeat-empty-gradient-raises
    calls: mx.np.repeat
    versions: "<2"
  - id: resize-has-no-gradient
    cause: no-gradient-is-registered
    calls: mx.np.resize
    kind: raises
    when: grad != ["null"]
    message: kCustomOpBackward
    reason: It runs in NumPy behind a custom operator that has no backward pass.
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: shape=3, grad: write}
  - id: broadcast-axis-refuses-negative-axes
    cause: negative-axes-are-refused
    minor: true
    calls: mx.nd.broadcast_axis
    <<: *negative_axis
    when: min(axes) < 0
    witness: {dtype: float32, inputs: {x: [1]}, attrs: "axes=(-1,), sizes=(2,)"}
  - id: broadcast-axis-empty-on-two-axes
    minor: true
    calls: mx.nd.broadcast_axis
    kind: raises
    checks: gradient
    when: not x.size and len(axes) > 1
    message: new and old shape do not match
    reason: Broadcasting an empty array along several axes fails an internal check.
    witness: {dtype: float32, shapes: {x: 1x0x1}, attrs: "axes=(2, 0), sizes=(1, 2)"}
  - id: broadcast-axis-empty-gradient-raises
    cause: broadcast-empty-gradient-raises
    minor: true
    calls: mx.nd.broadcast_axis
    <<: *empty_gradient
    when: not x.size
    witness: {dtype: float64, shapes: {x: 0x1}, attrs: "axes=(1,), sizes=(3,)", grad: write}
  - id: broadcast-like-empty-gradient-raises
    cause: broadcast-empty-gradient-raises
    minor: true
    calls: mx.nd.broadcast_like
    <<: *empty_gradient
    when: not x.size
    witness: {dtype: float64+float64, shapes: {x: 0x3, like: 0x3}, grad: write}
  - id: broadcast-arrays-empty-leaves-gradient-unwritten
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.np.broadcast_arrays
    <<: *unwritten
    when: not (a.size and b.size) and "write" in grad
    witness: {dtype: float32, inputs: {b: [1]}, shapes: {a: 0x3}, grad: write}
  - id: meshgrid-empty-gradient-is-garbage
    cause: empty-result-leaves-gradient-unwritten
    calls: mx.np.meshgrid
    kind: value, nonfinite
    when: not (a.size and b.size and c.size)
    arbitrary: The result is memory that nothing has written.
    reason: If one vector is empty, the gradients of the others come from unwritten memory.
    witness: {dtype: float32, inputs: {b: [1, 2], c: [1, 2]}, shapes: {a: "0"}, grad: write}

  - id: pad-refuses-one-pair
    minor: true
    versions: "<2"
    calls: mx.np.pad
    ops: pad
    <<: *pad_one_pair
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: "width=((1, 1),)"}
  - id: pad-extreme-refuses-one-pair
    cause: pad-refuses-one-pair
    minor: true
    versions: "<2"
    calls: mx.np.pad
    ops: pad_extreme
    <<: *pad_one_pair
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: "width=((1, 1),), fill=maximum"}
  - id: pad-refuses-int-width
    minor: true
    calls: mx.np.pad
    ops: pad
    kind: raises
    checks: gradient
    when: isinstance(width, int)
    message: must be tuple
    reason: An int for pad_width raises, though the documentation gives it as a shortcut.
    witness: {dtype: float32, inputs: {x: [[1, 2]]}, attrs: width=1}
  - id: pad-ignores-constant-values
    versions: "<2"
    calls: mx.np.pad
    ops: pad
    kind: value
    when: value != 0
    where: (got == 0) & ~np.pad(np.ones(x.shape, bool), width)
    reason: constant_values is ignored, and the padding is always zeros.
    witness: {dtype: float32, inputs: {x: [[1]]}, attrs: "width=((1, 0), (0, 0)), value=3"}
  - id: pad-has-no-gradient
    versions: "!=1.7.*"
    calls: mx.np.pad
    ops: pad
    <<: *pad_gradient
    when: fill != "constant"
    witness:
      {dtype: float32, inputs: {x: [[1]]}, attrs: "width=((1, 0), (0, 0)), fill=edge", grad: write}
  - id: pad-extreme-has-no-gradient
    cause: pad-has-no-gradient
    versions: "!=1.7.*"
    calls: mx.np.pad
    ops: pad_extreme
    <<: *pad_gradient
    when: grad != ["null"]
    witness:
      dtype: float32
      inputs: {x: [[1]]}
      attrs: width=((1, 0), (0, 0)), fill=maximum
      grad: write
  - id: pad-extreme-drops-nan
    cause: maximum-drops-nan
    calls: mx.np.pad
    ops: pad_extreme
    kind: nonfinite
    where: isnan(want) & ~np.pad(np.ones(x.shape, bool), width) & np.isin(got, x)
    reason: The maximum and minimum skip a NaN, unless it comes first.
    witness: {dtype: float32, inputs: {x: [[1, nan]]}, attrs: "width=((0, 0), (1, 0)), fill=maximum"}

  - id: slice-onednn-does-not-clamp
    cause: onednn-slice-bounds
    minor: true
    versions: ">=1.7"
    calls: mx.nd.slice, mx.npx.slice
    ops: slice
    device: cpu
    target: options.get("onednn") != "off"
    kind: raises
    checks: gradient
    when: dtype == "float32" and any(b is not None and b < -n for b, n in zip(begin, x.shape))
    message: could not construct a sub-memory
    reason: In float32 a start before the first element raises, where other dtypes clamp it.
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: "begin=(-3,), end=(2,)"}
  - id: slice-onednn-empty
    cause: onednn-refuses-empty-arrays
    minor: true
    versions: ">=1.7"
    calls: mx.nd.slice, mx.npx.slice
    ops: slice
    <<: *onednn_empty
    when: >-
      dtype == "float32" and x.size and not step
      and not x[tuple(map(slice, begin, end))].size
    witness: {dtype: float32, inputs: {x: [1, 2]}, attrs: "begin=(2,), end=(1,)"}
  - id: crop-overwrites-gradient
    cause: grad-req-add-overwrites
    calls: mx.nd.Crop
    <<: *overwrites
    when: "'add' in grad"
    witness: {dtype: float32, shapes: {x: 1x1x2x2}, attrs: "size=(1, 1)", grad: add}
  - id: diagflat-refuses-rank-0
    minor: true
    calls: mx.np.diagflat
    kind: raises
    checks: gradient
    when: x.ndim == 0
    message: Diagonal does not exist
    reason: An array of rank 0 is refused, though the input is documented as flattened first.
    witness: {dtype: float32, inputs: {x: 2}}
  - id: diagflat-empty-reads-past-the-end
    calls: mx.np.diagflat
    kind: shape, crash, raises
    checks: gradient
    when: not x.size and x.ndim > 1
    message: Check failed|cannot reshape|the worker (died|exited)
    reason: >-
      An axis of size 0 is left out when the elements are counted. The result is too large, and
      filling it from an empty array can end the process.
    witness: {dtype: float32, shapes: {x: 0x3}}

  # bool
  - id: rearranging-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: >-
      mx.np.transpose, mx.np.flip, mx.np.flipud, mx.np.fliplr, mx.np.rot90, mx.np.diag,
      mx.np.diagflat, mx.np.diagonal, mx.np.tril
    <<: *no_bool
    witness: {dtype: bool, inputs: {x: [[1, 0], [1, 1]]}}
  - id: swapaxes-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.swapaxes
    <<: *no_bool
    witness: {dtype: bool, inputs: {x: [[1, 0], [1, 1]]}, attrs: "axis1=0, axis2=1"}
  - id: moveaxis-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.moveaxis
    <<: *no_bool
    witness: {dtype: bool, inputs: {x: [[1, 0], [1, 1]]}, attrs: "source=0, destination=1"}
  - id: roll-refuses-bool
    cause: no-kernel-for-bool
    minor: true
    calls: mx.np.roll
    <<: *no_bool
    witness: {dtype: bool, inputs: {x: [1, 0, 1]}, attrs: shift=1}
