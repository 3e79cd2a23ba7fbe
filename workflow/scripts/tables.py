from causym.bench.logs import logged
from causym.report.tables import write_tables

with logged(snakemake.log[0]):
    write_tables(snakemake.params.plan, dict(snakemake.output.items()))
