# Tensors that are not contiguous, and `out=`.
format: 1
issues:
  - id: matmul-of-a-vector-restrides-its-output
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
    minor: true
    calls: torch.matmul
    kind: raises
    when: form in ("strided_out", "transposed_out") and a.ndim > 2 and b.ndim <= 2
    message: The size of tensor a .* must match the size of tensor b
    reason: It folds the stack into one matrix, and copies that to `out` without unfolding it.
    witness: {dtype: float32, shapes: {a: 2x3x5, b: 5x7}, form: strided_out}

  - id: nll-loss-gradient-needs-contiguous-images
    calls: F.nll_loss
    device: cpu
    kind: raises
    when: x.ndim == 4 and view is not None
    message: grad_input must be contiguous
    reason: The gradient gets the input's strides, and the kernel for images then refuses it.
    witness: {dtype: float32+int64, inputs: {label: [0]}, shapes: {x: 1x2x2x2, label: 1x2x2}, grad: write, view: channels_last}

  - id: max-unpool-gradient-needs-contiguous-indices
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
    calls: F.grouped_mm
    ops: grouped_mm
    kind: raises
    when: form in ("broadcast_cotangent", "strided_cotangent", "transposed_cotangent")
    message: Invalid strides/sizes|strides should be multiple of 16 bytes
    reason: >-
      The backward pass hands the cotangent on as it is, so `grouped_mm(...).sum().backward()` raises.
    witness: {dtype: float32, inputs: {offsets: [4]}, shapes: {x: 4x8, w: 1x8x8}, grad: write, form: broadcast_cotangent}

  - id: triangle-takes-its-output-for-one-stack
    calls: torch.tril, torch.triu
    device: cpu
    kind: overrun, unwritten, value, nonfinite, crash
    when: form in ("strided_out", "transposed_out") and x.ndim > 3
    arbitrary: The matrices land in other places, and past the end of the output's memory.
    reason: >-
      It steps from each matrix of `out` to the next by the stride of the third axis from the end,
      whatever the strides of the axes before that.
    witness: {dtype: float32, shapes: {x: 2x2x2x2}, form: strided_out}
