# PyTorch: snakemake report --cores 8 --configfile configs/torch.yaml
# docs/shipped.md says how to use an environment that already has it.

builds: {}

targets:
  torch: {library: torch, device: cpu}
  torch-cuda: {library: torch, device: gpu, required: false}
