# ONNX Runtime: snakemake report --cores 8 --configfile configs/onnxruntime.yaml
# docs/onnxruntime.md says how to verify another execution provider.

builds: {}

targets:
  onnxruntime: {library: onnxruntime, device: cpu}
