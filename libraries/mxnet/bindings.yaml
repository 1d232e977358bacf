# MXNet, from its published wheels. The operators are bound in bindings/, a file for each family.
format: 1
language: python

# MXNet 1.x fails to import with NumPy 1.24 or later, and NumPy 1.23 has no wheel past Python 3.11.
requires_python: ">=3.8,<3.12"
platforms: platform_machine == "x86_64" and sys_platform in "linux darwin"
packages: [mxnet==1.9.1]
gpu_packages:
  - mxnet-cu117==1.9.1
  - nvidia-cublas-cu11==11.10.3.66
  - nvidia-cuda-nvrtc-cu11==11.7.99
  - nvidia-cuda-runtime-cu11==11.7.99
  - nvidia-cudnn-cu11==8.5.0.96
  - nvidia-cufft-cu11==10.9.0.58
  - nvidia-curand-cu11==10.2.10.91
  - nvidia-cusolver-cu11==11.4.0.1
  - nvidia-cusparse-cu11==11.7.4.91
  - nvidia-nccl-cu11==2.14.3
  - nvidia-nvtx-cu11==11.7.91
constraints: [numpy==1.23.5, graphviz==0.8.4]

operator_files: [operators/*.py]
prelude_files: [support/*.py]
version: mxnet.__version__
inventory: inventory()
fork: true
options: [onednn]
files:
  libmxnet: {pattern: libmxnet.*, env: MXNET_LIBRARY_PATH}
  extension: {pattern: "*.so"}
env:
  # Tuning times each operator at import to decide which get threads, so no two runs would agree.
  MXNET_USE_OPERATOR_TUNING: "0"
  MXNET_STORAGE_FALLBACK_LOG_VERBOSE: "0"
check_env:
  # glibc fills new memory with this, so that an output left unwritten is wrong in every run.
  MALLOC_PERTURB_: "165"
watched_env: [MXNET_*, DNNL_*, MKLDNN_*, ONEDNN_*]

defaults:
  modes: [imperative, hybridized]
  gradients: true
  forms: [twice, again, extremes]
  rejects: [shapes, axes]
  unsupported:
    - when: elements >= 2**31 and facts["sizes"] == "32-bit"
      reason: This MXNet was built without 64-bit sizes (INT64_TENSOR_SIZE), and refuses 2^31 elements.
  precision:
    - when: device == "cpu" and not version("<2")
      flush_to_zero: true
      reason: MXNet 2 flushes subnormal numbers by default (mxnet.util.set_flush_denorms).

presets:
  nd:
    adapter: Nd
    dtypes: [int8, uint8, int32, int64, float16, float32, float64]
    dtypes_reason: MXNet has no int16, and its legacy operators refuse bool ("Unknown type enum").
    differences:
      - when: all(x.ndim and x.size for x in inputs)
        shape: want_shape or (1,)
        reason: Legacy arrays have no rank 0, so a single value has the shape (1,).
  np:
    adapter: Np
    dtypes: [bool, int8, uint8, int32, int64, float16, float32, float64, pyint, pyfloat]
    dtypes_reason: MXNet has no int16.
  # It takes `out=`, which may be an input: that is how `x += y` is written.
  over:
    forms: [twice, again, extremes, out, in_place, in_place_second]
    unsupported:
      - when: mode == "hybridized" and form in ("out", "in_place", "in_place_second")
        reason: A symbol is not given an output.
  float16_steps:
    precision:
      - when: dtype == "float16"
        working: float16
        accumulator: float32
        reason: MXNet's half_t rounds the result of every operation to float16 (mshadow/half.h).
  compensated_float16_sums:
    precision:
      - when: (U or T) == "float16"
        accumulator: float16
        pairwise: true
        reason: >-
          Unless MXNET_SAFE_ACCUMULATION is set, a reduction is a compensated sum in the tensor's own dtype.
  float16_sums:
    precision:
      - when: dtype == "float16"
        working: float16
        accumulator: float16
        reason: These kernels add in half_t, which rounds every result to float16 (mshadow/half.h).
