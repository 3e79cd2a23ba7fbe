import json
from pathlib import Path

from causym.bench.cell import run_cell

data, folder, log = map(Path, (snakemake.input[0], snakemake.output[0], snakemake.log[0]))
run_cell(json.loads(snakemake.params.job), data, folder, log, snakemake.threads)
