# JAX, under `jit` and eagerly. The operators are bound in bindings/.
format: 1
language: python

requires_python: ">=3.11"
packages: [jax==0.10.2, jaxlib==0.10.2]
gpu_packages: ["jax[cuda13]==0.10.2", jaxlib==0.10.2]
constraints: [numpy==2.4.6, ml-dtypes==0.7.0, scipy==1.17.1, opt-einsum==3.4.0]

prelude_files: [support/*.py]
setup: set_up_device()
version: jax.__version__
fork: false  # XLA's threads start with its client, and would be missing from a child
env:
  # XLA otherwise splits each module, to compile the parts on many threads. It optimises either way.
  XLA_FLAGS: --xla_cpu_parallel_codegen_split_count=1
  # It would take three quarters of a card at once, and leave none for a second try.
  XLA_PYTHON_CLIENT_PREALLOCATE: "false"
watched_env: [JAX_*, XLA_*]

defaults:
  adapter: Jax
  modes: [jit, eager]
  gradients: true
  rejects: [shapes, axes]
  dtypes: [bfloat16, float32]
  dtypes_reason: JAX takes more, but XLA compiles each dtype anew, so they are left out to save time.

presets:
  floats: {dtypes: [float16, bfloat16, float32, float64]}
  numbers: {dtypes: [int32, bfloat16, float32]}
  single: {dtypes: [float32]}
  ordered: {dtypes: [int32, float32]}
  flushing:
    precision:
      - when: dtype in ("bfloat16", "float32", "float64")
        flush_to_zero: true
        reason: JAX documents that some backends flush subnormal numbers to zero, and the CPU's does.
  composite:
    precision:
      - when: dtype == "float16"
        working: float16
        accumulator: float32
        reason: &composite It is written in Python as several operators, each of which gives the input's dtype.
      - {when: dtype == "bfloat16", working: bfloat16, accumulator: float32, reason: *composite}
