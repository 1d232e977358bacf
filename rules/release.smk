rule second_build:
    """Build the library again from other folders, and compare the bytes."""
    input:
        schedule.for_second_build,
    output:
        f"{WORK}/second-builds/{{build}}/receipt.json",
    log:
        f"{WORK}/logs/second_build/{{build}}.log",
    threads: 4
    resources:
        mem_mb=lambda wildcards, threads: 500 * threads,
        runtime=240,
    params:
        job=schedule.command("second_build"),
    shell:
        "{params.job:q} {log:q} {wildcards.build:q} {threads}"


rule bundle:
    """Write the reports in candidate/. On a pass, write release/, which no rule may delete."""
    input:
        schedule.for_bundle,
    output:
        [f"{OUT}/candidate/{name}" for name in REPORTS],
    log:
        f"{LOGS}/bundle.log",
    localrule: True
    params:
        job=schedule.command("bundle"),
    shell:
        "{params.job:q} {log:q}"


use rule report as release with:
    input:
        f"{OUT}/candidate/summary.json",
    log:
        f"{LOGS}/release.log",
