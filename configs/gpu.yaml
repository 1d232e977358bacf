# Every shipped GPU target, for a kit: opgate kit gpu kit --python python3 --configfile configs/gpu.yaml
# docs/platforms.md says how to run that.

builds:
  cuda: {library: native, toolchain: cuda, flavour: cuda}

targets:
  native-cuda: {build: cuda, device: gpu}
  torch-cuda: {library: torch, device: gpu}
  torch-cuda-compiled: {library: torch, device: gpu, options: {compile: inductor}}
  jax-cuda: {library: jax, device: gpu, timeout: 15}
  triton-cuda: {library: examples/triton/kernels, device: gpu}
