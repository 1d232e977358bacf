# PyTorch under torch.compile: snakemake report --cores 8 --configfile configs/torch-compiled.yaml
# docs/compiled.md says which cases it gets.

builds: {}

targets:
  torch-compiled: {library: torch, device: cpu, options: {compile: inductor}}
  torch-cuda-compiled: {library: torch, device: gpu, options: {compile: inductor}, required: false}
