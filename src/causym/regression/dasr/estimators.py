"""DASR and DistilSR as scikit-learn estimators."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from causym.core.errors import InputError, unknown_name
from causym.core.options import check_count, check_options, text_list
from causym.core.threads import one_blas_thread
from causym.data.spellings import warn_of_spellings
from causym.formula.functions import Array
from causym.formula.piecewise import Piecewise
from causym.formula.strata import Strata
from causym.formula.tree import Formula, polynomial
from causym.regression.base import FormulaRegressor, checked_table, input_table, target_values
from causym.regression.dasr.candidates import (
    Candidate,
    count_short_trees,
    count_strings,
    distinct,
    neighbours,
    normalise,
    short_trees,
    with_constants,
)
from causym.regression.dasr.cohort import Cohort
from causym.regression.dasr.curve import unround
from causym.regression.dasr.kexpression import Tree, encode, read_base
from causym.regression.dasr.search import TIE, search
from causym.regression.dasr.selection import Model, Rule
from causym.regression.glm import least_squares_slopes

MAX_STRINGS = 400_000


class _Entry(NamedTuple):
    size: int
    loss: float
    expected_loss: float
    score: float
    formula: Formula | Piecewise
    model: Model


class EnumeratingRegressor(FormulaRegressor):
    """Fits a list of candidates, and keeps the best."""

    strata: Sequence[str] | str
    selection: str
    features: Sequence[str] | str
    min_stratum_rows: int
    screening_rows: int
    seed: int

    def predict(self, X: Any) -> Array:
        """The equation's value on each row. A DataFrame needs only the columns that the equation uses."""
        table = self._named(X)
        if used := [name for name in self.formula_.variables if name in self.features_ and name in table]:
            checked_table(table[used])
        predictions = self.formula_.evaluate(table)
        if len(undefined := np.flatnonzero(~np.isfinite(predictions))):
            first = ", ".join(f"{name} = {table[name].iloc[undefined[0]]}" for name in used)
            raise InputError(f"the equation is undefined on {len(undefined)} rows; the first has {first}")
        return predictions

    def _cohort(self, table: pd.DataFrame, y: Any, splits: Strata, usual: Sequence[str]) -> Cohort:
        """The checked training rows. Their features are the `usual` ones, unless the option names others."""
        check_options(type(self), {"selection": self.selection})
        check_count("min_stratum_rows", self.min_stratum_rows, 1)
        check_count("screening_rows", self.screening_rows, 32)
        check_count("seed", self.seed, 0)
        features = tuple(dict.fromkeys(text_list("features", self.features) or usual))
        for name in features:
            if name not in table:
                raise unknown_name("column", name, table.columns)
        if not features:
            raise InputError("no column is left as a feature: all of them only define the strata")
        checked_table(table[list(features)])
        if len(table) < 3:
            raise InputError(f"fitting an equation needs at least 3 rows, not {len(table)}")
        for name in splits.variables:
            warn_of_spellings(name, table[name])
        return Cohort(table, features, target_values(y, len(table)), splits, self.min_stratum_rows, self.seed)

    def _choose(self, candidates: Sequence[Candidate], cohort: Cohort) -> tuple[_Entry, list[_Entry]]:
        """Set the fitted attributes, and return the chosen entry and the front."""
        rule = Rule(cohort, held_out=self.selection == "held_out")
        candidates = distinct(with_constants(candidates), normalise)
        with np.errstate(all="ignore"), one_blas_thread():
            entries = [_entry(model, rule) for model in search(candidates, rule, self.screening_rows)]
        entries = [entry for entry in entries if math.isfinite(entry.loss)]
        if not entries:
            raise InputError(
                f"none of the {len(candidates)} candidates can be fitted to these {len(cohort.target)} rows: "
                "each is undefined within the features' ranges, or has as many constants as there are rows"
            )
        lowest = min(entry.score for entry in entries)
        tied = [entry for entry in entries if entry.score <= lowest * (1 + 10 * TIE)]
        chosen = min(tied, key=lambda entry: (entry.size, len(entry.model.candidate.edits), entry.score))
        front = _front(entries, chosen, rule.floor)
        self._remember(cohort.table)
        self.features_ = cohort.features
        self.formula_ = chosen.formula
        self.front_ = pd.DataFrame([entry[:-1] for entry in front], columns=_Entry._fields[:-1])
        self.small_strata_ = {
            str(stratum.condition): len(stratum.rows)
            for index, stratum in enumerate(cohort.strata)
            if cohort.splits and index not in cohort.large
        }
        self.details_: dict[str, Any] = {"candidates": len(candidates), "small_strata": self.small_strata_}
        return chosen, front


