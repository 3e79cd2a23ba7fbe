"""References that ignore all dependence between columns."""

import numpy as np
import pandas as pd

from causym.data.tables import numeric_table


def uniform(table: pd.DataFrame, rows: int, *, seed: int = 0) -> pd.DataFrame:
    """Each column uniform over its observed range."""
    table = numeric_table(table, "the uniform synthesiser")
    values = np.random.default_rng(seed).uniform(table.min(), table.max(), (rows, table.shape[1]))
    return pd.DataFrame(values, columns=table.columns)
