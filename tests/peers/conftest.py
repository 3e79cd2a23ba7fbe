from pathlib import Path

import pytest

from causym.core.environments import Environment


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.peer)


@pytest.fixture(scope="session")
def environment(root, unless_peers_are_required):
    """The environment of a file in envs/, by the file's stem."""

    def built(name):
        found = Environment(root / f"envs/{name}.yaml")
        if not found.is_ready:
            unless_peers_are_required(f"envs/{name}.yaml is not built: make test-peers")
        return found

    return built
