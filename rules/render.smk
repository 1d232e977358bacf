rule render:
    """Render the catalog into pytest modules, in cases/."""
    output:
        touch(f"{schedule.tokens}/rendered"),
    priority: 1  # every target waits for it, and builds would take all the cores first
    localrule: True
    params:
        script=start.script("render"),
        folder=schedule.folder,
    shell:
        "{params.script:q} {params.folder:q}"
