# opgate's defaults. Put your own settings in another file, and pass it with --configfile.
# docs/keys/config.md describes every key.

tier: quick # quick | full (adds model sizes) | large (only tensors past 2^31 elements)
seed: 0
outdir: results
ops: all # operator names, family names or globs
only: all # target names or globs
dtypes: all

# Your `builds` and `targets` replace these.
builds:
  host: {library: native, toolchain: host}
  clang: {library: native, toolchain: clang}
  cuda: {library: native, toolchain: cuda, flavour: cuda}

targets:
  native: {build: host, device: cpu}
  native-clang: {build: clang, device: cpu, required: false}
  native-cuda: {build: cuda, device: gpu, required: false}
  mxnet: {library: mxnet, packages: [mxnet==1.9.1], device: cpu}

# Your entries add to these, and to the shapes that each operator has of its own. An operator derives
# its calls from a shape (broadcast partners, axes, layouts), and takes the dtypes that it is defined on.
matrix:
  all:
    dtypes: [bool, int8, uint8, int16, int32, int64, float16, float32, float64]
    shapes: []
  # softmax, reduction: {shapes: [[8, 50257]]}
