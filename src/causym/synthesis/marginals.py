"""References that ignore all dependence between columns."""

import numpy as np
import pandas as pd

from causym.synthesis.columns import Column, assemble, check_request, read_columns


def uniform(table: pd.DataFrame, rows: int, *, seed: int = 0) -> pd.DataFrame:
    """Each column uniform over its observed range or levels, and missing as often as in the table."""
    columns = read_columns(check_request(table, rows, seed))
    rng = np.random.default_rng(seed)
    return assemble(table, [_uniform_column(column, rows, rng) for column in columns])


def independent(table: pd.DataFrame, rows: int, *, seed: int = 0) -> pd.DataFrame:
    """Each column resampled on its own, with replacement, missing values included."""
    named = check_request(table, rows, seed)
    rng = np.random.default_rng(seed)
    drawn = [
        series.sample(rows, replace=True, random_state=rng, ignore_index=True) for _, series in named.items()
    ]
    return assemble(table, drawn)


def _uniform_column(column: Column, rows: int, rng: np.random.Generator) -> pd.Series:
    if column.numeric:
        # Without the margin, rounding would give each end of the range half the chance of other values.
        margin = 0.5 if column.stepped else 0.0
        low, high = np.nanmin(column.numbers) - margin, np.nanmax(column.numbers) + margin
        values = column.from_numbers(rng.uniform(low, high, rows))
    else:
        values = column.from_codes(rng.integers(max(column.distinct, 1), size=rows))
    return values.mask(rng.random(rows) < column.missing.mean()) if column.missing.any() else values
