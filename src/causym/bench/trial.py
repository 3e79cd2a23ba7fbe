"""One iteration of one method: run it on the training table, then score what it made."""

from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from causym.bench.datasets import seed_for
from causym.bench.methods import TRUE_GRAPH, TRUE_SAMPLE, is_reference
from causym.bench.records import Job, Row, table_path
from causym.core import registry
from causym.core.errors import InputError
from causym.data.tables import numeric_table, read_table, write_table
from causym.discovery.api import discover
from causym.graph import Graph, extend
from causym.scm import fitting
from causym.scm.model import SCM
from causym.scm.written import written_model
from causym.scores.equations import node_errors
from causym.scores.formula import same_form
from causym.scores.graph import graph_scores

CONSTANT_TOLERANCE = 0.01


def load_engines(job: Job) -> None:
    """Import and compile ahead, so that neither counts towards a method's time."""
    for role, step in job["steps"].items():
        if not is_reference(role, step["name"]):
            entry = registry.find(role, step["name"])
            entry.load()
            getattr(import_module(entry.module), "warm_up", lambda: None)()


class Trial:
    def __init__(self, job: Job, iteration: int, data: Path, threads: int) -> None:
        self.job, self.iteration, self.data, self.threads = job, iteration, data, threads
        self.steps = job["steps"]
        self.seed = seed_for(job, iteration, "method")
        self.train = read_table(table_path(data, "train", iteration))
        self.truth = written_model(job["source"]) if "columns" in job["source"] else None
        self.graph: Graph | None = None
        self.model: SCM | None = None
        self.synthetic: pd.DataFrame | None = None

    def run(self, row: Row) -> None:
        """The method's own work, which never sees the test rows. Each result goes into `row` once found."""
        row["seed"] = self.seed
        sample_seed = seed_for(self.job, self.iteration, "sample")
        if "synthesiser" in self.steps:
            self.synthetic = self._synthesise(self.steps["synthesiser"], sample_seed)
        if "discovery" in self.steps:
            self.graph = self._discover(self.steps["discovery"])
            row["graph"] = self.graph.to_dict()
        if "regressor" in self.steps:
            self.model = self._fit(self.steps["regressor"], row)
            self.synthetic = self.model.sample(self.job["sample_rows"], sample_seed)

    def score(self, row: Row, folder: Path) -> None:
        scores = row["scores"] = []

        def add(metric: str, value: float, node: str = "") -> None:
            scores.append({"metric": metric, "node": node, "value": float(value)})

        if self.truth and self.graph and not self._uses(TRUE_GRAPH):
            for metric, value in graph_scores(self.graph, self.truth.graph).items():
                add(metric, value)
        if self.model is None and self.synthetic is None:
            return
        test = read_table(table_path(self.data, "test", self.iteration))
        if self.truth and self.model:
            for node, true in self.truth.equations.items():
                found = self.model.equations.get(node)
                add("recovered", found is not None and same_form(found, true, CONSTANT_TOLERANCE), node)
            for node, value in node_errors(self.model, self.truth, self.train, test).items():
                add("mse", value, node)
        if self.synthetic is not None:
            from causym.scores.sinkhorn import sinkhorn  # numba, which a graph alone does not need

            write_table(self.synthetic, table_path(folder, "synthetic", self.iteration))
            references = {"train": self.train, "test": test}
            if self.truth is None and self._uses(TRUE_SAMPLE):
                del references["train"]  # it is the sample
            for name, reference in references.items():
                add(f"sinkhorn_{name}", sinkhorn(self.synthetic, reference.head(self.job["reference_rows"])))

    def _uses(self, name: str) -> bool:
        return any(step["name"] == name for step in self.steps.values())

    def _discover(self, step: dict[str, Any]) -> Graph:
        if self.truth and step["name"] == TRUE_GRAPH:
            return Graph(self.truth.columns, self.truth.graph.arrows)
        options = {"seed": self.seed, "threads": self.threads, **step["options"]}
        return discover(self.train.copy(), step["name"], **options)

    def _fit(self, step: dict[str, Any], row: Row) -> SCM:
        regress = fitting.regression(step["name"], step["options"], self.seed, self.threads)
        if self.graph is None:
            equations, set_aside = fitting.fit_without_graph(self.train, regress)
            row["set_aside"] = {node: str(formula) for node, formula in set_aside.items()}
        else:
            extension = extend(self.graph, self.job["fallback"], self.seed)
            row |= {"extension": extension.rule, "dag": extension.dag.to_dict()}
            equations = fitting.fit_equations(self.train, extension.dag, regress)
        row["equations"] = {node: str(formula) for node, formula in equations.items()}
        model = fitting.assemble(self.train, equations, noise="none")
        if self.graph is None:
            self.graph = model.graph
            row["graph"] = self.graph.to_dict()
        return model

    def _synthesise(self, step: dict[str, Any], seed: int) -> pd.DataFrame:
        name, rows = step["name"], self.job["sample_rows"]
        if name == TRUE_SAMPLE:
            return self.truth.sample(rows, seed) if self.truth else self.train.head(rows)
        made = registry.call(
            "synthesiser",
            name,
            self.train.copy(),
            rows,
            options=step["options"],
            seed=seed,
            threads=self.threads,
        )
        table = numeric_table(made, f"scoring the table of {name}")
        if odd := set(table.columns) ^ set(self.train.columns):
            raise InputError(f"the columns that {name} returned differ from the table's in {sorted(odd)}")
        if len(table) != rows:  # the distance depends on the size of the sample
            raise InputError(f"{name} returned {len(table)} rows, not {rows}")
        return table
