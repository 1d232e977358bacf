# What `framework: torch` brings to a library. The library's own keys replace these.
format: 1
language: python

requires_python: ">=3.11"
packages: [torch==2.13.0]

import_dirs: [.]
prelude_files: [device.py, compiling.py, adapter.py]
options: [compile]
compiles: options.get("compile", "off").lower() not in ("off", "false")
check_env:
  # glibc fills new memory with this, so that an output left unwritten is wrong in every run.
  # Where it is set, the adapter does the same for a GPU's memory.
  MALLOC_PERTURB_: "165"
watched_env: [TORCH_*, PYTORCH_*, TRITON_*, ATEN_*, MKL_*, DNNL_*, ONEDNN_*, CUBLAS_*, CUDNN_*, NVIDIA_TF32_OVERRIDE]

defaults:
  adapter: Eager
  gradients: true
  dtypes: [float16, bfloat16, float32]
