# JAX: snakemake report --cores 8 --configfile configs/jax.yaml
# docs/jax.md says how to use an environment that already has it, and how to keep compiled kernels.

builds: {}

targets:
  jax: {library: jax, device: cpu}
