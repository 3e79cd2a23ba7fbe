from causym.bench.plan import TABLES
from causym.report.captions import caption, rst_text
from causym.report.inputs import PLOT_KINDS, figure_version, page_version, tables_version


def figure_files(figure):
    folders = {"png": "figures", "pdf": "figures", "csv": "tables"}
    if figure.kind not in PLOT_KINDS:
        folders["tex"] = "tables"
    return {suffix: results / folder / f"{figure.id}.{suffix}" for suffix, folder in folders.items()}


def verbatim(text):
    """A param in which Snakemake looks for no wildcards."""
    return lambda wildcards: text


for figure in plan.figures.values():

    rule:
        name:
            figure.id
        input:
            cell_folders(figure.cells),
        output:
            **{
                suffix: report(
                    path,
                    caption="../report/figure.rst",
                    category="Figures",
                    labels={"figure": figure.id, "format": suffix},
                )
                for suffix, path in figure_files(figure).items()
            },
        log:
            results / f"logs/figures/{figure.id}.log",
        threads: 1
        resources:
            mem_mb=2000,
            runtime=20,
        params:
            caption=verbatim(rst_text(f"{figure.title}. {caption(figure)}")),
            version=figure_version(jobs, figure),
            plan=plan,
        script:
            "../scripts/figure.py"


rule tables:
    """The claims, and the tidy tables of all cells."""
    input:
        cell_folders(plan.all_cells),
    output:
        **{
            name: report(
                results / f"tables/{name}.csv",
                caption="../report/tables.rst",
                category="Tables",
                labels={"table": name},
            )
            for name in TABLES
        },
    log:
        results / "logs/tables.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        version=tables_version(jobs),
        plan=plan,
    script:
        "../scripts/tables.py"


rule page:
    """The self-contained report."""
    input:
        cell_folders(plan.all_cells),
        images=[figure_files(figure)["png"] for figure in plan.figures.values()],
    output:
        report(results / "report.html", caption="../report/page.rst", category="Report"),
    log:
        results / "logs/page.log",
    threads: 1
    resources:
        mem_mb=2000,
        runtime=20,
    params:
        version=page_version(jobs),
        plan=plan,
    script:
        "../scripts/page.py"


rule all_ok:
    """Fail unless every iteration is ok. It waits for the report, which shows what went wrong."""
    input:
        rules.page.output,
        rules.tables.output,
    output:
        results / "all_ok.txt",
    log:
        results / "logs/all_ok.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        plan=plan,
    script:
        "../scripts/all_ok.py"
