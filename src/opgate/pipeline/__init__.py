"""What Snakemake drives: the run, the choice of jobs, and the body of each job."""
