rule fuzz_shard:
    """Search a shard of operators for failing cases, and shrink them."""
    input:
        schedule.for_fuzz_shard,
    output:
        f"{OUT}/work/fuzz-shards/{{target}}/{{shard}}.json",
    log:
        f"{LOGS}/fuzz_shard/{{target}}/{{shard}}.log",
    resources:
        **needs.cards(),
        mem_mb=needs.BASE_MB,
        runtime=needs.fuzz_minutes,
        gpu=needs.gpus,
    params:
        job=schedule.command("fuzz_shard"),
        lost=schedule.command("lost"),
        status=schedule.LAST_STATUS,
    shell:
        "{params.job:q} {log:q} {wildcards.target:q} {wildcards.shard:q}"
        " || {params.lost:q} {log:q} {output:q} {params.status}"


rule fuzz_merge:
    """Write the reports, in fuzz/."""
    input:
        schedule.for_fuzz_merge,
    output:
        [f"{OUT}/fuzz/{name}" for name in REPORTS],
    log:
        f"{LOGS}/fuzz_merge.log",
    localrule: True
    params:
        job=schedule.command("fuzz_merge"),
    shell:
        "{params.job:q} {log:q}"


use rule report as fuzz with:
    input:
        f"{OUT}/fuzz/summary.json",
    log:
        f"{LOGS}/fuzz.log",
