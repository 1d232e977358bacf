# opgate: verify a tensor-operator library on every build and device.
#
#   snakemake --cores 8 report          verify everything; exit 0 only if the verdict is pass
#   snakemake --cores 8 rerun_failed    try failed builds and operators again, then report
#   snakemake --cores 8 results/ops/TARGET/OP.xml    one operator on one target
#   snakemake --cores 8 fuzz            search for failing cases, and shrink them
#   snakemake --cores 8 bench           time the operators whose answers are right
#   snakemake --cores 8 release         verify from nothing, build twice, and write a bundle

from snakemake.utils import min_version

from opgate.pipeline import start

min_version("9.27")

schedule = start.schedule(workflow, config)
needs = schedule.resources

OUT = schedule.outdir
WORK = f"{OUT}/{{work}}"  # a release has a `work/` of its own
LOGS = f"{OUT}/work/logs"
REPORTS = ("report.html", "junit.xml", "summary.json", "records.jsonl")


wildcard_constraints:
    work="work|candidate/work",
    environment="[^/]+",
    build="[^/]+",
    target="[^/]+",
    shard="[^/]+",
    op="[^/]+",


include: "rules/build.smk"
include: "rules/render.smk"
include: "rules/verify.smk"
include: "rules/report.smk"
include: "rules/fuzz.smk"
include: "rules/bench.smk"
include: "rules/release.smk"


schedule.engine.set_default_target("report")
