from causym.bench.logs import logged
from causym.report.problems import require_all_ok

with logged(snakemake.log[0]):
    require_all_ok(snakemake.params.plan, snakemake.output[0])
