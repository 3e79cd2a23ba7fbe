"""The models and folders that several benchmarks share."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from causym.bench.schema import read_yaml
from causym.data.catalogue import CATALOGUE
from causym.graph import Graph
from causym.scm.written import written_model

ROOT = Path(__file__).resolve().parent.parent
# Recorded runs, which are not in the repository.
SHARED = Path(os.environ.get("CAUSYM_SHARED", ROOT.parent / "shared"))


def dataset_settings(name: str, config: str = "config.yaml") -> dict[str, Any]:
    return read_yaml(ROOT / "config" / config)["datasets"][name]


def real_system(name: str) -> tuple[pd.DataFrame, Graph]:
    """A public table with its known graph."""
    table = CATALOGUE[name].load()
    return table, Graph(table.columns, map(tuple, dataset_settings(name, "beyond.yaml")["edges"]))


SYMPROD = written_model(dataset_settings("symprod"))
