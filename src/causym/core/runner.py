"""Calling a method of any author: in this process, or as a server in an environment of its own.

That environment need not hold causym, so this file imports only NumPy and pandas, and suits Python 3.8.
"""

from __future__ import annotations

import contextlib
import copy
import importlib
import importlib.util
import inspect
import json
import os
import random
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


class Runner:
    """The callable at `package.module:name` or `file.py:name`. `presets` go to every call."""

    def __init__(self, path: str, presets: dict[str, Any]) -> None:
        source, _, name = path.rpartition(":")
        self.module = (
            _import_file(Path(source)) if source.endswith(".py") else importlib.import_module(source)
        )
        self.method = getattr(self.module, name)
        self.presets = presets
        self._estimators: list[Any] = []

    def prepare(self, threads: int) -> str:
        """Have the module load or compile what it needs. Returns the versions that it reports."""
        if "function" in self.presets:
            self.module.load(self.presets["function"])
        if warm_up := getattr(self.module, "warm_up", None):
            warm_up(**{"threads": threads} if "threads" in inspect.signature(warm_up).parameters else {})
        return getattr(self.module, "versions", str)()

    def restart(self, seed: int) -> None:
        """Begin an iteration, in a process of our own. Some methods draw from the global generators."""
        self._estimators.clear()
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002

    def discover(self, table: pd.DataFrame, call: dict[str, Any]) -> Any:
        """A causym Graph, or a list of (parent, child) pairs."""
        found = self._call(table, **call)
        if hasattr(found, "bidirected"):
            return found
        if hasattr(found, "is_directed"):
            return list(found.to_directed().edges())
        if not isinstance(found, (pd.DataFrame, np.ndarray)):
            return list(found)
        matrix = pd.DataFrame(found)
        if any(dtype.kind not in "biuf" for dtype in matrix.dtypes):
            return matrix.to_numpy().tolist()
        if matrix.shape != (table.shape[1],) * 2 or matrix.isna().to_numpy().any():
            raise ValueError(f"an adjacency matrix needs {table.shape[1]} rows and columns, and no NaN")
        children = table.columns if isinstance(matrix.columns, pd.RangeIndex) else matrix.columns
        parents = children if isinstance(matrix.index, pd.RangeIndex) else matrix.index
        return [(parents[i], children[j]) for i, j in np.argwhere(matrix.to_numpy())]

    def synthesise(self, table: pd.DataFrame, rows: int, call: dict[str, Any]) -> Any:
        return self._call(table, rows, **call)

    def fit(self, inputs: pd.DataFrame, target: pd.DataFrame, call: dict[str, Any]) -> dict[str, Any]:
        """The estimator's `details`, and its `formula` or else its `name` and the `handle` for `predict`."""
        if hasattr(self.method, "fit") and not inspect.isclass(self.method):
            estimator = copy.deepcopy(self.method)
            if call["options"]:
                estimator.set_params(**call["options"])
        else:
            estimator = self._call(**call)
        estimator.fit(inputs, target.iloc[:, 0])
        details = dict(getattr(estimator, "details_", {}))
        if getattr(estimator, "formula_", None) is not None:
            return {"formula": estimator.formula_, "details": details}
        self._estimators.append(estimator)
        return {"name": type(estimator).__name__, "handle": len(self._estimators) - 1, "details": details}

    def fit_model(self, table: pd.DataFrame, graph: Any, call: dict[str, Any]) -> Any:
        return self._call(table, graph, **call)

    def predict(self, handle: int, inputs: pd.DataFrame) -> np.ndarray:
        return np.ravel(self._estimators[handle].predict(inputs))

    def _call(self, *arguments: Any, options: dict[str, Any], offered: dict[str, Any]) -> Any:
        parameters = inspect.signature(self.method).parameters
        taken = {name: value for name, value in offered.items() if name in parameters}
        return self.method(*arguments, **{**taken, **options, **self.presets})


def encode(message: Any) -> bytes:
    """One line of JSON. Pickles would tie both sides to the same versions of pandas."""

    def plain(value: Any) -> Any:
        if isinstance(value, pd.DataFrame):
            cells = value.astype(object).where(value.notna(), None)
            return {"__table__": [[name, column.tolist()] for name, column in cells.items()]}
        if hasattr(value, "bidirected"):
            return [
                *value.arrows,
                *(edge for a, b in value.undirected | value.bidirected for edge in ((a, b), (b, a))),
            ]
        return value.tolist() if isinstance(value, (np.ndarray, np.generic)) else str(value)

    return json.dumps(message, default=plain).encode() + b"\n"


def decode(line: bytes) -> Any:
    return json.loads(
        line, object_hook=lambda item: pd.DataFrame(dict(item["__table__"])) if "__table__" in item else item
    )


def _import_file(path: Path) -> Any:
    name = f"causym_method_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    if Path(__file__).parent.parent not in path.resolve().parents:
        sys.path.append(str(path.resolve().parent))  # a user's file may import its neighbours
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _serve() -> None:
    sys.path[0] = str(Path.cwd())
    # The method may print and read as it likes: the messages get descriptors of their own.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    runner = None
    for line in requests:
        action, *arguments = decode(line)
        try:
            if runner is None:
                runner, result = Runner(*arguments), None
            else:
                result = getattr(runner, action)(*arguments)
            reply = encode({"result": result})
        except ModuleNotFoundError as error:
            reply = encode({"missing": str(error), "name": error.name})
        except Exception as error:
            traceback.print_exc()
            reply = encode({"error": f"{type(error).__name__}: {error}"})
        with contextlib.suppress(BrokenPipeError):
            replies.write(reply)
            replies.flush()


if __name__ == "__main__":
    _serve()
