"""The one SCM type, for true and for fitted models."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from causym.core.errors import CausymError, InputError, unknown_name
from causym.formula import Formula
from causym.graph import Graph
from causym.noise.copula import GaussianCopula
from causym.noise.distributions import Distribution

if TYPE_CHECKING:
    import pandas as pd

    from causym.regression.fitted import BlackBox

Equation: TypeAlias = "Formula | BlackBox"


class SCM:
    """Each column is its equation plus its noise. A root has noise alone; an equation may have none.

    `graph` has an arrow for each variable that an equation uses, and a bidirected edge between roots
    that the copula ties together.
    """

    def __init__(
        self,
        columns: Iterable[str],
        equations: Mapping[str, Equation],
        noise: Mapping[str, Distribution],
        copula: GaussianCopula | None = None,
    ) -> None:
        self.columns = tuple(columns)
        self.equations = {column: equations[column] for column in self.columns if column in equations}
        self.noise = dict(noise)
        self.copula = copula or GaussianCopula()
        arrows = [(parent, child) for child, formula in equations.items() for parent in formula.variables]
        self.graph = Graph(self.columns, arrows, bidirected=self.copula.correlations)
        self._order = self.graph.causal_order()

    @property
    def roots(self) -> tuple[str, ...]:
        return tuple(column for column in self.columns if column not in self.equations)

    def sample(self, n: int, seed: int = 0, do: Mapping[str, float] | None = None) -> "pd.DataFrame":
        """`n` new rows, with the columns in `do` held at the given values.

        A seed fixes the noise, so samples that differ only in `do` describe the same individuals.
        """
        import pandas as pd

        if not isinstance(n, Integral) or n < 0:
            raise InputError(f"the number of rows must be a whole number from 0 up, not {n!r}")
        held = {}
        for column, value in (do or {}).items():
            if column not in self.columns:
                raise unknown_name("column", column, self.columns)
            if not isinstance(value, Real) or not np.isfinite(float(value)):
                raise InputError(f"{column!r} can be held only at a finite number, not at {value!r}")
            held[column] = np.full(n, float(value))
        levels = self.copula.draw(list(self.noise), n, seed)
        noise = {column: self.noise[column].quantile(levels[column]) for column in self.noise}
        roots = {root: noise[root] for root in self.roots}
        return pd.DataFrame(self.solve(roots | held, noise))

    def solve(
        self, given: Mapping[str, np.ndarray], noise: Mapping[str, np.ndarray] | None = None
    ) -> dict[str, np.ndarray]:
        """Every column: those `given`, which must include the roots, and the rest from their equations."""
        values = dict(given)
        for column in self._order:
            if column not in given:
                values[column] = self.equations[column].evaluate(values) + (noise or {}).get(column, 0.0)
                if bad := int(np.count_nonzero(~np.isfinite(values[column]))):
                    raise CausymError(
                        f"the equation of {column!r} overflows or is undefined "
                        f"in {bad} of {len(values[column])} rows"
                    )
        return {column: values[column] for column in self.columns}

    def __str__(self) -> str:
        return "\n".join(
            f"{column} = {self.equations[column]}{' + noise' * (column in self.noise)}"
            if column in self.equations
            else f"{column} ~ {self.noise[column]}"
            for column in self._order
        )
