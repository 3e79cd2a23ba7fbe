"""The data job: the training and test tables of one data set at one size, and the truth behind them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from causym.bench.records import Job, Row, failure, new_row, seed_for, table_path, write_record
from causym.bench.sources import Dataset
from causym.core.errors import CausymError, InputError
from causym.core.seeds import derive_seed
from causym.data.measurements import why_not_modelled
from causym.data.reading import match_column, read_edges
from causym.data.spellings import two_spellings
from causym.data.split import split_rows
from causym.data.tables import write_table
from causym.graph import Graph
from causym.scm.random_models import random_model
from causym.scm.written import observed_graph, written_model

MAX_TEST_ROWS = 50_000  # no score uses more


def prepare_data(job: Job, folder: Path, on_error: Callable[[Exception], Row] = failure) -> None:
    rows = [new_row(iteration) for iteration in range(1, job["iterations"] + 1)]
    try:
        table, known = _observed(job["source"], folder)
    except CausymError as error:
        problem = on_error(error)
        write_record(folder, job, [row | problem for row in rows])
        return
    for row in rows:
        row |= known
        try:
            if table is None:
                train, test = _simulated(job, row)
            else:
                train, test = split_rows(table, job["size"], _noted_seed(job, row, "split"))
                test = test.head(MAX_TEST_ROWS)
            write_table(train, table_path(folder, "train", row["iteration"]))
            write_table(test, table_path(folder, "test", row["iteration"]))
        except CausymError as error:
            row |= on_error(error)
    write_record(folder, job, rows)


def _noted_seed(job: Job, row: Row, purpose: str) -> int:
    return row.setdefault("seeds", {}).setdefault(purpose, seed_for(job, row["iteration"], purpose))


def _simulated(job: Job, row: Row) -> list[pd.DataFrame]:
    settings = job["source"]
    if "random_dag" in settings:  # the same model at every size
        row["seeds"] = {"model": derive_seed(job["dataset"], row["iteration"])}
        settings = random_model(row["seeds"]["model"], **settings["random_dag"])
    model = written_model(settings)
    graph = observed_graph(model, settings.get("hidden", ()))
    row |= {"true_model": settings, "true_graph": graph.to_dict()}
    seeds = (_noted_seed(job, row, role) for role in ("train", "test"))
    return [model.sample(job["size"], seed)[list(graph.nodes)] for seed in seeds]


def _observed(source: Mapping[str, Any], folder: Path) -> tuple[pd.DataFrame | None, Row]:
    """The table of a data set that is not simulated, and what every iteration should know about it."""
    dataset = Dataset("", "", source)
    if dataset.is_simulated:
        return None, {}
    table = dataset.read()
    table = table.drop(columns=[match_column(name, list(table.columns)) for name in source.get("drop", ())])
    if source.get("drop_incomplete"):
        table = table.dropna()
    if not dataset.public:
        _require_measurements(table, [match_column(name, table.columns) for name in source.get("keep", ())])
    known: Row = {"text_columns": [name for name, column in table.items() if column.dtype.kind == "O"]}
    if isinstance(edges := source.get("edges"), str):
        known["true_graph"] = read_edges(dataset.files[-1], list(table.columns)).to_dict()
    elif edges is not None:
        pairs = [[match_column(str(name), list(table.columns)) for name in pair] for pair in edges]
        known["true_graph"] = Graph.from_pairs(table.columns, pairs).to_dict()
    if dataset.public and dataset.public.experiments:
        known["targets"] = _save_experiments(dataset.public.experiments.load(), folder)
    return table, known


def _require_measurements(table: pd.DataFrame, keep: list[str]) -> None:
    """Every method is compared on the same columns, so none may set one aside for itself."""
    for name, column in table.items():
        if reason := why_not_modelled(name, column, name in keep):
            keys = "`drop`" if why_not_modelled(name, column, keep=True) else "`drop` or `keep`"
            raise InputError(f"column {name!r} cannot be used: {reason}. List it under {keys}")
        if name not in keep and (both := two_spellings(name, column)):
            raise InputError(f"column {both}. Spell them alike or, if they differ, list it under `keep`")


def _save_experiments(table: pd.DataFrame, folder: Path) -> list[str]:
    """Each real experiment's rows go to a file of their own. Returns the columns that they set."""
    experiments = list(table.groupby("experiment"))
    for index, (_, rows) in enumerate(experiments):
        write_table(rows.drop(columns="experiment"), table_path(folder, "experiment", index))
    return [str(label).rpartition("_")[0] for label, _ in experiments]
