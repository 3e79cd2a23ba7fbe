"""The models and folders that several benchmarks share."""

import os
from pathlib import Path
from typing import Any

from causym.bench.schema import read_yaml
from causym.scm.written import written_model

ROOT = Path(__file__).resolve().parent.parent
# Recorded runs and public tables, which are not in the repository.
SHARED = Path(os.environ.get("CAUSYM_SHARED", ROOT.parent / "shared"))
DATA = Path(os.environ.get("CAUSYM_DATA", SHARED / "data"))


def dataset_settings(name: str, config: str = "config.yaml") -> dict[str, Any]:
    return read_yaml(ROOT / "config" / config)["datasets"][name]


SYMPROD = written_model(dataset_settings("symprod"))
