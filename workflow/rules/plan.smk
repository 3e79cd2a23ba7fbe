import sys
from pathlib import Path

from snakemake.common.configfile import load_configfile

from causym.bench.jobs import Jobs
from causym.bench.plan import make_plan
from causym.bench.records import cell_folder
from causym.core.errors import InputError
from causym.report.problems import closing_lines

# Not `config`: Snakemake's merge would keep the default experiments and reorder the columns.
try:
    plan = make_plan(
        load_configfile("config/config.yaml"),
        workflow.config_settings.overwrite_config,
        load_configfile(Path(workflow.basedir, "workflow/schemas/config.schema.yaml")),
    )
except InputError as error:
    sys.exit(f"Error in the config, at {error}")

jobs = Jobs(plan)
results = plan.folder


def cell_folders(cells):
    return [str(cell_folder(results, cell)) for cell in cells]


wildcard_constraints:
    experiment=r"[\w-]+",
    dataset=r"[\w-]+",
    size=r"\d+",
    method=r"[\w-]+",
