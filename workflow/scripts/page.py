from causym.bench.logs import logged
from causym.report.page import write_page

with logged(snakemake.log[0]):
    write_page(snakemake.params.plan, snakemake.input.images, snakemake.output[0])
