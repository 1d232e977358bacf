# ONNX Runtime, through its Python API. The operators are bound in bindings/, each as a small graph.
format: 1
language: python

requires_python: ">=3.11"
packages: [onnxruntime==1.32.0, onnx==1.24.0]
gpu_packages: ["onnxruntime-gpu[cuda,cudnn]==1.32.0", onnx==1.24.0]
constraints: [numpy==2.4.6, ml-dtypes==0.7.0]

prelude_files: [support/*.py]
setup: set_up_provider()
version: ort.__version__
fork: true
options: [provider, provider_options, threads]
env:
  # The official builds otherwise send usage events to Microsoft.
  ORT_DISABLE_TELEMETRY: "1"
check_env:
  # glibc fills new memory with this, so that an output left unwritten is wrong in every run.
  MALLOC_PERTURB_: "165"
watched_env: [ORT_*, NVIDIA_TF32_OVERRIDE]

# Providers have kernels for different dtypes, so a session's refusal decides what is skipped.
defaults:
  adapter: Graphs
  modes: [optimised, unoptimised]
  forms: [many_threads]
  dtypes: [bool, int8, uint8, int16, uint16, int32, uint32, int64, uint64, float16, bfloat16, float32, float64]

presets:
  floats:
    dtypes: [float16, bfloat16, float32, float64]
    dtypes_reason: ONNX defines it for floats.
  by_its_formula:
    precision:
      - relative_tails: false
        reason: ONNX defines it by a formula whose terms cancel, such as exp(x) - 1 or 1 + erf(x).
  indexed:
    other_dtypes: [int32, int64]
    dtypes_reason: ONNX's indices are int32 or int64.
