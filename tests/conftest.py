import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
import yaml
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from causym.bench.project import write_project

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws literals from the modules imported so far, which depend on the order of the tests.
providers._get_local_constants = lambda: providers._local_constants

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """The folder of reference outputs and public data, which is not part of the repository."""
    folder = Path(os.environ.get("CAUSYM_SHARED", ROOT.parent / "shared"))
    if not (folder / "reference").is_dir():
        pytest.skip("needs the reference material: set CAUSYM_SHARED to its folder")
    return folder


@pytest.fixture(scope="session")
def plan_of():
    """The plan of the default config with some changes, given as YAML."""
    from causym.bench.plan import make_plan
    from causym.bench.schema import read_yaml

    default = read_yaml(ROOT / "config/config.yaml")
    schema = read_yaml(ROOT / "workflow/schemas/config.schema.yaml")
    return lambda changes="{}": make_plan(default, yaml.safe_load(changes), schema)


@pytest.fixture(scope="session")
def symprod(plan_of):
    from causym.scm.written import written_model

    return written_model(plan_of().datasets["symprod"].settings)


@pytest.fixture(scope="session")
def unless_peers_are_required():
    """Skips the test, or under `make test-peers` fails it."""
    return pytest.fail if os.environ.get("CAUSYM_REQUIRE_PEERS") else pytest.skip


@dataclass
class Project:
    """A copy of the workflow in a folder of its own, with no network and no public data."""

    folder: Path
    environments: Path

    def run(self, module, *arguments, succeeds=True):
        env = os.environ | {
            "CAUSYM_OFFLINE": "1",
            "CAUSYM_DATA": "own",
            "CAUSYM_ENVS": str(self.environments),
        }
        command = [sys.executable, "-m", module, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=env, text=True, capture_output=True, timeout=900)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done.stdout + done.stderr

    def snakemake(self, *arguments, cores=2, succeeds=True):
        return self.run("snakemake", "--cores", str(cores), *arguments, succeeds=succeeds)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def table(self, run, name):
        return pd.read_csv(self.folder / f"results/{run}/tables/{name}.csv", keep_default_na=False)

    def save_examples(self, page):
        for name, text in re.findall(r"^`([\w.]+)`:\n\n```\w+\n(.*?)```", page.read_text(), re.M | re.S):
            self.write(name, text)


@pytest.fixture
def project(root, tmp_path):
    write_project(tmp_path)
    return Project(tmp_path, Path(os.environ.get("CAUSYM_ENVS", root / "resources/envs")).absolute())
