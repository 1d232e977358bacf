rule environment:
    """Make a Python environment with uv."""
    input:
        schedule.for_environment,
    output:
        f"{WORK}/environments/{{environment}}/receipt.json",
    log:
        f"{WORK}/logs/environment/{{environment}}.log",
    resources:
        mem_mb=needs.BASE_MB,
        runtime=60,
        gpu=needs.gpus_of_environment,
    params:
        job=schedule.command("environment"),
    shell:
        "{params.job:q} {log:q} {wildcards.environment:q}"


rule build:
    """Render the worker, build it and the library with CMake, and pack the library."""
    input:
        schedule.for_build,
    output:
        f"{WORK}/builds/{{build}}/receipt.json",
    log:
        f"{WORK}/logs/build/{{build}}.log",
    threads: 4
    resources:
        mem_mb=lambda wildcards, threads: 500 * threads,
        runtime=240,
    params:
        job=schedule.command("build"),
    shell:
        "{params.job:q} {log:q} {wildcards.build:q} {threads}"
