"""Checking tables, and storing them without loss."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from causym.core.errors import InputError
from causym.core.files import atomic_path


def named_table(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its columns named by distinct strings."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"the table must be a pandas DataFrame, not {type(table).__name__}")
    if table.empty:
        raise InputError(f"the table is empty: {len(table)} rows and {table.shape[1]} columns")
    table = table.set_axis([str(name) for name in table.columns], axis="columns")
    if table.columns.has_duplicates:
        raise InputError(f"two columns are named {table.columns[table.columns.duplicated()][0]!r}")
    return table


def numeric_table(table: pd.DataFrame, user: str) -> pd.DataFrame:
    """The table as finite floats. `user` names, in errors, the method that needs them."""
    table = named_table(table)
    for name, column in table.items():
        if missing := int(column.isna().sum()):
            raise InputError(f"{user} needs complete columns, but {name!r} lacks {missing} of its values")
        if column.dtype.kind not in "biuf":
            raise InputError(f"{user} needs numeric columns, but {name!r} holds {column.dtype}")
        if np.isinf(column.to_numpy(float)).any():
            raise InputError(f"{user} needs finite values, but {name!r} holds an infinity")
    return table.astype(float)


def varying_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, table.max() > table.min()]


def indicator_tables(*tables: pd.DataFrame) -> list[pd.DataFrame]:
    """The tables with each column that is text in the last of them replaced by one 0/1 column per level."""
    text = [name for name, column in tables[-1].items() if column.dtype.kind == "O"]
    if not text:
        return list(tables)
    joined = pd.get_dummies(pd.concat(tables, keys=range(len(tables))), columns=text, prefix_sep=" = ")
    return [joined.loc[index] for index in range(len(tables))]


def write_table(table: pd.DataFrame, path: Path) -> None:
    with atomic_path(path) as scratch:
        table.to_csv(scratch, index=False)


def read_table(
    path: Path | IO[bytes], separator: str = ",", text_columns: Iterable[str] = ()
) -> pd.DataFrame:
    """A table whose layout is known, such as one from `write_table`. Only an empty cell is missing."""
    return pd.read_csv(
        path,
        sep=separator,
        dtype=dict.fromkeys(text_columns, str),
        keep_default_na=False,
        na_values=[""],
    )
