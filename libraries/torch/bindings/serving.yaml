# Masked softmax, mixtures of experts, the causal convolution, and decoding.
format: 1

presets:
  grouped:
    use: cublas
    name: F.grouped_mm
    dtypes: [float16, bfloat16, float32]
    dtypes_reason: It refuses float64 ("Expected mat_a to be Float32, BFloat16 or Float16 matrix").
    views: []
    rejects: shapes
    unsupported:
      - when: form == "long_x_0"
        reason: It is documented to ignore the rows past the last offset.
      - when: any(not size or size % (4 if dtype == "float32" else 8) for size in w.shape[1:])
        reason: It refuses such rows ("strides should be multiple of 16 bytes").
  then_silu:
    use: cudnn_conv
    name: F.conv1d
    precision:
      - when: dtype == "float16" and activation == "silu"
        working: float16
        accumulator: float32
        reason: &two_calls F.silu is a second call, which gets a tensor of the input's dtype.
      - when: dtype == "bfloat16" and activation == "silu"
        working: bfloat16
        accumulator: float32
        reason: *two_calls
  into_the_caches:
    use: stored
    in_place: {new_k_cache: k_cache, new_v_cache: v_cache}
    gradients: false
    forms: []
    rejects: []  # these are put together from several calls, and check nothing
  flash:
    name: varlen_attn
    dtypes: [float16, bfloat16]
    dtypes_reason: It calls FlashAttention, which takes only 16-bit floats.
    views: []
    empty: false
    unsupported:
      - when: device == "cpu"
        reason: It has no CPU kernel ("Could not run 'aten::_flash_attention_forward'").
      - when: inputs[0].shape[-1] != inputs[2].shape[-1] or inputs[0].shape[-1] % 8
        reason: FlashAttention takes one head size, which is a multiple of 8.

operators:
  masked_softmax:
    - call: torch._masked_softmax(x, ~mask.expand_as(x), x.ndim - 1, 2)
      other_dtypes: [bool]
      dtypes_reason: It refuses an additive mask ("Mask should be a boolean tensor").
      differences:
        - when: "True"
          want: where(np.broadcast_to(mask, x.shape).any(-1, keepdims=True), want, nan)
          reason: Its kernel sets a row that sees nothing to NaN on purpose, as softmax has it for a row of -inf.
    - name: torch._safe_softmax
      use: composite
      call: |
        scores, given = x * scale, mask
        if given is not None:
            scores = {{ "scores.where(given, -torch.inf)" if U == "bool" else "scores + given" }}
        if causal:
            later = torch.ones_like(scores, dtype=bool).triu(scores.size(-1) - scores.size(-2) + 1)
            scores = scores.masked_fill(later, -torch.inf)
        torch._safe_softmax(scores, -1)

  grouped_mm:
    use: grouped
    call: F.grouped_mm(x, transposed(w, transpose_w), offs=offsets)
  expert_matmul:
    use: grouped
    call: by_expert(x, w, ids)
    unsupported: {when: T != U, reason: It refuses operands of two dtypes.}

  causal_conv1d:
    use: then_silu
    call: depthwise(x, weight, bias, activation, weight.shape[1] - 1)
  causal_conv1d_update:
    use: then_silu
    call: |
      history = torch.cat([state, x], -1)
      depthwise(history, weight, bias, activation), history[..., x.shape[2]:]

  ragged_attention:
    - name: sdpa.nested
      use: cublas
      call: nested_attention(q, k, v, q_offsets, k_offsets, scale)
      views: []
      unsupported:
        - when: q.shape[1] != k.shape[1]
          reason: Nested tensors cannot share key heads ("No viable backend").
    - use: flash
      call: varlen(q, k, v, q_offsets, k_offsets, causal, window, scale)
  paged_attention:
    - name: PagedAttention.flex
      use: cublas
      call: |
        options = {"window": window, "scale": scale, "softcap": softcap}
        paged_flex(q, k_cache, v_cache, page_table, lengths, q_offsets, **options)
      views: []
    - use: flash
      call: |
        offsets, pages = token_offsets(q_offsets, lengths), (page_table, lengths)
        varlen(q, k_cache, v_cache, offsets, None, True, window, scale, *pages)
      unsupported: {when: "k_cache.shape[1] % 256", reason: FlashAttention takes pages of a multiple of 256 slots.}
  paged_append:
    - name: Tensor.index_copy
      rejects: []
      call: |
        pages = page_table, lengths, offsets
        copied_to_slots(k_cache, k, *pages), copied_to_slots(v_cache, v, *pages)
    - name: Tensor.index_put_
      use: into_the_caches
      call: |
        pages = page_table, lengths, offsets
        put_in_pages(k_cache, k, *pages), put_in_pages(v_cache, v, *pages)
    - name: PagedAttention.assign
      use: into_the_caches
      call: assigned(k, v, k_cache, v_cache, page_table, lengths, offsets)
