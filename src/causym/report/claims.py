"""Judging a paper's claims by the results of this run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causym.bench.grids import Cell
from causym.bench.records import Row
from causym.report.results import Results, score

Verdict = tuple[str, bool]  # our figure, and whether the claim holds


class NotRunError(Exception):
    """This run lacks results that a claim needs."""


class Evidence:
    """The results of one data set in one experiment. It notes which methods a claim looks at."""

    def __init__(self, results: Results, experiment: str, dataset: str) -> None:
        self.results, self.experiment, self.dataset = results, experiment, dataset
        self.engines: dict[str, str] = {}

    def has(self, method: str, size: int) -> bool:
        rows = self.results.rows.get(Cell(self.experiment, self.dataset, size, method), ())
        return any(row["status"] != "unavailable" for row in rows)

    def sizes(self, wanted: Iterable[int], *methods: str) -> list[int]:
        """Those of the `wanted` sizes at which all `methods` ran."""
        if sizes := [size for size in wanted if all(self.has(method, size) for method in methods)]:
            return sizes
        raise NotRunError(f"needs {' and '.join(methods)} on {self.dataset}")

    def rows(self, method: str, size: int) -> list[Row]:
        if not self.has(method, size):
            raise NotRunError(f"needs {method} on {self.dataset} at {size:,} rows")
        self.engines[self.label(method)] = self.results.plan.methods[method].engine
        return self.results.rows[Cell(self.experiment, self.dataset, size, method)]

    def median(self, method: str, size: int, metric: str, node: str = "", missing: float = np.inf) -> float:
        """An iteration with no score counts as `missing`, the worst value, so that failing never helps."""
        values = (score(row, metric, node) for row in self.rows(method, size))
        return float(np.median([missing if value is None else value for value in values]))

    def label(self, method: str) -> str:
        return self.results.plan.methods[method].label


@dataclass(frozen=True)
class Claim:
    id: str
    source: str
    experiment: str
    dataset: str
    statement: str
    published: str
    criterion: str
    test: Callable[[Any], Verdict]


def judge(claims: Iterable[Claim], evidence_for: Callable[[Claim], Any]) -> pd.DataFrame:
    """A claim's evidence goes to its test, and notes in `engines` what the test looked at."""
    lines = []
    for claim in claims:
        evidence = evidence_for(claim)
        try:
            ours, holds = claim.test(evidence)
        except NotRunError as lacking:
            ours, verdict, engine = str(lacking), "not run", ""
        else:
            verdict = "yes" if holds else "no"
            engine = "; ".join(f"{label}: {name}" for label, name in evidence.engines.items())
        lines.append(
            {
                "id": claim.id,
                "source": claim.source,
                "claim": claim.statement,
                "published": claim.published,
                "ours": ours,
                "holds": verdict,
                "criterion": claim.criterion,
                "engine": engine,
            }
        )
    return pd.DataFrame(lines)
