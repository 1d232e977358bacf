# ONNX Runtime: snakemake report --cores 8 --configfile configs/onnxruntime.yaml
# docs/shipped.md says how to verify another execution provider.

builds: {}

targets:
  onnxruntime: {library: onnxruntime, device: cpu}
