# Triton kernels for RMSNorm and attention, forward and backward. In this folder: opgate run
# They have been compiled for sm_80 and sm_90, and run under Triton's interpreter, but never on a GPU.
builds: {}

targets:
  # Each installs PyTorch and Triton. `python: PATH` uses an environment that has them.
  interpreter: {library: kernels}
  cuda: {library: kernels, device: gpu, required: false}
