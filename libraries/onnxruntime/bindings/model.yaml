# The kernels of language models.
format: 1

defaults: {use: floats}

operators:
  attention:
    - name: op.Attention
      call: |
        lengths = fed([k.shape[2]] * k.shape[0]) if align == "bottom_right" else None
        op.Attention(q, k, v, mask, None, None, lengths, is_causal=causal, scale=scale, softcap=softcap)
      unsupported: {when: not len(q), reason: It refuses them ("Batch size must be greater than 0").}
      precision:
        when: dtype == "float16"
        working: float16
        accumulator: float32
        reason: In ONNX's definition, the scores and their softmax have the dtype of the queries.
    - name: ms.MultiHeadAttention
      call: |
        settings = {"num_heads": q.shape[1], "unidirectional": causal, "scale": scale}
        by_head(ms.MultiHeadAttention(*map(by_token, (q, k, v)), **settings), q, v)
      unsupported:
        - {when: "q.shape[1] != k.shape[1]", reason: It has a key head for each query head.}
        - {when: "causal and q.shape[2] != k.shape[2]", reason: Its causal form has a key for each query.}
    - name: ms.GroupQueryAttention
      call: grouped_attention(q, k, v, causal=causal, local_window_size=window, scale=scale, softcap=softcap)
      unsupported:
        - when: q.shape[2] > k.shape[2] or causal and align == "top_left" and q.shape[2] < k.shape[2]
          reason: Each query brings a key, and these come after the cached ones.
        - {when: "q.shape[3] != v.shape[3] or q.shape[3] % 8", reason: "It has one head size, a multiple of 8."}
        - when: len(q) != 1 and 1 < q.shape[2] < k.shape[2]
          reason: It refuses them ("batch_size must be 1 when sequence_length > 1 and past context is given").
        - {when: window is not None and not causal, reason: Its window "must be -1 when causal is 0".}
  rms_norm:
    - op.RMSNormalization(x, const(weight), epsilon=eps)
    - op.SimplifiedLayerNormalization(x, const(weight), epsilon=eps)
  add_rms_norm:
    ranks: {x: 2-3}
    call: ms.SkipSimplifiedLayerNormalization(x, residual, const(weight), epsilon=eps, outputs=4)[::3]
  rope:
    - &rope
      other_dtypes: [int64]
      unsupported: {when: cos is None, reason: It takes tables and has no base.}
      call: op.RotaryEmbedding(x, const(cos), const(sin), positions, interleaved=interleaved, rotary_embedding_dim=rotary)
    - <<: *rope
      call: ms.RotaryEmbedding(x, positions, const(cos), const(sin), interleaved=interleaved, rotary_embedding_dim=rotary, num_heads=x.shape[1])
  swiglu: {name: op.Swish+Mul, call: "op.Mul(op.Swish(gate), up)"}
  geglu: {name: op.Gelu+Mul, call: "op.Mul(op.Gelu(gate, approximate=approximate), up)"}
  causal_conv1d: ms.CausalConvWithState(x, const(weight)[:, None], const(bias), activation=activation, outputs=2)[0]
  causal_conv1d_update: ms.CausalConvWithState(x, const(weight)[:, None], const(bias), state, activation=activation, outputs=2)
