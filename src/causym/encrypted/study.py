"""The public terms that all parties agree on before anything is encrypted."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from causym.core.errors import InputError, unknown_name
from causym.core.options import check_count, check_options, text_list
from causym.encrypted.messages import VERSION
from causym.formula import Formula
from causym.formula.conditions import Condition
from causym.formula.piecewise import Piece, Piecewise
from causym.formula.strata import Strata
from causym.formula.tree import variable

MODES = ("pooled", "rows")
DEGREES = (31, 14)
MAX_FEATURES = 8
MAX_STRATA = 32
MAX_DEGREES = (127, 43, 15)  # for candidates of one, two and three features
MAX_FILE_BYTES = 2**16


class Study:
    """`limits` bounds the target and the features. `values` lists those of columns that split by value."""

    def __init__(
        self,
        target: str = "",
        limits: Mapping[str, Sequence[float]] | None = None,
        mode: str = "pooled",
        strata: Sequence[str] = (),
        values: Mapping[str, Sequence[float | str]] | None = None,
        degrees: Sequence[int] = DEGREES,
    ) -> None:
        if mode not in MODES:
            raise unknown_name("mode", mode, MODES)
        self.mode, self.target = mode, str(target)
        self.limits = {name: _interval(name, pair) for name, pair in _lists("limits", limits).items()}
        if self.target not in self.limits:
            raise InputError(f"limits must give the lowest and highest value of the target {target!r}")
        self.strata = text_list("strata", strata)
        self.values = {name: _levels(name, listed) for name, listed in _lists("values", values).items()}
        self.features = tuple(name for name in self.limits if name != self.target and name not in self.values)
        if not 1 <= len(self.features) <= MAX_FEATURES:
            raise InputError(f"limits must name 1 to {MAX_FEATURES} features, not {len(self.features)}")
        splits = Strata([str(variable(text)) if text in self.values else text for text in self.strata])
        if self.target in splits.variables:
            raise InputError(f"strata cannot depend on the target {self.target!r}")
        self.columns = tuple(dict.fromkeys([*self.features, *splits.variables, self.target]))
        self.conditions = _conditions(splits, self.values, self.limits)
        self.degrees = _degrees(degrees)

    def terms(self) -> dict[str, Any]:
        """The arguments that make this study again."""
        names = ("target", "limits", "mode", "strata", "values", "degrees")
        return {name: getattr(self, name) for name in names}

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.terms()).encode()).hexdigest()

    def require_mode(self, mode: str) -> None:
        if mode != self.mode:
            raise InputError(f"the key was made for {mode} mode, and the study is in {self.mode} mode")

    def equation(self, formulas: Mapping[int, Formula]) -> Formula | Piecewise:
        """From a formula for each stratum that has rows."""
        if not self.strata:
            return formulas[0]
        return Piecewise(tuple(Piece(self.conditions[stratum], each) for stratum, each in formulas.items()))


def read_study(path: Path) -> Study:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"a study file may have {MAX_FILE_BYTES >> 10} KiB")
        terms = yaml.safe_load(path.read_bytes())
        if not isinstance(terms, dict) or terms.pop("version", None) != VERSION:
            raise InputError(f"a study file is a YAML mapping with 'version: {VERSION}'")
        check_options(Study, terms)
        return Study(**terms)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (InputError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from None


def _lists(option: str, lists: Any) -> dict[str, list[Any]]:
    """In the order of the names, so that two files that differ only in order are the same study."""
    lists = {} if lists is None else lists
    if not isinstance(lists, Mapping) or not all(
        isinstance(x, list | tuple | np.ndarray) for x in lists.values()
    ):
        raise InputError(f"{option} must map each column's name to a list")
    return {str(name): list(lists[name]) for name in sorted(lists, key=str)}


def _are_numbers(listed: list[Any]) -> bool:
    return all(
        isinstance(each, int | float | np.integer | np.floating) and -1e100 < each < 1e100 for each in listed
    )


def _interval(name: str, pair: list[Any]) -> tuple[float, float]:
    if len(pair) != 2 or not _are_numbers(pair) or pair[0] >= pair[1]:
        raise InputError(f"the limits of {name!r} must be two finite numbers, the lower first")
    return float(pair[0]), float(pair[1])


def _levels(name: str, listed: list[Any]) -> list[float] | list[str]:
    if listed and _are_numbers(listed):
        return sorted(set(map(float, listed)))
    if listed and all(isinstance(each, str) for each in listed):
        return sorted(set(map(str, listed)))
    raise InputError(f"the values of {name!r} must be finite numbers, or else words")


def _conditions(
    strata: Strata, values: Mapping[str, Sequence[Any]], limits: Mapping[str, tuple[float, float]]
) -> list[Condition]:
    if set(strata.categories) != set(values):
        raise InputError(
            f"values must list those of the columns that split by value: {list(strata.categories)}"
        )
    # Strata are read off a table, so make one up that has every value.
    rows = max(map(len, values.values()), default=1)
    table = {
        name: np.resize(values.get(name, np.mean(limits.get(name, 1.0))), rows) for name in strata.variables
    }
    conditions = [stratum.condition for stratum in strata.divide(table)] if strata else [Condition()]
    if len(conditions) > MAX_STRATA:
        raise InputError(f"the splits make {len(conditions)} strata, and DASR-HE takes {MAX_STRATA}")
    return conditions


def _degrees(degrees: Any) -> tuple[int, ...]:
    if not isinstance(degrees, list | tuple) or not 1 <= len(degrees) <= len(MAX_DEGREES):
        raise InputError("degrees must list one to three numbers: for candidates of 1, 2 and 3 features")
    for degree, highest in zip(degrees, MAX_DEGREES, strict=False):
        check_count("each of degrees", degree, 2, highest)
    return tuple(map(int, degrees))
