import json
from pathlib import Path

from causym.bench.datasets import prepare_data
from causym.bench.logs import logged

with logged(snakemake.log[0]):
    prepare_data(json.loads(snakemake.params.job), Path(snakemake.output[0]))
