"""The pooled search with no encryption, to check the encrypted one against."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from causym.encrypted.ckks import PARAMETERS
from causym.encrypted.pooled.comparisons import Oracle
from causym.encrypted.pooled.queries import Signs, tie_margin
from causym.encrypted.pooled.summaries import Complex, Layout
from causym.encrypted.study import Study
from causym.formula.functions import Array


def in_the_clear(groups: Sequence[Mapping[str, Array]], study: Study) -> tuple[Layout, Oracle]:
    """What `pooled_search` needs to run on these strata's rows, with the server's answers but for noise."""
    layout = Layout(study, PARAMETERS["pooled"].degree // 2)
    summary = layout.summarise(groups)
    margin = tie_margin(sum(len(rows[study.target]) for rows in groups))

    def signs(blocks: Mapping[int, Complex], across_strata: bool) -> Signs:
        products = (np.einsum("tsl,ts->sl", block, summary[index]) for index, block in blocks.items())
        totals = reduce(np.add, products).real
        if across_strata:
            totals[:] = totals.sum(axis=0)
        return totals < -margin

    return layout, signs
