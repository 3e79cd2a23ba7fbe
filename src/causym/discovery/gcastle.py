"""gCastle's own GOLEM, NotearsNonlinear and GraN-DAG.

This file stands alone, to be run in a process of its own whose environment need not hold causym: gCastle
changes torch's default type, the root logger and the global random generators.
Each method returns (parent, child) pairs. A pair in both directions is an undirected edge.
"""

from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import torch
from castle.algorithms import GOLEM, GraNDAG, NotearsNonlinear

Pairs = list[tuple[str, str]]


def golem(table: pd.DataFrame, *, seed: int = 0, **options: Any) -> Pairs:
    return learn(GOLEM(seed=seed, **options), table, seed)


def notears_nonlinear(table: pd.DataFrame, *, seed: int = 0, **options: Any) -> Pairs:
    if "hidden_layers" in options:  # a config gives a list, and gCastle insists on a tuple
        options["hidden_layers"] = tuple(options["hidden_layers"])
    return learn(NotearsNonlinear(**options), table, seed)


def grandag(table: pd.DataFrame, *, seed: int = 0, **options: Any) -> Pairs:
    return learn(GraNDAG(input_dim=table.shape[1], random_seed=seed, **options), table, seed)


def versions() -> str:
    return f"gCastle {version('gcastle')}, torch {torch.__version__}"


def learn(learner: Any, table: pd.DataFrame, seed: int) -> Pairs:
    """The edges that a gCastle learner finds. It is left fitted."""
    for name, column in table.items():
        if column.dtype.kind not in "biuf" or not np.isfinite(column.to_numpy(float, na_value=np.nan)).all():
            raise ValueError(f"gCastle needs finite numbers, but column {name!r} holds something else")
    torch.manual_seed(seed)  # NotearsNonlinear takes no seed
    learner.learn(np.array(table, dtype=float, order="C"))
    # gCastle thresholds NaN weights into an empty or a complete graph.
    if not np.isfinite(np.asarray(getattr(learner, "weight_causal_matrix", 0.0))).all():
        raise ValueError("gCastle's weights are not finite; standardising the columns may help")
    names = [str(name) for name in table.columns]
    return [(names[parent], names[child]) for parent, child in np.argwhere(np.asarray(learner.causal_matrix))]
