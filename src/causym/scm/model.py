"""The one SCM type, for true and for fitted models."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from causym.core.errors import CausymError, InputError
from causym.core.options import check_count
from causym.core.seeds import derive_seed
from causym.formula import Formula
from causym.graph import Graph, Pair
from causym.noise.copula import GaussianCopula
from causym.noise.distributions import Categorical, Distribution
from causym.noise.spread import Spread
from causym.scm.choice import Choice
from causym.scm.columns import Column, Values, Variables
from causym.scm.extrapolation import evaluate_straightened
from causym.scm.interventions import Do, Interventions

if TYPE_CHECKING:
    import networkx
    import pandas as pd
    import sympy

    from causym.regression.fitted import BlackBox

Equation: TypeAlias = "Formula | Choice | BlackBox"

_MAX_ROWS = 10**12
_SHOWN_LEVELS = 30


class SCM:
    """Each column is its equation plus its noise. A root has noise alone; an equation may have none.

    `graph` has an arrow for each column that an equation or its spread uses, and a bidirected edge
    between columns that the copula ties together.

    A fitted model also has `types`, by which values are rounded and bounded; `spreads`, which multiply
    the noise; the `undetermined` arrows, whose direction the data left open; the columns whose equations
    are the user's `laws`; the reason why each column was `set_aside`; and the settings and package versions
    that it was `made_with`, as text.
    """

    def __init__(
        self,
        columns: Iterable[str],
        equations: Mapping[str, Equation],
        noise: Mapping[str, Distribution],
        copula: GaussianCopula | None = None,
        *,
        types: Mapping[str, Column] | None = None,
        spreads: Mapping[str, Spread] | None = None,
        undetermined: Iterable[Pair] = (),
        laws: Iterable[str] = (),
        set_aside: Mapping[str, str] | None = None,
        made_with: Mapping[str, str] | None = None,
    ) -> None:
        self.columns = tuple(columns)
        self.equations = {column: equations[column] for column in self.columns if column in equations}
        self.noise = dict(noise)
        self.copula = copula or GaussianCopula()
        self.types = {column: (types or {}).get(column) or Column(column) for column in self.columns}
        self.spreads = dict(spreads or {})
        self.laws = tuple(laws)
        self.set_aside = dict(set_aside or {})
        self.made_with = dict(made_with or {})
        self.variables = Variables(self.types.values())
        self._parents = {column: self.variables.columns(self._uses(column)) for column in self.equations}
        arrows = [(parent, child) for child, parents in self._parents.items() for parent in parents]
        self.graph = Graph(self.columns, arrows, bidirected=self.copula.correlations)
        self.undetermined = self.graph.arrows & set(undetermined)
        self.order = self.graph.causal_order()

    @property
    def roots(self) -> tuple[str, ...]:
        return tuple(column for column in self.columns if column not in self.equations)

    def replace(self, **parts: Any) -> "SCM":
        """A model with some of the constructor's arguments changed."""
        names = ("equations", "noise", "copula", "types", "spreads", "undetermined", "laws", "set_aside")
        kept = {name: getattr(self, name) for name in (*names, "made_with")}
        return SCM(self.columns, **kept | parts)

    def sample(self, n: int, seed: int = 0, do: Do | None = None) -> "pd.DataFrame":
        """`n` new rows. `do` maps a column to a value, a value per row, or a function of its old values.

        A seed fixes the noise, so samples that differ only in `do` describe the same individuals.
        """
        import pandas as pd

        check_count("the number of rows", n, 0, _MAX_ROWS)
        interventions = Interventions(do, self.types, self.set_aside)
        levels = self.copula.draw(list(self.noise), n, _checked(seed))
        values: dict[str, np.ndarray] = {}
        extrapolated = set(self.laws)
        for column in self.order:
            equation = self.equations.get(column)
            if not extrapolated.isdisjoint(self._parents.get(column, ())):
                extrapolated.add(column)
            if interventions.is_hard(column):
                values[column] = np.zeros(n)
            elif equation is None:
                values[column] = self.noise[column].quantile(levels.pop(column))
            else:
                noise: Any = self.noise[column].quantile(levels.pop(column)) if column in levels else 0.0
                if isinstance(equation, Choice):
                    noise = equation.draw(n, _stream(seed, column))
                values[column] = _finite(column, self._respond(column, values, noise))
                if column not in extrapolated:  # along a chain of curves, a stray value would run away
                    values[column] = self.types[column].within_reach(values[column])
            if column in interventions:
                values[column] = interventions.apply(column, values[column])
                extrapolated.update(interventions.outside_range)
        table = pd.DataFrame(
            {name: self.types[name].decode(values[name]) for name in self.columns}, copy=False
        )
        interventions.warn()
        return table

    def counterfactual(self, rows: "pd.DataFrame", do: Do, seed: int = 0) -> "pd.DataFrame":
        """What `rows` would have been under `do`, each keeping its own noise.

        A value that cannot be worked out for lack of another is missing. A category does not reveal its
        noise, which is drawn by `seed` from among the values that agree with the row.
        """
        interventions = Interventions(do, self.types, self.set_aside)
        reached: list[str] = []
        for column in self.order:
            if column in interventions or not set(self._parents.get(column, ())).isdisjoint(reached):
                reached.append(column)
        responding = [name for name in reached if name in self.equations and not interventions.is_hard(name)]
        seen = self.encode(rows, [*reached, *(name for child in responding for name in self._parents[child])])
        values, result = dict(seen), rows.copy()
        labels = {str(label): label for label in rows.columns}
        for column in reached:
            if column in responding:
                values[column] = self._respond_again(column, seen, values, _checked(seed))
            if column in interventions:
                values[column] = interventions.apply(column, values[column])
            if _differs(values[column], seen[column]).any():
                result[labels[column]] = self.types[column].decode(values[column]).set_axis(rows.index)
        interventions.warn()
        return result

    def effects(
        self,
        table: "pd.DataFrame",
        do: Do,
        versus: Do | None = None,
        *,
        level: float = 0.95,
        resamples: int = 200,
        seed: int = 0,
    ) -> "pd.DataFrame":
        """The `effect` of `do` on each other column's mean, against `versus` or else against doing nothing.

        `low` and `high` come from refitting the equations on resamples of `table`, the training table.
        They take the graph as given.
        """
        from causym.scm.effects import average_effects

        return average_effects(self, table, do, versus, level, resamples, _checked(seed))

    def solve(self, given: Values) -> dict[str, np.ndarray]:
        """Every column: those `given`, which must include the roots, and the rest from their equations.

        Nothing is rounded or bounded, and a category is the code of its likeliest level.
        """
        values = dict(given)
        for column in self.order:
            if column not in given:
                values[column] = _finite(column, self.moments(column, values)[0])
        return {column: values[column] for column in self.columns}

    def encode(self, rows: "pd.DataFrame", columns: Iterable[str] | None = None) -> dict[str, np.ndarray]:
        """Columns of a table as the floats that the model computes with."""
        from causym.data.tables import named_table

        rows = named_table(rows)
        names = dict.fromkeys(self.columns if columns is None else columns)
        if lacking := [name for name in names if name not in rows]:
            raise InputError(f"the rows lack the column {lacking[0]!r}")
        return {name: self.types[name].encode(rows[name]) for name in names}

    def inputs(self, column: str, values: Values) -> dict[str, np.ndarray]:
        """`values`, with the indicators that the column's equation and spread use."""
        return self.variables.inputs(self._uses(column), values)

    def moments(self, column: str, values: Values) -> tuple[np.ndarray, np.ndarray | float]:
        """The value of a column's equation, and the factor on its noise."""
        inputs, equation = self.inputs(column, values), self.equations[column]
        ranges = {name: self.types[name].observed for name in self.types[column].straight_beyond}
        if ranges and isinstance(equation, Formula):
            mean = evaluate_straightened(equation, inputs, ranges)
        else:
            mean = equation.evaluate(inputs)
        if not np.isfinite(mean).all():
            # Noise can carry a parent out of a fitted formula's domain; the edge of the data is inside it.
            edge = {name: values[name].clip(*self.types[name].observed) for name in self._parents[column]}
            mean = np.where(np.isfinite(mean), mean, equation.evaluate(inputs | edge))
        return mean, self.spreads[column].evaluate(inputs, mean) if column in self.spreads else 1.0

    def residuals(self, column: str, values: Values) -> np.ndarray:
        """The noise behind each value of a root or of a numeric column."""
        mean, spread = self.moments(column, values) if column in self.equations else (0.0, 1.0)
        return (values[column] - mean) / spread

    def save(self, path: str | Path) -> None:
        """Write the model as JSON. The file holds training values: share it only as you would the data."""
        from causym.scm.storage import save

        save(self, path)

    def to_sympy(self) -> "dict[str, sympy.Expr]":
        """Each formula, without its noise. A category has the log-odds of each level but its first."""
        return {name: formula.to_sympy() for column in self.order for name, formula in self.formulas(column)}

    def to_latex(self, digits: int = 4) -> str:
        """The equations and their noise, as an `aligned` environment."""
        from causym.scm.latex import model_to_latex

        return model_to_latex(self, digits)

    def to_networkx(self) -> "networkx.DiGraph":
        """The graph, with each node's `equation` as text and whether each edge is `undetermined`."""
        graph = self.graph.to_networkx()
        for column in self.columns:
            graph.nodes[column]["equation"] = self.describe(column)
        for pair in graph.edges:
            graph.edges[pair]["undetermined"] = pair in self.undetermined
        return graph

    def formulas(self, column: str) -> list[tuple[str, Formula]]:
        """The formulas of a column, each with the name of what it gives. A root has none."""
        equation = self.equations.get(column)
        if isinstance(equation, Choice):
            return list(equation.formulas.items())
        if not isinstance(equation, Formula | None):
            raise InputError(f"the equation of {column!r} is {equation}, which has no formula to write")
        return [] if equation is None else [(column, equation)]

    def describe(self, column: str) -> str:
        equation = self.equations.get(column)
        if equation is None:
            noise = self.noise[column]
            if isinstance(noise, Categorical):
                counts = zip(self.types[column].outcomes, noise.counts, strict=True)
                total = sum(noise.counts)
                shares = [f"{outcome} ({count / total:.1%})" for outcome, count in counts if count]
                if len(shares) > _SHOWN_LEVELS:
                    shares[_SHOWN_LEVELS:] = [f"and {len(shares) - _SHOWN_LEVELS} more"]
                return f"{column} ~ {', '.join(shares)}"
            return f"{column} ~ {noise}"
        if isinstance(equation, Choice):
            return str(equation)
        spread = f"*{self.spreads[column]}" if column in self.spreads else ""
        straight = ", ".join(self.types[column].straight_beyond)
        note = f"  [straight beyond the observed range of {straight}]" if straight else ""
        return f"{column} = {equation}{' + noise' * (column in self.noise)}{spread}{note}"

    def __str__(self) -> str:
        return "\n".join(map(self.describe, self.order))

    def _uses(self, column: str) -> tuple[str, ...]:
        spread = self.spreads[column].formula.variables if column in self.spreads else ()
        return (*self.equations[column].variables, *spread)

    def _respond(self, column: str, values: Values, noise: np.ndarray | float) -> np.ndarray:
        if isinstance(equation := self.equations[column], Choice):
            return equation.evaluate(self.inputs(column, values), noise)
        mean, spread = self.moments(column, values)
        return self.types[column].conform(mean + spread * noise)

    def _respond_again(self, column: str, seen: Values, values: Values, seed: int) -> np.ndarray:
        """The column under the parents in `values`, with the noise that it had in `seen`."""
        if isinstance(equation := self.equations[column], Choice):
            noise = equation.infer(self.inputs(column, seen), seen[column], _stream(seed, column))
        else:
            noise = self.residuals(column, seen)
        parents = self._parents[column]
        moved = np.any([_differs(values[name], seen[name]) for name in parents], axis=0)
        new = np.where(moved, self._respond(column, values, noise), seen[column])
        needed = [seen[column], *(each[name] for each in (seen, values) for name in parents)]
        _finite(column, new[~np.isnan(needed).any(axis=0)])
        return new


def _checked(seed: int) -> int:
    if not isinstance(seed, Integral):
        raise InputError(f"the seed must be a whole number, not {seed!r}")
    return int(seed)


def _stream(seed: int, column: str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(int(seed), column))


def _differs(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    return (new != old) & ~(np.isnan(new) & np.isnan(old))


def _finite(column: str, values: np.ndarray) -> np.ndarray:
    if bad := int(np.count_nonzero(~np.isfinite(values))):
        raise CausymError(
            f"the equation of {column!r} overflows or is undefined in {bad} of {len(values)} rows"
        )
    return values
