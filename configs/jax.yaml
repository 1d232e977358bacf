# JAX: snakemake report --cores 8 --configfile configs/jax.yaml
# docs/shipped.md says how to use an environment that already has it, and how to keep compiled kernels.

builds: {}

targets:
  # A known defect of lcm hangs, and each of its cases takes the whole timeout.
  jax: {library: jax, device: cpu, timeout: 15}
