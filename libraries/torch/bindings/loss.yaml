# Losses.
format: 1

presets:
  long_labels:
    other_dtypes: [int64]
    dtypes_reason: It refuses int32 labels.

operators:
  softmax_cross_entropy:
    use: composite
    call: F.cross_entropy({{ x }}, {{ label }}.long(), reduction="sum")
  smooth_l1:
    call: F.smooth_l1_loss({{ x }}, torch.zeros_like({{ x }}), reduction="none", beta=sigma**-2)
  kl_div:
    use: composite
    call: F.kl_div({{ prediction }}.log(), {{ target }}, reduction=reduction)
    unsupported:
      - when: reduction == "batchmean"
        reason: Its own `batchmean` is another reduction, the sum over the batch's size.
  ctc_loss:
    use: wide_on_the_cpu
    name: F.ctc_loss
    call: |
      first, labels = blank == "first", {{ labels }}.long()
      steps = ({{ steps }} if use_steps else torch.full_like({{ steps }}, len({{ x }}))).long()
      counts = {{ counts }}.long() if use_counts else (labels != (0 if first else -1)).sum(1)
      blank = 0 if first else {{ x.shape[2] }} - 1
      F.ctc_loss({{ x }}.log_softmax(2), labels, steps, counts, blank, "none")
    unsupported:
      - when: not x.size
        reason: It refuses an empty batch ("log_probs tensor must not be empty").

  mse_loss: F.mse_loss({{ x }}, {{ target }}, reduction=reduction)
  l1_loss, soft_margin_loss, multilabel_soft_margin_loss:
    use: composite
    call: F.{{ op }}({{ x }}, {{ target }}, reduction=reduction)
  huber_loss: F.huber_loss({{ x }}, {{ target }}, reduction, delta)
  smooth_l1_loss: F.smooth_l1_loss({{ x }}, {{ target }}, reduction=reduction, beta=beta)
  binary_cross_entropy: F.binary_cross_entropy({{ x }}, {{ target }}, {{ weight }}, reduction=reduction)
  binary_cross_entropy_with_logits:
    use: composite
    call: >-
      F.binary_cross_entropy_with_logits({{ x }}, {{ target }}, {{ weight }}, reduction=reduction,
      pos_weight={{ pos_weight }})
  hinge_embedding_loss:
    use: composite
    call: F.hinge_embedding_loss({{ x }}, {{ target }}, margin, reduction=reduction)
  margin_ranking_loss, cosine_embedding_loss:
    use: composite
    call: F.{{ op }}({{ x }}, {{ y }}, {{ target }}, margin, reduction=reduction)
  poisson_nll_loss:
    use: composite
    call: F.poisson_nll_loss({{ x }}, {{ target }}, log_input, full, eps=eps, reduction=reduction)
  gaussian_nll_loss:
    use: composite
    call: F.gaussian_nll_loss({{ x }}, {{ target }}, {{ var }}, full, eps, reduction)
  triplet_margin_loss:
    use: composite
    call: >-
      F.triplet_margin_loss({{ anchor }}, {{ positive }}, {{ negative }}, margin, p, eps, swap,
      reduction=reduction)
  nll_loss:
    use: long_labels
    call: F.nll_loss({{ x }}, {{ label }}, {{ weight }}, ignore_index=ignore_index, reduction=reduction)
  multi_margin_loss:
    use: long_labels, wide_on_the_cpu
    call: F.multi_margin_loss({{ x }}, {{ label }}, p, margin, {{ weight }}, reduction=reduction)
  multilabel_margin_loss:
    use: long_labels, wide_on_the_cpu
    call: F.multilabel_margin_loss({{ x }}, {{ label }}, reduction=reduction)
