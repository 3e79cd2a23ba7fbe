"""DASR-HE as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from causym.core.errors import InputError
from causym.core.options import check_count, text_list
from causym.encrypted.key_holder import Plan
from causym.encrypted.limits import MAX_QUERIES
from causym.encrypted.local import run_locally
from causym.encrypted.owner import split_rows
from causym.encrypted.study import DEGREES, Study
from causym.formula.piecewise import parse_equation
from causym.formula.strata import Strata
from causym.regression.base import input_table, target_values
from causym.regression.dasr.estimators import EnumeratingRegressor


class DASRHERegressor(EnumeratingRegressor):
    """DASR on encrypted data. `fit` runs the owner, the server and the key holder as three processes.

    Parameters
    ----------
    bases, strata : as for `DASRRegressor`. Every stratum has constants of its own.
    limits : [low, high] for each feature and for the target, from clinical knowledge and not from the data.
    mode : "pooled" searches all the neighbours of the bases; "rows" is the paper's protocol, for a few forms.
    candidates : forms to fit in place of those, such as "age^C + C".
    max_rows : use a random subsample of this many rows, drawn by `seed`.
    schedule : the stages of Algorithm 2, such as "0.1 x 10, 10% x 10, 1% x 10". Each mode has a default.
    polish : in pooled mode, how many trials the best candidates get after Algorithm 2; 0 for none.
    degrees : in pooled mode, the degree of the series for candidates of one, two and three features.
    max_queries : the server's cap.
    verbose : report progress on stderr.

    Attributes
    ----------
    formula_ : the chosen equation: a Formula or, with strata, a Piecewise.
    details_ : what the search cost, and how many candidates it could not resolve.
    study_ : the public terms that the parties worked under.
    """

    def __init__(
        self,
        bases: Sequence[str] | str = (),
        strata: Sequence[str] | str = (),
        limits: Mapping[str, Sequence[float]] | None = None,
        mode: Literal["pooled", "rows"] = "pooled",
        seed: int = 0,
        candidates: Sequence[str] | str = (),
        max_rows: int | None = None,
        schedule: str | None = None,
        polish: int | None = None,
        degrees: Sequence[int] = DEGREES,
        max_queries: int = MAX_QUERIES,
        verbose: bool = False,
    ) -> None:
        self.bases = bases
        self.strata = strata
        self.limits = limits
        self.mode = mode
        self.seed = seed
        self.candidates = candidates
        self.max_rows = max_rows
        self.schedule = schedule
        self.polish = polish
        self.degrees = degrees
        self.max_queries = max_queries
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """The target's limits go under the name of `y`, or under "y" if it has none."""
        plan = Plan(self.bases, self.candidates, self.schedule, self.polish, self.seed, self.verbose)
        inputs = input_table(X)
        target = y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else "y"
        if target in inputs:
            raise InputError(f"the target {target!r} is also a column of X")
        study = self._study(inputs, target)
        table = inputs.assign(**{target: target_values(y, len(inputs))})
        if self.max_rows is not None:
            check_count("max_rows", self.max_rows, 1)
            table = table.iloc[
                np.sort(np.random.default_rng(self.seed).permutation(len(table))[: self.max_rows])
            ]
        groups = split_rows(table, study)
        self.details_ = run_locally([groups], study, plan, self.max_queries)
        self.formula_ = parse_equation(self.details_.pop("equation"), inputs.columns)
        del self.details_["version"]
        self._remember(inputs)
        self.study_, self.features_ = study, study.features
        return self

    def _study(self, inputs: pd.DataFrame, target: str) -> Study:
        if not isinstance(self.limits, Mapping):
            raise InputError("DASR-HE needs limits: {name: [low, high]} for each feature and for the target")
        texts = text_list("strata", self.strata)
        strata = Strata(texts, inputs.columns)
        if unbounded := [name for name in inputs if name not in (*self.limits, *strata.variables)]:
            raise InputError(f"limits must give [low, high] for {', '.join(unbounded)}")
        # Limits of columns that X lacks are left out, so that one box can serve several tables.
        limits = {name: pair for name, pair in self.limits.items() if name in inputs or name == target}
        values = {name: inputs[name].dropna().unique().tolist() for name in strata.categories}
        return Study(target, limits, self.mode, texts, values, self.degrees)
