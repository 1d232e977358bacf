rule render:
    """Render the catalog into pytest modules, in cases/."""
    input:
        schedule.for_render,
    output:
        f"{WORK}/rendered.json",
    log:
        f"{WORK}/logs/render.log",
    priority: 1  # every target waits for it, and builds would take all the cores first
    localrule: True
    params:
        job=schedule.command("render"),
    shell:
        "{params.job:q} {log:q}"
