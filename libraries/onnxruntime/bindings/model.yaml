# The kernels of language models.
format: 1

defaults: {use: floats}

operators:
  attention:
    - call: op.Attention(q, k, v, mask, is_causal=causal, scale=scale, softcap=softcap)
    - name: ms.MultiHeadAttention
      unsupported: {when: "q.shape[1] != k.shape[1]", reason: It has a key head for each query head.}
      call: by_head(ms.MultiHeadAttention(*map(by_token, (q, k, v)), num_heads=q.shape[1], scale=scale), q, v)
    - name: ms.GroupQueryAttention
      unsupported:
        - {when: "q.shape[2] != k.shape[2]", reason: Without a cache it has a key for each query.}
        - {when: "q.shape[3] != v.shape[3]", reason: It has one head size.}
        - {when: window is not None and not causal, reason: Its window must be -1 when `causal` is 0.}
      call: |
        (batch, heads, places, _), key_heads = q.shape, k.shape[1]
        lengths = fed([places - 1] * batch, "int32"), fed(places, "int32")
        settings = {"causal": causal, "local_window_size": window, "scale": scale, "softcap": softcap}
        y, *_ = ms.GroupQueryAttention(*map(by_token, (q, k, v)), None, None, *lengths, num_heads=heads, kv_num_heads=key_heads, outputs=3, **settings)
        by_head(y, q, v)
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
  swiglu: op28.SwiGLU(gate, up)
  geglu: {name: op.Mul by Gelu, call: "op.Mul(op.Gelu(gate, approximate=approximate), up)"}
  causal_conv1d: ms.CausalConvWithState(x, const(weight)[:, None], const(bias), activation=activation, outputs=2)[0]
  causal_conv1d_update: ms.CausalConvWithState(x, const(weight)[:, None], const(bias), state, activation=activation, outputs=2)
