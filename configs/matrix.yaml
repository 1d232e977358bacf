# The whole matrix: snakemake report --cores 8 --configfile configs/matrix.yaml
# The `hint` of each toolchain in toolchains/toolchains.yaml names the packages that it needs.

builds:
  "{toolchain}": {library: native, toolchain: [gcc, clang, asan, aarch64, mingw], flavour: openmp}
  "{flavour}": {library: native, toolchain: gcc, flavour: [serial, openblas, grid]}
  cuda: {library: native, toolchain: cuda, flavour: cuda}
  extension: {library: mxnet-extension}

targets:
  native: {build: [clang, asan, aarch64, mingw, serial, openblas]}
  native-gcc:
    build: gcc
    variants:
      manual: {file: configs/manual-schedule.yaml}
  native-grid:
    build: grid
    variants:
      manual: {options: {schedule: manual, block: 13}}
  native-cuda: {build: cuda, device: gpu, required: false}
  mxnet:
    library: mxnet
    variants:
      no-onednn: {options: {onednn: off}, ops: [nn, matmul, reduction]}
  mxnet-gpu: {library: mxnet, device: gpu, required: false}
  mxnet-extension: {library: mxnet-extension, extension: {build: extension}}
