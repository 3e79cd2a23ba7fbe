from snakemake.utils import min_version

min_version("9.20")


configfile: "config/config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/plan.smk"
include: "workflow/rules/cells.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.page.output,
        rules.tables.output,
        [figure_files(figure).values() for figure in plan.figures.values()],
        rules.all_ok.output if plan.strict else [],


onstart:
    jobs.start()


onsuccess:
    print(closing_lines(plan), file=sys.stderr)


onerror:
    print(closing_lines(plan), file=sys.stderr)
