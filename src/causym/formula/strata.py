"""Splits of a table into groups of rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causym.core.errors import InputError
from causym.formula.conditions import (
    RELATIONS,
    Comparison,
    Condition,
    as_table,
    column_of,
    is_comparison,
    read_comparison,
    refuse_uncovered,
    variables_of,
)
from causym.formula.parsing import parse
from causym.formula.tree import Formula, number

MAX_STRATA = 256


class Stratum(NamedTuple):
    condition: Condition
    sides: tuple[int, ...]  # which part of each split it lies in
    rows: NDArray[np.intp]


class Strata:
    """Splits of a table, crossed. A bare column splits by its values, and a comparison splits in two."""

    def __init__(self, splits: Sequence[str] | str = (), names: Iterable[str] | None = None) -> None:
        known = None if names is None else list(names)
        self.texts = (splits,) if isinstance(splits, str) else tuple(splits)
        self.splits = tuple(_read_split(text, known) for text in self.texts)

    @property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.splits)

    @property
    def categories(self) -> tuple[str, ...]:
        """The columns that split by their values."""
        return variables_of(split for split in self.splits if isinstance(split, Formula))

    def divide(self, data: Any) -> list[Stratum]:
        """The strata, empty ones too, but not those that contradict themselves. Each row is in one."""
        table = as_table(data)
        parts = [_parts(split, table) for split in self.splits]
        if np.prod([float(len(sides)) for sides in parts]) > MAX_STRATA:
            counts = ", ".join(f"{text} in {len(p)}" for text, p in zip(self.texts, parts, strict=True))
            raise InputError(
                f"the splits make more than {MAX_STRATA} strata ({counts}); "
                "split a continuous column by a comparison, such as 'age <= 40'"
            )
        strata, waiting = [], np.ones(len(table), dtype=np.bool_)
        for sides in product(*[range(len(part)) for part in parts]):
            if condition := _conjunction([part[side] for part, side in zip(parts, sides, strict=True)]):
                strata.append(Stratum(condition, sides, np.flatnonzero(condition.holds(table))))
                waiting[strata[-1].rows] = False
        refuse_uncovered(table, waiting, self.variables, "stratum")
        return strata

    def __len__(self) -> int:
        return len(self.splits)

    def __repr__(self) -> str:
        return f"Strata({list(self.texts)!r})"


def _read_split(text: str, names: list[str] | None) -> Formula | Comparison:
    if not isinstance(text, str):
        raise InputError(f"a split must be text, such as 'female' or 'age <= 40', not {text!r}")
    if names and text in names:
        return Formula("variable", name=text)
    if is_comparison(text):
        return read_comparison(text, names)
    column = parse(text, names)
    if column.op != "variable":
        raise InputError(f"a split is a column or a comparison, not {text[:200]!r}")
    return column


def _parts(split: Formula | Comparison, table: pd.DataFrame) -> list[Comparison]:
    if isinstance(split, Comparison):
        return [split, split.opposite()]
    levels = pd.Series(column_of(table, split.name).dropna().unique().tolist())
    if levels.dtype.kind in "biuf":
        return [Comparison(split, "==", number(level)) for level in sorted(levels)]
    return [Comparison(split, "==", level) for level in sorted(set(map(str, levels)))]


def _conjunction(comparisons: Sequence[Comparison]) -> Condition | None:
    """The comparisons with fixed columns filled in and idle bounds left out, or None if they contradict."""
    fixed = {c.left.name: c.right for c in comparisons if c.sign == "==" and c.left.op == "variable"}
    known = {
        name: value for name, value in fixed.items() if isinstance(value, Formula) and not value.variables
    }
    kept = list(dict.fromkeys(_filled(comparison, known) for comparison in comparisons))
    for comparison in list(kept):
        others = [other for other in kept if other is not comparison]
        if _contradict([*others, comparison], comparison.left):
            return None
        if _contradict([*others, comparison.opposite()], comparison.left):
            kept = others
    return Condition(tuple(kept))


def _filled(comparison: Comparison, known: Mapping[str, Formula]) -> Comparison:
    right = comparison.right
    if isinstance(right, str) or not right.variables or not set(right.variables) <= set(known):
        return comparison
    # Twelve digits, so that 0.3 - 0.1*female gives the 0.2 that was meant.
    threshold = float(f"{right.substitute(known).evaluate({})[0]:.12g}")
    return Comparison(comparison.left, comparison.sign, number(threshold))


def _contradict(comparisons: Iterable[Comparison], subject: Formula) -> bool:
    """Whether no value of `subject` meets those of the comparisons that hold it against a number."""
    limits = [
        (RELATIONS[comparison.sign].test, comparison.right.value)
        for comparison in comparisons
        if comparison.left == subject
        and isinstance(comparison.right, Formula)
        and comparison.right.op == "number"
    ]
    trials = [np.nextafter(limit, towards) for _, limit in limits for towards in (-np.inf, limit, np.inf)]
    return bool(limits) and not any(all(test(trial, limit) for test, limit in limits) for trial in trials)
