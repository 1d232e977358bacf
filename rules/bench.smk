rule measure:
    """Check and time every selected operator. It takes all the cores, so no other job runs."""
    input:
        schedule.for_measure,
    output:
        [f"{OUT}/bench/{name}" for name in (*REPORTS, "bench.json", "bench.md")],
    log:
        f"{LOGS}/measure.log",
    threads: schedule.engine.limit("_cores") or 1
    resources:
        mem_mb=needs.all_memory_mb,
        runtime=480,
        gpu=needs.gpus_of_all,
    params:
        job=schedule.command("measure"),
    shell:
        "{params.job:q} {log:q}"


use rule report as bench with:
    input:
        f"{OUT}/bench/summary.json",
    log:
        f"{LOGS}/bench.log",
