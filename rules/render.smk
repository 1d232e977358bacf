rule render:
    """Render the catalog into pytest modules, in cases/."""
    output:
        touch(f"{schedule.tokens}/rendered"),
    localrule: True
    params:
        script=start.script("render"),
        folder=schedule.folder,
    shell:
        "{params.script:q} {params.folder:q}"
