import os
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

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
