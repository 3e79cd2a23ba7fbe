import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from causym.bench.project import write_project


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
