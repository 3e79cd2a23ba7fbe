"""Splitting a real table into training and test rows."""

import numpy as np
import pandas as pd

from causym.core.errors import InputError


def split_rows(table: pd.DataFrame, train_rows: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`train_rows` random rows and the rest, each shuffled. Copies of a row stay on one side."""
    if not 0 < train_rows < len(table):
        raise InputError(f"cannot train on {train_rows} of {len(table)} rows and test on the rest")
    rng = np.random.default_rng(seed)
    table = table.iloc[rng.permutation(len(table))]
    groups = table.groupby(list(table.columns), dropna=False).ngroup().to_numpy()
    sizes = np.bincount(groups)
    order = rng.permutation(len(sizes))

    # Bit k of reachable[i] says that some of the groups from the i-th on hold k rows together.
    reachable = [1]
    for group in order[::-1]:
        reachable.append(reachable[-1] | reachable[-1] << int(sizes[group]))
    reachable.reverse()
    if not reachable[0] >> train_rows & 1:
        raise InputError(f"no split has exactly {train_rows} training rows and keeps duplicate rows together")

    chosen, room = np.zeros(len(sizes), bool), train_rows
    for group, rest in zip(order, reachable[1:], strict=True):
        left = room - int(sizes[group])
        if left >= 0 and rest >> left & 1:
            chosen[group], room = True, left
    in_train = chosen[groups]
    return table[in_train].reset_index(drop=True), table[~in_train].reset_index(drop=True)
