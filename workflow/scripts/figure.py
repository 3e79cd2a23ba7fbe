from causym.bench.logs import logged
from causym.report.figures import write_figure

plan = snakemake.params.plan
with logged(snakemake.log[0]):
    write_figure(plan, plan.figures[snakemake.rule], dict(snakemake.output.items()))
