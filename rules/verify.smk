rule probe:
    """Start the target's worker once. What it loads decides which stored results still hold."""
    input:
        schedule.for_probe,
    output:
        f"{WORK}/targets/{{target}}/receipt.json",
    log:
        f"{WORK}/logs/probe/{{target}}.log",
    resources:
        **needs.cards(),
        mem_mb=needs.BASE_MB,
        runtime=needs.START_MINUTES,
        gpu=needs.gpus,
    params:
        job=schedule.command("probe"),
    shell:
        "{params.job:q} {log:q} {wildcards.target:q}"


rule references:
    """For a GPU, make a shard's references ahead, so that the card is held only for the calls.

    If this job dies, `verify` meets the same trouble, and reports it.
    """
    input:
        schedule.for_references,
    output:
        f"{WORK}/ahead/{{target}}/{{shard}}.json",
    log:
        f"{WORK}/logs/references/{{target}}/{{shard}}.log",
    resources:
        mem_mb=needs.memory_mb,
        runtime=needs.minutes,
    params:
        job=schedule.command("references"),
    shell:
        "{params.job:q} {log:q} {wildcards.target:q} {wildcards.shard:q} {output:q}"
        " || echo {{}} > {output:q}"


rule verify:
    """Verify a shard of operators, into store/. If the judge dies, the report says how."""
    input:
        schedule.for_verify,
    output:
        f"{WORK}/shards/{{target}}/{{shard}}.json",
    log:
        f"{WORK}/logs/verify/{{target}}/{{shard}}.log",
    priority: schedule.priority
    resources:
        **needs.cards(),
        mem_mb=needs.memory_mb,
        runtime=needs.minutes,
        gpu=needs.gpus,
    params:
        job=schedule.command("verify"),
        lost=schedule.command("lost"),
        status=schedule.LAST_STATUS,
    shell:
        "{params.job:q} {log:q} {wildcards.target:q} {wildcards.shard:q}"
        " || {params.lost:q} {log:q} {output:q} {params.status}"
