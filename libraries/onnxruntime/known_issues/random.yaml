# Defects of the samplers.
format: 1

anchors:
  - &cpu facts["provider"] == "CPUExecutionProvider"

issues:
  - id: normal-aborts-for-a-scale-of-zero
    calls: op21.RandomNormalLike
    ops: random_normal
    target: *cpu
    kind: crash
    signal: SIGABRT
    when: scale == 0
    reason: A scale of 0 aborts the process.
    witness: {dtype: float32+pyfloat, inputs: {seed: 0, loc: 1, scale: 0}, attrs: "numbers=all,size=(4,)"}

  - id: float16-uniform-reaches-its-upper-limit
    minor: true
    calls: op21.RandomUniformLike
    ops: random_uniform
    target: *cpu
    kind: value
    when: dtype == "float16"
    # `due` is how many of the three judged calls' samples lie in the range's last step.
    where: >-
      output == "at_upper_limit" and got <= 3 + 6 * (due := 3 * np.prod(size)
      * float(np.spacing(np.float16(abs(high)))) / (high - low)) ** 0.5 + due
    reason: It draws in float32 and rounds to the nearest float16, so some samples equal `high`.
    witness: {dtype: float16+pyfloat, inputs: {seed: 5, low: 8, high: 9}, attrs: "numbers=all,size=(8192,)"}

  - id: float16-standard-uniform-reaches-one
    cause: float16-uniform-reaches-its-upper-limit
    minor: true
    calls: op21.RandomUniformLike
    ops: random_standard_uniform
    target: *cpu
    kind: value
    when: dtype == "float16"
    where: output == "at_upper_limit" and got <= 3 + 6 * (due := 3 * np.prod(size) / 4096) ** 0.5 + due
    reason: It draws in float32 and rounds to the nearest float16, so about one sample in 4,000 is 1.
    witness: {dtype: float16, inputs: {seed: 5}, attrs: "size=(16384,)"}

  - id: dropout-repeats-the-masks-of-the-next-seed
    minor: true
    calls: op.Dropout
    ops: dropout
    target: *cpu
    kind: value
    where: output == "independence" and np.array_equal(answers[1], answers[3])
    reason: The second mask of one seed is the first mask of the next seed.
    witness: {dtype: float32, inputs: {seed: 5, x: [1]}, shapes: {x: 8192}}
