"""DoWhy-GCM with its automatic choice of mechanisms, behind the interface of an SCM."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from dowhy import gcm

from causym.core.errors import InputError
from causym.graph import Graph


class DoWhyModel:
    """DoWhy keeps its settings and its seed in global state, so this belongs in a process of its own."""

    def __init__(self, table: pd.DataFrame, graph: Graph | None, *, seed: int = 0, threads: int = 1) -> None:
        if graph is None:
            raise InputError("DoWhy-GCM needs a graph: give the method a discovery")
        gcm.config.disable_progress_bars()
        gcm.config.set_default_n_jobs(threads)
        gcm.util.general.set_random_seed(seed)
        self._columns, self._order = list(table.columns), graph.causal_order()
        self._drawn: dict[tuple[int, int], pd.DataFrame] = {}
        self._model = gcm.InvertibleStructuralCausalModel(graph.to_networkx())
        gcm.auto.assign_causal_mechanisms(self._model, table)
        gcm.fit(self._model, table)

    def sample(self, n: int, seed: int = 0, do: Mapping[str, Any] | None = None) -> pd.DataFrame:
        if (n, seed) not in self._drawn:
            gcm.util.general.set_random_seed(seed)
            self._drawn = {(n, seed): gcm.draw_samples(self._model, n)[self._columns]}
        rows = self._drawn[n, seed].copy()
        # Keeping each row's noise gives the same distribution as drawing it anew, and less sampling error.
        return self.counterfactual(rows, do) if do else rows

    def counterfactual(self, rows: pd.DataFrame, do: Mapping[str, Any]) -> pd.DataFrame:
        """What `gcm.counterfactual_samples` returns, but computing only the columns that change."""
        changed: dict[str, np.ndarray] = {}
        for column in self._order:
            parents = sorted(self._model.graph.predecessors(column))
            if not changed.keys().isdisjoint(parents):
                mechanism = self._model.causal_mechanism(column)
                noise = mechanism.estimate_noise(rows[column].to_numpy(), rows[parents].to_numpy())
                changed[column] = mechanism.evaluate(
                    rows.assign(**changed)[parents].to_numpy(), noise
                ).ravel()
            if column in do:
                old = changed.get(column, rows[column].to_numpy())
                changed[column] = do[column](old) if callable(do[column]) else np.full(len(rows), do[column])
        return rows.assign(**changed)


def versions() -> str:
    return f"DoWhy {version('dowhy')}"
