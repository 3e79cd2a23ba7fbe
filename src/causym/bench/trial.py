"""One iteration of one method: run it on the training table, then score what it made."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from causym.bench.methods import TRUE_GRAPH, TRUE_SAMPLE
from causym.bench.records import Job, Row, seed_for, table_path
from causym.core.engines import Engine
from causym.core.errors import InputError, errors_at
from causym.data.tables import indicator_tables, named_table, numeric_table, read_table, write_table
from causym.discovery.api import discover_with
from causym.formula import Formula
from causym.graph import Graph, extend
from causym.regression.fitted import BlackBox, regress_with
from causym.scm.model import SCM
from causym.scm.noiseless import assemble, fit_equations, fit_without_graph
from causym.scm.written import written_model
from causym.scores.equations import node_errors
from causym.scores.formula import same_form
from causym.scores.graph import graph_scores

CONSTANT_TOLERANCE = 0.01


class Trial:
    """`given` is the data job's row for this iteration, and `data` its folder."""

    def __init__(self, job: Job, engines: Mapping[str, Engine], given: Row, data: Path) -> None:
        self.job, self.engines, self.given, self.data = job, engines, given, data
        self.iteration = given["iteration"]
        self.seed = seed_for(job, self.iteration, "method")
        self.train = self._table("train")
        self.true_model = written_model(given["true_model"]) if "true_model" in given else None
        self.true_graph = Graph(**given["true_graph"]) if "true_graph" in given else None
        self.graph: Graph | None = None
        self.equations: dict[str, Formula | BlackBox] = {}
        self.model: Any = None  # an SCM, or another library's model with its interface
        self.synthetic: pd.DataFrame | None = None
        for engine in engines.values():
            engine.runner.restart(self.seed)

    def run(self, row: Row) -> None:
        """The method's own work, which never sees the test rows. Each result goes into `row` once found."""
        row["seed"] = self.seed
        if "discovery" in self.engines:
            self.graph = discover_with(self.engines["discovery"], self.train, self.seed)
            row["graph"] = self.graph.to_dict()
        elif self.true_graph and self.uses(TRUE_GRAPH):
            self.graph = Graph(self.true_graph.nodes, self.true_graph.arrows, self.true_graph.undirected)
        if "regressor" in self.engines:
            self.model = self._fit(row)
        elif "model" in self.engines:
            self.model = self._fit_whole(row)
        if isinstance(self.model, SCM) and self.graph is None:
            self.graph = self.model.graph
            row["graph"] = self.graph.to_dict()
        if "sinkhorn_rows" in self.job:
            rows = min(self.job["size"], self.job["sinkhorn_rows"])
            row["sample_seed"] = seed = seed_for(self.job, self.iteration, "sample")
            self.synthetic = self.model.sample(rows, seed) if self.model else self._synthesise(rows, seed)

    def score(self, row: Row, folder: Path) -> None:
        if self.synthetic is not None:
            write_table(self.synthetic, table_path(folder, "synthetic", self.iteration))
        row["scores"] = []
        for metric, node, value in self._scores():  # one by one, so that an error keeps those before it
            row["scores"].append({"metric": metric, "node": node, "value": float(value)})

    @property
    def true_equations(self) -> dict[str, Formula]:
        """Those that the method's can be compared with: none if the truth has hidden columns."""
        if not self.true_model or self.given["true_model"].get("hidden") or not isinstance(self.model, SCM):
            return {}
        return {node: each for node, each in self.true_model.equations.items() if isinstance(each, Formula)}

    def _scores(self) -> Iterator[tuple[str, str, float]]:
        if self.true_graph and self.graph and not self.uses(TRUE_GRAPH):
            yield from (
                (name, "", value) for name, value in graph_scores(self.graph, self.true_graph).items()
            )
        if self.job["causal_scores"]:
            from causym.bench.causal_scores import causal_scores

            yield from causal_scores(self)
        if self.model is None and self.synthetic is None:
            return
        test = self._table("test")
        for node, true in self.true_equations.items():
            if isinstance(found := self.equations.get(node), Formula | None):
                yield "recovered", node, found is not None and same_form(found, true, CONSTANT_TOLERANCE)
        if self.true_model and self.true_equations:
            errors = node_errors(self.model, self.true_model, self.train, test)
            yield from (("mse", node, value) for node, value in errors.items())
        if self.synthetic is not None:
            from causym.scores.sinkhorn import sinkhorn  # numba, which a graph alone does not need

            cap = self.job["sinkhorn_rows"]
            sample, train, test = indicator_tables(self.synthetic, self.train.head(cap), test.head(cap))
            if self.true_model or not self.uses(TRUE_SAMPLE):  # else the sample is the training table
                yield "sinkhorn_train", "", sinkhorn(sample, train)
            # A small real test table can miss a column's rare values, and so understate its scale vastly.
            yield "sinkhorn_test", "", sinkhorn(sample, test, scale=None if self.true_model else train)

    def _table(self, role: str) -> pd.DataFrame:
        path = table_path(self.data, role, self.iteration)
        return read_table(path, text_columns=self.given.get("text_columns", ()))

    def uses(self, name: str) -> bool:
        return any(step["name"] == name for step in self.job["steps"].values())

    def _dag(self, row: Row) -> Graph | None:
        if self.graph is None:
            return None
        extension = extend(self.graph, self.job["fallback"], self.seed)
        row |= {"extension": extension.rule, "dag": extension.dag.to_dict()}
        return extension.dag

    def _fit(self, row: Row) -> SCM:
        """The paper's model: one regression for each node, and no noise beyond the roots."""
        table = numeric_table(self.train, "fitting equations")
        regress = partial(regress_with, self.engines["regressor"], seed=self.seed)
        set_aside: dict[str, Any]
        if dag := self._dag(row):
            used, set_aside = fit_equations(table, dag, regress), {}
        else:
            used, set_aside = fit_without_graph(table, regress)
        self._keep(used | set_aside, list(set_aside), row)
        return assemble(table, used)

    def _fit_whole(self, row: Row) -> Any:
        keep = list(self.train.columns)  # the data job has chosen them
        engine = self.engines["model"]
        model = engine.run("fit_model", self.train.copy(), self._dag(row), seed=self.seed, keep=keep)
        if isinstance(model, SCM):
            self._keep(model.equations, [], row)
        return model

    def _keep(self, equations: Mapping[str, Any], set_aside: list[str], row: Row) -> None:
        self.equations = dict(equations)
        row["equations"] = {node: str(equation) for node, equation in equations.items()}
        row["set_aside"] = set_aside
        row["black_boxes"] = [node for node, each in equations.items() if not isinstance(each, Formula)]

    def _synthesise(self, rows: int, seed: int) -> pd.DataFrame:
        if self.uses(TRUE_SAMPLE):
            return (self.true_model.sample(rows, seed) if self.true_model else self.train.head(rows))[
                self.train.columns
            ]
        engine = self.engines["synthesiser"]
        made = engine.run("synthesise", self.train.copy(), rows, seed=seed)
        with errors_at(f"cannot use the table that {engine.name} returned"):
            table = named_table(made)
            if odd := set(table.columns) ^ set(self.train.columns):
                raise InputError(f"its columns differ from the training table's in {sorted(odd)}")
            if len(table) != rows:  # the distance depends on the size of the sample
                raise InputError(f"it has {len(table)} rows, not {rows}")
        return table[self.train.columns]
