# ggml: snakemake report --cores 8 --configfile configs/ggml.yaml
# docs/shipped.md says how to install it in .venv/ggml, or to compile a checkout in its place.

builds:
  ggml: {library: ggml, cmake: {GGML_PREFIX: .venv/ggml}}

targets:
  ggml: {build: ggml}

matrix:
  # Rows of whole blocks: one token, a batch of them, and a model's width.
  linear: {shapes: [[1, 32], [2, 3, 64], [3, 4096]], tiled: [[131, 256]]}
  copy: {shapes: [[5, 96]]}
