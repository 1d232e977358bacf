# Tensors that are not contiguous, and `out=`.
format: 1
issues:
  - id: matmul-of-a-vector-restrides-its-output
    modes: default
    calls: torch.matmul
    kind: overrun, unwritten, value
    when: form == "strided_out" and a.ndim == 1 and b.ndim == 2
    where: >-
      where(np.arange(want.size) * 2 < want.size, close(got, np.resize(want[::2], want.shape), 8), got != got)
    reason: >-
      It resizes `out` to a matrix of one row, which makes it contiguous. The product is then written
      over the memory between the elements of the view that was given.
    witness: {dtype: float32, inputs: {a: [1], b: [[1, 2]]}, form: strided_out}

  - id: matmul-of-a-stack-refuses-a-strided-output
    modes: default
    minor: true
    calls: torch.matmul
    kind: raises
    when: form in ("strided_out", "transposed_out") and a.ndim > 2 and b.ndim <= 2
    message: The size of tensor a .* must match the size of tensor b
    reason: It folds the stack into one matrix, and copies that to `out` without unfolding it.
    witness: {dtype: float32, shapes: {a: 2x3x5, b: 5x7}, form: strided_out}

  - id: nll-loss-gradient-needs-contiguous-images
    modes: default
    calls: F.nll_loss
    device: cpu
    kind: raises
    when: x.ndim == 4 and view is not None
    message: grad_input must be contiguous
    reason: The gradient gets the input's strides, and the kernel for images then refuses it.
    witness: {dtype: float32+int64, inputs: {label: [0]}, shapes: {x: 1x2x2x2, label: 1x2x2}, grad: write, view: channels_last}

  - id: max-unpool-gradient-needs-contiguous-indices
    modes: default
    calls: F.max_unpoolNd
    kind: raises
    when: view is not None
    message: view size is not compatible
    reason: The backward pass takes a flat view of the indices, which the forward pass did not need.
    witness:
      dtype: float32+int64
      inputs: {x: [[[[1, 2], [3, 4]]]], indices: [[[[0, 2], [8, 10]]]]}
      attrs: kernel=(2,2),stride=(2,2)
      grad: write
      view: transposed

  - id: grouped-mm-gradient-needs-a-dense-cotangent
    modes: default
    calls: F.grouped_mm
    ops: grouped_mm
    kind: raises
    when: form in ("broadcast_cotangent", "strided_cotangent", "transposed_cotangent")
    message: Invalid strides/sizes|strides should be multiple of 16 bytes
    reason: >-
      The backward pass hands the cotangent on as it is, so `grouped_mm(...).sum().backward()` raises.
    witness: {dtype: float32, inputs: {offsets: [4]}, shapes: {x: 4x8, w: 1x8x8}, grad: write, form: broadcast_cotangent}

  - id: triangle-takes-its-output-for-one-stack
    modes: default
    calls: torch.tril, torch.triu
    device: cpu
    kind: overrun, unwritten, value, nonfinite, crash
    when: form in ("strided_out", "transposed_out") and x.ndim > 3
    arbitrary: The matrices land in other places, and past the end of the output's memory.
    reason: >-
      It steps from each matrix of `out` to the next by the stride of the third axis from the end,
      whatever the strides of the axes before that.
    witness: {dtype: float32, shapes: {x: 2x2x2x2}, form: strided_out}

  - id: index-reduce-product-of-single-values-asserts
    cause: index-reduce-product-of-broadcast-rows-asserts
    modes: default
    calls: torch.index_reduce
    ops: scatter_prod
    device: cpu
    kind: raises
    when: dtype in ("float16", "bfloat16") and x.ndim > 1 and x.size == x.shape[axis]
    checks: gradient
    message: iter.ninputs\(\) == traits::arity INTERNAL ASSERT FAILED
    reason: In 16 bits, it fails an internal assertion where each slice of the source has one element.
    witness:
      dtype: float16+int64
      inputs: {x: [1], indices: [0], values: [2]}
      shapes: {x: 1x1, indices: 2x1, values: 2x1}
      attrs: axis=0,broadcast=True

  - id: index-reduce-product-of-broadcast-rows-asserts
    calls: torch.index_reduce
    ops: scatter_prod
    device: cpu
    kind: raises
    when: dtype in ("float16", "bfloat16") and view == "broadcast"
    checks: gradient
    message: iter.ninputs\(\) == traits::arity INTERNAL ASSERT FAILED
    reason: In 16 bits, it fails an internal assertion where each slice of the source is one value, expanded.
    witness:
      dtype: float16+int32
      inputs: {x: [1], indices: [[0], [1]], values: [[2, 2], [3, 3]]}
      shapes: {x: 2x2}
      attrs: axis=0,broadcast=True
      view: broadcast

  - &contraction
    id: inner-of-views-rounds-each-product
    modes: default
    cause: full-contraction-of-views-rounds-each-product
    minor: true
    calls: torch.inner
    kind: value
    when: dtype in ("float16", "bfloat16") and view is not None
    # Only a result of one element, by no more than half a step of each product.
    where: >-
      want.size == 1 and abs(got - want)
      <= bound + want_if(a=abs(a), b=abs(b)) * (2**-11 if dtype == "float16" else 2**-8)
    reason: >-
      Where the operands are not contiguous and the result is one number, it multiplies them
      elementwise and then sums. Contiguous operands get a dot product, which rounds once.
    witness: {dtype: bfloat16, inputs: {a: [1.01, 1.01], b: [1.06, -1]}, view: strided}

  - <<: *contraction
    id: tensordot-of-views-rounds-each-product
    modes: default
    calls: torch.tensordot
    witness: {dtype: bfloat16, inputs: {a: [1.01, 1.01], b: [1.06, -1]}, attrs: axes=1, view: strided}
