rule data:
    """The training and test tables of one data set at one size, or of one clinical task under one protocol."""
    output:
        directory(results / "data/{experiment}/{dataset}/{size}"),
    log:
        results / "logs/data/{experiment}/{dataset}/{size}.log",
    threads: 1
    resources:
        mem_mb=plan.memory_mb,
        runtime=30,
    params:
        job=lambda wildcards: jobs.data(**wildcards),
    script:
        "../scripts/data.py"


rule cell:
    """Every iteration of one method on those tables."""
    input:
        rules.data.output,
    output:
        directory(results / "cells/{experiment}/{dataset}/{size}/{method}"),
    log:
        results / "logs/cells/{experiment}/{dataset}/{size}/{method}.log",
    threads: lambda wildcards: plan.methods[wildcards.method].threads
    resources:
        mem_mb=lambda wildcards: plan.methods[wildcards.method].memory_mb,
        runtime=lambda wildcards: jobs.cell_minutes(**wildcards),
    params:
        job=lambda wildcards: jobs.cell(**wildcards),
    script:
        "../scripts/cell.py"


rule cells:
    """Every cell, with no summary."""
    input:
        cell_folders(plan.all_cells),
