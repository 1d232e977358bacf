# Snakemake reads this by itself, from any working directory.
keep-going: true
# opgate decides by fingerprints what is due, holds its own lock, and shows its own progress.
drop-metadata: true
nolock: true
rerun-incomplete: true
quiet: [host]
# The default scheduler solves a linear program for every batch of jobs.
scheduler: greedy
scheduler-subsample: 16
max-jobs-per-timespan: 100000/1s
