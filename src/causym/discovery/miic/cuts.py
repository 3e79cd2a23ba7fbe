"""The cut points that make two columns most informative about each other."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from causym.core.errors import InputError
from causym.core.options import check_count
from causym.discovery.miic.columns import read_columns
from causym.discovery.miic.estimator import Estimator
from causym.discovery.miic.layout import MAX_CELLS
from causym.discovery.miic.sampler import start_bins


def cut_points(
    table: pd.DataFrame,
    x: str,
    y: str,
    *,
    max_bins: int | None = None,
    discrete: Sequence[str] = (),
    continuous: Sequence[str] = (),
) -> dict[str, np.ndarray]:
    """The interior cut points of those of the columns `x` and `y` that are continuous.

    Each lies midway between two neighbouring values. A column that tells nothing of the other has none.
    `max_bins` defaults, as in the R package's discretisation, to five times the cube root of the rows,
    but at most 50. `discrete` and `continuous` are as for `miic`.
    """
    if str(x) == str(y):
        raise InputError(f"cut points need two different columns, but both are {x!r}")
    if max_bins is not None:
        check_count("max_bins", max_bins, 2, MAX_CELLS)
    pair = read_columns(table, discrete, continuous, only=(x, y))
    estimator = Estimator(pair, max_bins or min(MAX_CELLS, 5 * start_bins(len(pair[0].rank))))
    rounds = estimator.rows((0, 1)).bin_ends(0, 1)
    complete = (pair[0].rank >= 0) & (pair[1].rank >= 0)

    cuts = {}
    for side, column in enumerate(pair):
        if column.continuous:
            values = column.values[np.sort(column.rank[complete])]
            if values.dtype.kind in "iuf":  # a narrow type could overflow below
                values = values.astype(float)
            ends = rounds[-1][side][:-1] if rounds else np.zeros(0, int)
            below, above = values[ends - 1], values[ends]
            cuts[column.name] = (below + (above - below) / 2).to_numpy()
    return cuts
