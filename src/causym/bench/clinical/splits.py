"""The data job of a clinical task: its table under the task's names, split by one protocol."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causym.bench.records import Job, Row, failure, new_row, table_path, write_record
from causym.bench.sources import Dataset
from causym.core.errors import CausymError, InputError, unknown_name
from causym.core.seeds import derive_seed
from causym.data.cohorts import ett_cohort, gfr_cohort
from causym.data.reading import match_column, match_formula
from causym.data.tables import numeric_table, write_table
from causym.formula import parse

MIN_ROWS = 10


def prepare_task(job: Job, folder: Path, on_error: Callable[[Exception], Row] = failure) -> None:
    """Writes table.csv, and for each iteration its training rows and the numbers of its test rows."""
    try:
        whole = task_table(job)
        table = numeric_table(_complete(whole), "a clinical task").reset_index(drop=True)
        splits = list(_test_rows(len(table), job))
    except CausymError as error:
        write_record(folder, job, [new_row(1) | on_error(error)])
        return
    write_table(table, folder / "table.csv")
    rows = []
    for iteration, (test, seeds) in enumerate(splits, 1):
        train = table if job["protocol"] == "paper" else table.drop(index=test)
        write_table(train, table_path(folder, "train", iteration))
        inputs = table.drop(columns=job["source"]["target"]).iloc[test]
        write_table(inputs, table_path(folder, "test", iteration))
        write_table(pd.DataFrame({"row": test}), table_path(folder, "test_rows", iteration))
        if "cohort" in job["source"]:
            seeds["cohort"] = derive_seed(job["task"])
        counts = {"rows": len(table), "incomplete_rows": len(whole) - len(table)}
        rows.append(new_row(iteration) | counts | {"seeds": seeds})
    write_record(folder, job, rows)


def task_table(job: Job) -> pd.DataFrame:
    source = job["source"]
    if "cohort" in source:
        draw = {"gfr": gfr_cohort, "ett": ett_cohort}[source["cohort"]]
        table = draw(int(source.get("rows", 1000)), derive_seed(job["task"]))
    else:
        table = Dataset(job["task"], "", source).read()
    return pd.DataFrame({name: _column(table, rule) for name, rule in source["columns"].items()})


def _column(table: pd.DataFrame, rule: str | Mapping[str, Any]) -> pd.Series:
    columns = list(table.columns)
    if isinstance(rule, str):
        column = table[match_column(rule, columns)]
        if column.dtype.kind == "O":
            example = column.dropna().iloc[0] if column.notna().any() else "..."
            raise InputError(f"column {rule!r} holds text; map it as {{column: {rule}, equals: {example}}}")
        return column
    if "equation" in rule:
        formula = parse(match_formula(rule["equation"], columns), columns)
        values = pd.Series(formula.evaluate(table), table.index)
        if (values.isna() & table[list(formula.variables)].notna().all(axis="columns")).any():
            raise InputError(f"{rule['equation']} is undefined in some rows")
        return values
    levels = table[match_column(rule["column"], columns)].map(_spelling, na_action="ignore")
    seen, wanted = sorted(levels.dropna().unique()), _spelling(rule["equals"])
    if len(seen) > 2:  # a third is more likely another spelling than a third kind of patient
        raise InputError(f"column {rule['column']!r} must have two values, but has {', '.join(seen[:8])}")
    if wanted not in seen:
        raise unknown_name(f"value of {rule['column']!r}:", wanted, seen)
    return (levels == wanted).astype(float).where(levels.notna())


def _spelling(value: object) -> str:
    return value.strip().casefold() if isinstance(value, str) else f"{value:g}"


def _complete(table: pd.DataFrame) -> pd.DataFrame:
    if len(complete := table.dropna()) < MIN_ROWS:
        emptiest = table.isna().sum().idxmax()
        raise InputError(
            f"a task needs {MIN_ROWS} complete rows, and this has {len(complete)} of {len(table)} "
            f"({emptiest!r} lacks {table[emptiest].isna().sum()} values)"
        )
    return complete


def _test_rows(rows: int, job: Job) -> Iterator[tuple[np.ndarray, dict[str, int]]]:
    """Each iteration's test rows, and the seed that chose them."""
    if job["protocol"] == "paper":
        yield np.arange(rows), {}
        return
    folds = int(job["held_out"]["folds"])
    if folds > rows:
        raise InputError(f"{rows} rows cannot be split into {folds} folds")
    for repeat in range(int(job["held_out"]["repeats"])):
        seed = derive_seed(job["task"], "split", repeat)
        parts = np.array_split(np.random.default_rng(seed).permutation(rows), folds)
        for part in parts if job["held_out"]["every_fold"] else parts[:1]:
            yield np.sort(part), {"split": seed}
