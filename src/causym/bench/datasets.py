"""The data job: the training and test tables of one data set at one size."""

from pathlib import Path

import pandas as pd

from causym.bench.records import Job, failure, new_row, table_path, write_record
from causym.core.errors import CausymError
from causym.core.seeds import derive_seed
from causym.data.catalogue import CATALOGUE
from causym.data.split import split_rows
from causym.data.tables import write_table
from causym.scm.written import written_model


def seed_for(job: Job, iteration: int, purpose: str) -> int:
    """The same for every method, so that methods are compared on the same draws."""
    return derive_seed(job["dataset"], job["size"], iteration, purpose)


def prepare_data(job: Job, folder: Path) -> None:
    iterations = range(1, job["iterations"] + 1)
    source = job["source"]
    try:
        public = CATALOGUE[source["catalogue"]].load() if "catalogue" in source else None
    except CausymError as error:
        problem = failure(error)
        write_record(folder, job, [new_row(iteration) | problem for iteration in iterations])
        return

    rows = [new_row(iteration) for iteration in iterations]
    for iteration, row in zip(iterations, rows, strict=True):
        try:
            for role, table in zip(("train", "test"), _tables(job, iteration, public), strict=True):
                write_table(table, table_path(folder, role, iteration))
        except CausymError as error:
            row |= failure(error)
    write_record(folder, job, rows)


def _tables(job: Job, iteration: int, public: pd.DataFrame | None) -> tuple[pd.DataFrame, ...]:
    if public is not None:
        return split_rows(public, job["size"], seed_for(job, iteration, "split"))
    model = written_model(job["source"])
    return tuple(model.sample(job["size"], seed_for(job, iteration, role)) for role in ("train", "test"))
