import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from causym.bench.jobs import Jobs
from causym.bench.plan import load_plan
from causym.bench.records import cell_folder
from causym.core.errors import InputError
from causym.report.problems import closing_lines

# Not `config`: Snakemake's merge would keep the default experiments and reorder the columns.
try:
    plan = load_plan(workflow.config_settings.overwrite_config, Path(workflow.basedir))
except InputError as error:
    sys.exit(f"Error in the config, at {error}")

jobs = Jobs(plan, DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method)
results = plan.folder


def cell_folders(cells):
    return [str(cell_folder(results, cell)) for cell in cells]


wildcard_constraints:
    experiment=r"[\w-]+",
    dataset=r"[\w-]+",
    size=r"\d+|paper|held_out",
    method=r"[\w.-]+",