class DASRRegressor(EnumeratingRegressor):
    """Improves an equation in use: tries every change of two of its symbols, and refits the constants.

    Parameters
    ----------
    bases : equations to start from, as text. With none, a linear model of the features.
    strata : splits such as "female" or "SCR <= 0.9". The strata share a form, but may differ in constants.
    selection : "held_out" chooses by the error expected on new rows; "training" is the paper's rule.
    features : the columns that an edit may bring in. By default all but those that only the strata use.
    edits : how many symbols may change.
    min_stratum_rows : a stratum with fewer rows gets no constants of its own.
    screening_rows : every candidate is fitted to this many rows, and only the better ones to more.

    Attributes
    ----------
    formula_ : the chosen equation: a Formula or, with strata, a Piecewise.
    front_ : a DataFrame of `size`, `loss`, `expected_loss`, `score`, `formula`, `base` and `changes`.
    base_, changes_ : the base that `formula_` comes from, and a sentence for each symbol changed.
    small_strata_ : the number of rows in each stratum that has too few.
    """

    def __init__(
        self,
        bases: Sequence[str] | str = (),
        strata: Sequence[str] | str = (),
        selection: Literal["held_out", "training"] = "held_out",
        seed: int = 0,
        features: Sequence[str] | str = (),
        edits: int = 2,
        min_stratum_rows: int = 5,
        screening_rows: int = 256,
    ) -> None:
        self.bases = bases
        self.strata = strata
        self.selection = selection
        self.seed = seed
        self.features = features
        self.edits = edits
        self.min_stratum_rows = min_stratum_rows
        self.screening_rows = screening_rows

    def fit(self, X: Any, y: Any) -> Self:
        """Search for `y` as an equation of the columns of `X`. An array's columns are named x0, x1, ..."""
        check_count("edits", self.edits, 0, 3)
        table = input_table(X)
        texts, splits = (
            text_list("bases", self.bases),
            Strata(text_list("strata", self.strata), table.columns),
        )
        bases = [read_base(text, table.columns) for text in texts]
        in_bases = [name for base in bases for name in base.features]
        only_strata = set(splits.variables if bases else splits.categories) - set(in_bases)
        cohort = self._cohort(table, y, splits, [name for name in table if name not in only_strata])
        for name in in_bases:
            if name not in cohort.features:
                raise InputError(f"a base uses {name!r}, so features must include it")
        if not bases:
            texts = (_linear_model(cohort),)
            bases = [read_base(texts[0])]
        _refuse_too_many(count_strings(bases, cohort.features, self.edits), "shorten the bases, lower edits")

        winner, front = self._choose(neighbours(bases, cohort.features, self.edits), cohort)
        origins = [entry.model.candidate for entry in front]
        self.front_["base"] = [texts[origin.base] for origin in origins]
        self.front_["changes"] = ["; ".join(map(str, origin.edits)) for origin in origins]
        chosen = winner.model.candidate
        self.base_, self.changes_ = texts[chosen.base], tuple(map(str, chosen.edits))
        self.details_ |= {"base": self.base_, "changes": list(self.changes_)}
        self.details_ |= _k_expressions(bases[chosen.base], chosen)
        return self


class DistilSRRegressor(EnumeratingRegressor):
    """Fits every short K-expression, with no base equation.

    `head` is how many of the first symbols may be operators. The other parameters and the attributes are
    those of `DASRRegressor`, but the default `selection` is the published method's.
    """

    def __init__(
        self,
        head: int = 3,
        strata: Sequence[str] | str = (),
        selection: Literal["held_out", "training"] = "training",
        seed: int = 0,
        features: Sequence[str] | str = (),
        min_stratum_rows: int = 5,
        screening_rows: int = 256,
    ) -> None:
        self.head = head
        self.strata = strata
        self.selection = selection
        self.seed = seed
        self.features = features
        self.min_stratum_rows = min_stratum_rows
        self.screening_rows = screening_rows

    def fit(self, X: Any, y: Any) -> Self:
        """Search for `y` as an equation of the columns of `X`. An array's columns are named x0, x1, ..."""
        check_count("head", self.head, 1, 5)
        table = input_table(X)
        splits = Strata(text_list("strata", self.strata), table.columns)
        cohort = self._cohort(table, y, splits, [name for name in table if name not in splits.categories])
        _refuse_too_many(count_short_trees(cohort.features, self.head), "lower head")
        self._choose(list(short_trees(cohort.features, self.head)), cohort)
        return self


def warm_up() -> None:
    """Compile the numerical loops, or load them from their cache, so that no later fit pays for it."""
    x = np.linspace(1, 2, 20)
    DASRRegressor("(x0 + 2)^3", edits=0).fit(x[:, None], x**2)


def _refuse_too_many(count: int, remedy: str) -> None:
    if count > MAX_STRINGS:
        raise InputError(
            f"the search would try {count:,} equations, and its limit is {MAX_STRINGS:,}: "
            f"{remedy}, or name fewer features"
        )


def _linear_model(cohort: Cohort) -> str:
    """The least-squares line as text, with every coefficient written out so that an edit can reach it."""
    inputs, target = cohort.whole.pooled
    slopes = least_squares_slopes(inputs.T, target)
    terms = [(slope, [name]) for slope, name in zip(slopes, cohort.features, strict=True) if slope]
    terms.append((target.mean() - inputs.mean(axis=1) @ slopes, []))
    rounded = [(float(f"{value:.4g}"), names) for value, names in terms]
    return str(polynomial((unround(value) if abs(value) == 1 else value, names) for value, names in rounded))


def _entry(model: Model, rule: Rule) -> _Entry:
    """The model as it will be printed, with the loss of that very equation."""
    equation = model.equation(rule.cohort)
    loss = float(np.mean((equation.evaluate(rule.cohort.table) - rule.cohort.target) ** 2))
    return _Entry(equation.size, loss, model.expected_loss, rule.score(model), equation, model)


def _front(entries: list[_Entry], chosen: _Entry, floor: float) -> list[_Entry]:
    """The chosen entry, and each that fits better than all smaller ones. Smallest first."""
    front, lowest = [], math.inf
    for entry in sorted(entries, key=lambda entry: (entry.size, entry is not chosen, entry.loss)):
        if entry is chosen or max(entry.loss, floor) < lowest * (1 - 10 * TIE):
            front.append(entry)
            lowest = min(lowest, max(entry.loss, floor))
    return front


def _k_expressions(base: Tree, chosen: Candidate) -> dict[str, str]:
    before = encode(base)
    after = dict(enumerate(before)) | {edit.position: edit.new for edit in chosen.edits}
    return {"base_symbols": " ".join(map(str, before)), "edited_symbols": " ".join(map(str, after.values()))}
