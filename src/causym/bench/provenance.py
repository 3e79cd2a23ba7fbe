"""What made a result: the config of its run, and the software of its job."""

import platform
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# These choose what runs again, and change no result.
_SWITCHES = ("strict", "retry", "build_envs")


def installed_versions() -> dict[str, str]:
    """Python, the platform and every installed package: a user's method may import any of them."""
    packages: dict[str, str] = {}
    # From the folders' names, since importlib.metadata would add 0.2 s to every job.
    for folder in (folder for place in sys.path for folder in Path(place).glob("*.dist-info")):
        name, _, version = folder.stem.partition("-")
        packages.setdefault(re.sub(r"[_.]+", "-", name).lower(), version)
    system = f"{platform.system()} {platform.machine()}"
    return {"python": platform.python_version(), "platform": system, **dict(sorted(packages.items()))}


def repeatable_config(config: Mapping[str, Any], default: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting of a run, in the form that gives the same run when merged into `default` again."""
    listed = {name: default["experiments"].get(name, {}) for name in config["experiments"]}
    whole = _with_removals(config, {**default, "experiments": listed})
    return {key: value for key, value in whole.items() if key not in _SWITCHES}


def _with_removals(config: Any, default: Any) -> Any:
    if not isinstance(config, Mapping) or not isinstance(default, Mapping):
        return config
    removed = dict.fromkeys(str(key) for key in default if str(key) not in config)
    return {key: _with_removals(value, default.get(key)) for key, value in config.items()} | removed
