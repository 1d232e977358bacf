# snakemake report --workflow-profile slurm. docs/platforms.md says how to adapt this to a site.
executor: slurm
jobs: 32
# A job is over in seconds or minutes, and every stage waits for the one before.
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
latency-wait: 60
# Timings mean something only on a node that does nothing else.
set-threads:
  measure: 8
set-resources:
  measure:
    slurm_extra: "'--exclusive'"

# As in the default profile, which this one replaces.
keep-going: true
drop-metadata: true
nolock: true
rerun-incomplete: true
quiet: [host]
scheduler: greedy
