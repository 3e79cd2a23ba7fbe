"""How rows lie in ciphertexts: by stratum, then in batches that fill the slots, then by column."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from causym.core.errors import InputError
from causym.encrypted.ckks import Ckks
from causym.encrypted.study import Study
from causym.formula.functions import Array

LARGEST_VALUE = 1e5  # its square must stay below what counts as an overflow


def column_names(study: Study) -> tuple[str, ...]:
    return (*study.features, study.target)


def batch_sizes(rows: int, slots: int) -> list[int]:
    return [min(slots, rows - start) for start in range(0, rows, slots)]


def column_slots(groups: Sequence[Mapping[str, Array]], study: Study, ckks: Ckks) -> Iterator[Array]:
    """Spare slots repeat real rows, which a formula cannot fail on where the real ones pass."""
    for name in column_names(study):
        if max(map(abs, study.limits[name])) > LARGEST_VALUE:
            raise InputError(
                f"rows mode needs limits within ±{LARGEST_VALUE:,.0f}; give {name!r} larger units"
            )
    for columns in groups:
        for start in range(0, len(columns[study.target]), ckks.slots):
            for name in column_names(study):
                yield np.resize(columns[name][start : start + ckks.slots], ckks.slots)
