rule merge:
    """Write the reports, and ops/."""
    input:
        schedule.for_merge,
    output:
        [f"{OUT}/{name}" for name in REPORTS],
    log:
        f"{LOGS}/merge.log",
    localrule: True
    params:
        job=schedule.command("merge"),
    shell:
        "{params.job:q} {log:q}"


rule report:
    """The gate. It has no output, since Snakemake would delete that on a failing verdict."""
    input:
        schedule.for_gate,
    log:
        f"{LOGS}/report.log",
    localrule: True
    params:
        job=schedule.command("gate"),
    shell:
        "{params.job:q} {log:q} {input:q}"


use rule report as rerun_failed with:
    log:
        f"{LOGS}/rerun_failed.log",


# For a workflow that uses this one as a module: a file to depend on.
use rule report as passed with:
    output:
        touch(f"{OUT}/passed"),
    log:
        f"{LOGS}/passed.log",


rule operator_report:
    """One operator on one target: a file, not a gate."""
    input:
        schedule.for_operator,
    output:
        f"{OUT}/ops/{{target}}/{{op}}.xml",
    log:
        f"{LOGS}/operator_report/{{target}}/{{op}}.log",
    localrule: True
    params:
        job=schedule.command("operator_report"),
    shell:
        "{params.job:q} {log:q} {wildcards.target:q} {wildcards.op:q}"
