# Attention, and the other kernels that train a language model.
format: 1

presets:
  backend:
    views: [offset, permuted]  # the fused kernels refuse rows that are not dense
    unsupported:
      - when: mask is not None and causal
        reason: It refuses a mask together with is_causal.
  cuda_backend:
    dtypes: [float16, bfloat16, float32]
    unsupported: [{when: device == "cpu", reason: This backend is for CUDA.}]

macros: |
  {% macro backend(name) -%}
  sdpa("{{ name }}", q, k, v, mask, causal, align, scale)
  {%- endmacro %}

operators:
  attention:
    - name: sdpa.math
      use: [backend, cublas]
      call: '{{ backend("MATH") }}'
      views: [offset, permuted, transposed]
    - name: sdpa.flash
      use: backend
      call: '{{ backend("FLASH_ATTENTION") }}'
      unsupported:
        - when: q.shape[3] != v.shape[3]
          reason: It refuses values whose head size is not that of the queries.
    - name: sdpa.efficient
      use: [backend, cuda_backend]
      call: '{{ backend("EFFICIENT_ATTENTION") }}'
    - {name: sdpa.cudnn, use: [backend, cuda_backend], call: '{{ backend("CUDNN_ATTENTION") }}'}
    - name: torch.onnx.ops.attention
      use: [composite, cublas]
      gradients: false  # it has no autograd formula
      call: |
        torch.onnx.ops.attention(q, k, v, mask, is_causal=causal, scale=scale, softcap=softcap)[0]
      unsupported:
        - when: softcap is None
          reason: Without a soft cap it calls scaled_dot_product_attention.
        - when: mask is not None and causal
          reason: It refuses a mask together with is_causal.
  attention_logsumexp:
    name: _scaled_dot_product_flash_attention_for_cpu
    call: flash_with_logsumexp(q, k, v, mask, causal, scale)
    views: [offset]
    rejects: []  # it is private, and leaves the checks to its caller
    differences:
      - when: output == "logsumexp"
        want: where(want == -inf, 0, want)
        reason: For a query that sees nothing it stores 0, which its backward pass subtracts.
    unsupported:
      - {when: device != "cpu", reason: It is the CPU's kernel.}
      - when: q.shape[3] != v.shape[3]
        reason: It refuses values whose head size is not that of the queries.
  rms_norm: F.rms_norm(x, weight.shape, weight, eps)
  add_rms_norm:
    name: F.rms_norm of a sum
    call: |
      total = x + residual
      F.rms_norm(total, weight.shape, weight, eps), total
  rope:
    name: torch.onnx.ops.rotary_embedding
    use: composite
    gradients: false  # it has no autograd formula
    call: |
      settings = {"interleaved": interleaved, "rotary_embedding_dim": rotary or 0}
      torch.onnx.ops.rotary_embedding(x, cos, sin, positions, **settings)
    unsupported: [{when: cos is None, reason: It takes tables and has no base.}]
  swiglu: {name: F.silu * up, call: F.silu(gate) * up}
  geglu: {name: F.gelu * up, call: "F.gelu(gate, approximate=approximate) * up"}
  cross_entropy:
    use: composite
    other_dtypes: [int64]
    call: |
      settings = {"ignore_index": ignore_index, "label_smoothing": smoothing}
      F.cross_entropy(x, label, weight, reduction=reduction, **settings)
  linear_cross_entropy:
    - use: [composite, cublas]
      other_dtypes: [int64]
      call: |
        settings = {"ignore_index": ignore_index, "label_smoothing": smoothing}
        F.linear_cross_entropy(x, w, label, reduction=reduction, **settings)
    - name: F.linear_cross_entropy.chunked
      use: cublas
      other_dtypes: [int64]
      call: |
        settings = {"ignore_index": ignore_index, "options": torch.nn.LinearCrossEntropyOptions()}
        F.linear_cross_entropy(x, w, label, reduction=reduction, **settings)
