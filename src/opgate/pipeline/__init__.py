"""What Snakemake drives: the goals, the choice of jobs, and the body of each job."""
