format: 1

issues:
  - id: onnx-attention-caps-its-mask
    calls: torch.onnx.ops.attention
    kind: value
    when: causal or mask is not None
    where: >-
      (wide := [one.astype("float64") for one in inputs]) and
      (kv := [np.repeat(one, q.shape[1] // k.shape[1], 1) for one in wide[1:3]]) and
      (hidden := [where(np.tri(q.shape[2], k.shape[2]), 0, -inf) if causal else
                  where(mask, 0, -inf) if U == "bool" else wide[3]]) and
      (scores := [wide[0] @ kv[0].mT * (scale or q.shape[3] ** -0.5) + hidden[0]]) and
      (p := [np.exp(softcap * np.tanh(scores[0] / softcap))]) and
      abs(got - p[0] / p[0].sum(-1, keepdims=True) @ kv[1])
      <= {"float16": 2**-11, "bfloat16": 2**-8, "float32": 2**-24, "float64": 2**-53}[dtype]
      * (8 + abs(wide[0]) @ abs(kv[0].mT)).max(-1, keepdims=True) * abs(kv[1]).max(-2, keepdims=True)
    reason: >-
      It applies the soft cap after the mask, which turns a score of -inf into -softcap. So a query
      attends to hidden keys, and under is_causal to later ones.
    witness:
      dtype: float32+bool
      inputs: {q: [[[[1], [1]]]], k: [[[[1], [1]]]], v: [[[[0], [8]]]]}
      attrs: "causal=True,softcap=1.0"

  - id: smoothed-cross-entropy-overflows
    calls: F.cross_entropy
    ops: cross_entropy
    kind: nonfinite
    when: dtype == "float16" and smoothing > 0 and x.size * np.log(x.shape[1]) > 16384
    where: (got == inf) & isfinite(want)
    reason: >-
      It stores the sum of all the log-probabilities in float16, and only then divides by the number
      of classes. With a language model's vocabulary, one row overflows.
    witness:
      dtype: float16+int64
      inputs: {x: [0], label: [0]}
      shapes: {x: 1x8000}
      attrs: "smoothing=0.125"

  - id: chunked-cross-entropy-of-no-labels-has-nan-gradients
    calls: F.linear_cross_entropy.chunked
    kind: nonfinite
    when: reduction == "mean" and (label == ignore_index).all()
    where: isnan(got)
    reason: >-
      An ignored label is documented not to contribute to the gradient, and without `options` it
      does not. With them, a batch of only such labels fills both gradients with NaN.
    witness: {dtype: float32+int64, inputs: {x: [[1]], w: [[1], [2]], label: [-100]}, grad: write}

  - id: chunked-cross-entropy-sums-in-bfloat16
    calls: F.linear_cross_entropy.chunked
    kind: value
    when: dtype == "bfloat16" and reduction != "none"
    where: >-
      abs(got - want) <= bound + 2 * min(len(x), -(-len(w) // w.shape[1])) * 2**-8 * abs(want)
    reason: >-
      Each chunk is added to a bfloat16 total, in two steps, although `acc_dtype` is float32. For
      float16 the total is in float32.
    witness:
      dtype: bfloat16+int64
      inputs: {x: [0], w: [0], label: [0]}
      shapes: {x: 64x1, w: 64x1, label: 64}
      attrs: "reduction=sum"

  - id: flash-attention-sums-its-gradients-in-16-bits
    calls: sdpa.flash
    device: cpu
    kind: value
    when: dtype in ("float16", "bfloat16") and mask is None and not causal and q.shape[1] == k.shape[1]
    # Each gradient is a product a·b, summed in blocks of n. It is off by at most half a step of each
    # running total, and not at all where there is one block.
    where: >-
      (c := q.shape[3] ** -0.5 if scale is None else scale) and (g := cotangents[0].astype(float)).size and
      (s := q.astype(float) @ k.astype(float).swapaxes(2, 3) * c).size and
      (p := (e := np.exp(s - s.max(3, keepdims=True))) / e.sum(3, keepdims=True)).size and
      (ds := c * p * ((dp := g @ v.astype(float).swapaxes(2, 3)) - (p * dp).sum(3, keepdims=True))).size and
      (a := ds if output == "grad_q" else (ds if output == "grad_k" else p).swapaxes(2, 3)).size and
      (b := {"grad_q": k, "grad_k": q, "grad_v": g}[output].astype(float)).size and
      (n := 512 if output == "grad_q" else 256 if q.shape[2] >= 768 else 64 if q.shape[2] >= 192 else 32) < b.shape[2] and
      abs(got - want) <= bound + (2**-11 if dtype == "float16" else 2**-8)
      * abs(np.cumsum([a[..., i:i + n] @ b[:, :, i:i + n] for i in range(0, b.shape[2], n)], 0)).sum(0)
    reason: >-
      The CPU's kernel adds each block's share to the gradient itself, which has 16 bits. The sum over
      a long sequence loses digits, and in the end stops growing.
    witness: {dtype: bfloat16+bool, shapes: {q: 1x1x200000x1, k: 1x1x1x1, v: 1x1x1x1}, grad: write}
