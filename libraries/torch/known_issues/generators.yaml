# Defects of the windows and the samplers.
format: 1

issues:
  - &windows
    id: windows-computed-in-16-bits
    calls: torch.hamming_window, torch.blackman_window
    kind: value
    when: dtype in ("float16", "bfloat16")
    where: abs(got - want) <= (2**-8 if dtype == "float16" else 2**-5)
    reason: The angle is rounded to 16 bits, so a symmetric window does not come out symmetric.
    witness: {dtype: float16, attrs: "length=16"}

  - <<: *windows
    id: hann-window-computed-in-16-bits
    cause: windows-computed-in-16-bits
    modes: default
    calls: torch.hann_window

  - id: randint-modulo-bias
    calls: torch.randint
    kind: value
    when: high - low > 2**60 and 2**64 % (high - low)
    where: >-
      output in ("fit", "mean", "variance", "independence") and as_if(answers=[ low + (one - low) %
      16 + np.uint64( (2**64 // (high - low) * (offset := np.float64((one - low).view("uint64"))) +
      np.minimum(offset, float(2**64 % (high - low)))) / 2**64 * (high - low - 2.0**13) / 16
      ).view("int64") * 16 for one in answers])
    reason: >-
      It takes 64 random bits modulo the range, so in a range near 2^63 some values are half again
      as likely as others.
    witness: {dtype: int64, inputs: {seed: 0}, attrs: "high=6917529027641081856,size=(8192,)"}

  - id: uniform-wraps-to-the-lower-limit
    modes: default
    calls: torch.rand, Tensor.uniform_
    device: cpu
    kind: value
    when: dtype == "bfloat16"
    where: >-
      (got > want) & (got - want < {"fit": 0.008, "variance": 0.25}.get(output, 0))
    reason: >-
      A sample that rounds up to the upper limit is replaced by the lower one. So 1 in 512 of
      torch.rand's bfloat16 samples is exactly 0.
    witness:
      {dtype: bfloat16+pyfloat, inputs: {seed: 0, low: 0, high: 1}, attrs: "size=(30000,)"}

  - id: beta-raises-for-empty-parameters
    modes: default
    minor: true
    calls: torch.distributions.Beta
    kind: raises
    when: not a.size
    message: cannot reshape tensor of 0 elements
    reason: Empty parameters fail inside the check of the arguments. Gamma takes them.
    witness: {dtype: float32+float32, inputs: {seed: 0}, shapes: {a: 0x3, b: 0x3}}
