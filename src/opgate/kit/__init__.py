"""Kits: folders that verify one target on a machine with no Snakemake and no network."""
