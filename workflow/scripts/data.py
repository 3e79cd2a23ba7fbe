import json
from pathlib import Path
from pkgutil import resolve_name

from causym.bench.logs import logged

job = json.loads(snakemake.params.job)
with logged(snakemake.log[0]):
    resolve_name(job["runs"])(job, Path(snakemake.output[0]))
