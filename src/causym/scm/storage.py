"""Models as JSON files. Loading checks every field, and runs nothing that the file holds."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from causym.core.errors import CausymError, InputError, errors_at, unknown_name
from causym.core.files import write_text
from causym.formula import parse
from causym.noise.copula import GaussianCopula
from causym.noise.distributions import FAMILIES, Categorical, Distribution, Empirical, make_distribution
from causym.noise.spread import Spread
from causym.scm.choice import Choice
from causym.scm.columns import LEVEL_DTYPES, NUMBER_DTYPES, Column, Variables, as_level
from causym.scm.model import SCM, Equation

FORMAT, VERSION = "causym-scm", 1
MAX_BYTES = 100_000_000
MAX_COLUMNS = 2_000
MAX_LEVELS = 10_000
_TRIAL_ROWS = 8
PRIVACY = "A saved model and its samples can reveal training values. Share them only as you would the data."

_MODEL_FIELDS = (
    "format",
    "version",
    "privacy",
    "made_with",
    "correlations",
    "undetermined",
    "laws",
    "set_aside",
    "columns",
)
_COLUMN_FIELDS = (
    "name", "dtype", "levels", "whole", "bounds", "observed",
    "equation", "straight_beyond", "log_odds", "spread", "noise",
)  # fmt: skip
_KINDS = {str: "text", list: "a list", dict: "an object", bool: "true or false", int: "a whole number"}


def save(model: SCM, path: str | Path) -> None:
    head = {
        "format": FORMAT,
        "version": VERSION,
        "privacy": PRIVACY,
        "made_with": model.made_with,
        "correlations": [[*pair, value] for pair, value in model.copula.correlations.items()],
        "undetermined": sorted(model.undetermined),
        "laws": model.laws,
        "set_aside": model.set_aside,
    }
    columns = ",\n".join(f"  {{\n{_lines(_written(model, name), 3)}\n  }}" for name in model.columns)
    text = f'{{\n{_lines(head, 1)},\n "columns": [\n{columns}\n ]\n}}\n'
    if len(text.encode()) > MAX_BYTES or len(model.columns) > MAX_COLUMNS:
        raise InputError(f"a saved model can have at most {MAX_COLUMNS:,} columns and {MAX_BYTES:,} bytes")
    write_text(path, text)


def load(path: str | Path) -> SCM:
    """The model that `SCM.save` wrote."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"it is larger than {MAX_BYTES:,} bytes")
        return _tried(_model(_json(content)))
    except (OSError, CausymError) as error:
        raise InputError(f"cannot load {path}: {getattr(error, 'strerror', None) or error}") from None


def _lines(fields: Mapping[str, Any], indent: int) -> str:
    """One line a field, so that a long list of values does not bury the equations."""
    return ",\n".join(
        f'{" " * indent}"{key}": {json.dumps(value, ensure_ascii=False, allow_nan=False)}'
        for key, value in fields.items()
    )


def _written(model: SCM, name: str) -> dict[str, Any]:
    column, equation = model.types[name], model.equations.get(name)
    fields: dict[str, Any] = {"name": name, "dtype": column.dtype}
    if column.levels:
        fields["levels"] = column.levels
    else:
        fields["whole"] = column.whole
        for key, ends in (("bounds", column.bounds), ("observed", column.observed)):
            fields[key] = [end if math.isfinite(end) else None for end in ends]
    if isinstance(equation, Choice):
        fields["log_odds"] = {
            str(column.outcomes[code]): str(each) for code, each in equation.log_odds.items()
        }
    elif formulas := model.formulas(name):
        fields["equation"] = str(formulas[0][1])
    if column.straight_beyond:
        fields["straight_beyond"] = column.straight_beyond
    if spread := model.spreads.get(name):
        fields["spread"] = {"formula": str(spread.formula), "growth": spread.growth, "floor": spread.floor}
    if name in model.noise:
        fields["noise"] = _written_noise(model.noise[name])
    return fields


def _written_noise(noise: Any) -> dict[str, Any]:
    if isinstance(noise, Empirical):
        return {"distribution": "empirical", "values": noise.values.tolist()}
    for family, kind in {**FAMILIES, "categorical": Categorical}.items():
        if type(noise) is kind:
            return {"distribution": family, **asdict(noise)}
    raise InputError(f"noise of the type {type(noise).__name__} cannot be saved")


def _json(content: bytes) -> Any:
    try:
        document = json.loads(content)
        json.dumps(document, ensure_ascii=False).encode()  # JSON allows escapes that stand for no character
        return document
    except RecursionError:
        raise InputError("it is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"it is not JSON ({error})") from None


def _tried(model: SCM) -> SCM:
    """Fields that are each valid can still give no numbers, as the equation `1/0` does."""
    with np.errstate(all="ignore"):
        rows = model.sample(_TRIAL_ROWS)
    for name, values in rows.select_dtypes("floating").items():
        if not np.isfinite(values).all():
            raise InputError(f"the values of {name!r} overflow")
    return model


def _model(document: Any) -> SCM:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("it is not a causym model")
    if (version := _of(int, document.get("version"), "version")) != VERSION:
        raise InputError(f"its format is version {version}, and this causym reads version {VERSION}")
    _check_fields(document, _MODEL_FIELDS, "the model")
    entries = _of(list, document.get("columns"), "columns")
    if not 0 < len(entries) <= MAX_COLUMNS:
        raise InputError(f"it must have 1 to {MAX_COLUMNS:,} columns, not {len(entries):,}")
    columns = list(map(_column, entries))
    names = Variables(columns).names
    ranged = {each.name: each for each in columns if 0 < each.observed[1] - each.observed[0] < math.inf}
    equations, noise, spreads = {}, {}, {}
    for column, entry in zip(columns, entries, strict=True):
        with errors_at(f"column {column.name!r}"):
            if (equation := _equation(entry, column, names)) is not None:
                equations[column.name] = equation
            if "noise" in entry or equation is None:
                noise[column.name] = _noise(_of(dict, entry.get("noise"), "noise"), column)
            for parent in column.straight_beyond:
                if _name(parent, ranged) not in getattr(equation, "variables", ()):
                    raise InputError(f"straight_beyond lists {parent!r}, which the equation does not use")
            if "spread" in entry:
                spreads[column.name] = _spread(entry["spread"], names)

    def listed(key: str) -> list[Any]:
        return _of(list, document.get(key, []), key)

    def texts(key: str) -> dict[str, str]:
        entries = _of(dict, document.get(key, {}), key)
        return {name: _of(str, text, f"each entry of {key}") for name, text in entries.items()}

    correlations = {}
    for tie in listed("correlations"):
        first, second, value = _sized(tie, 3, "a correlation")
        pair = (_name(first, noise), _name(second, noise))
        correlations[pair] = _number(value, "a correlation")
    arrows = (_sized(pair, 2, "an undetermined arrow") for pair in listed("undetermined"))
    types = {column.name: column for column in columns}
    return SCM(
        [column.name for column in columns],
        equations,
        noise,
        GaussianCopula(correlations),
        types=types,
        spreads=spreads,
        undetermined=[(_name(parent, types), _name(child, types)) for parent, child in arrows],
        laws=[_name(name, equations) for name in listed("laws")],
        set_aside=texts("set_aside"),
        made_with=texts("made_with"),
    )


def _column(entry: Any) -> Column:
    _check_fields(entry, _COLUMN_FIELDS, "a column")
    name, dtype = _of(str, entry.get("name"), "a column's name"), entry.get("dtype", "float64")
    levels = _of(list, entry.get("levels", []), f"the levels of {name!r}")
    if dtype not in (dtypes := LEVEL_DTYPES if levels else NUMBER_DTYPES):
        raise unknown_name(f"dtype of {name!r}:", _of(str, dtype, "a dtype")[:50], dtypes)
    if levels:
        plain = all(not isinstance(level, list | dict) and as_level(level) is level for level in levels)
        if not plain or len(set(levels)) < len(levels) or len(levels) > MAX_LEVELS:
            raise InputError(
                f"the levels of {name!r} must be at most {MAX_LEVELS:,} distinct words or numbers"
            )
        return Column(name, dtype, tuple(levels))
    bounds, observed = (
        _range(entry.get(key, [None, None]), f"{key} of {name!r}") for key in ("bounds", "observed")
    )
    whole = _of(bool, entry.get("whole", False), "whole")
    straight = tuple(_of(list, entry.get("straight_beyond", []), "straight_beyond"))
    return Column(name, dtype, (), whole, bounds, observed, straight)


def _equation(entry: dict[str, Any], column: Column, names: tuple[str, ...]) -> "Equation | None":
    if "log_odds" in entry:
        if entry.keys() & {"equation", "noise", "spread"} or not _of(dict, entry["log_odds"], "log_odds"):
            raise InputError("log_odds needs an outcome, and goes with no equation, noise or spread")
        codes = {str(outcome): code for code, outcome in enumerate(column.outcomes)}
        odds = {
            codes[_name(outcome, codes)]: parse(text, names) for outcome, text in entry["log_odds"].items()
        }
        if odds[min(odds)] != parse("0"):
            raise InputError("the log_odds of the first outcome must be 0")
        return Choice(column, dict(sorted(odds.items())))  # other programs reorder keys
    if "equation" not in entry:
        if "spread" in entry:
            raise InputError("a spread needs an equation")
        return None
    if column.levels:
        raise InputError("a category takes log_odds, not an equation")
    return parse(entry["equation"], names)


def _noise(entry: dict[str, Any], column: Column) -> Distribution:
    family = _of(str, entry.get("distribution"), "distribution")
    if family not in (valid := ["categorical"] if column.levels else ["categorical", "empirical", *FAMILIES]):
        raise unknown_name("distribution", family[:50], valid)
    if family == "categorical":
        _check_fields(entry, ("distribution", "counts"), "noise")
        counts = _numbers(_sized(entry.get("counts"), len(column.outcomes), "counts"), "counts")
        if min(counts) < 0 or not 0 < sum(counts) < math.inf:
            raise InputError("counts must be 0 or more, and not all 0")
        return Categorical(tuple(entry["counts"]))
    if family == "empirical":
        _check_fields(entry, ("distribution", "values"), "noise")
        return Empirical(np.array(_numbers(entry.get("values"), "values")))
    parameters = {key[:50]: _number(value, key[:50]) for key, value in entry.items() if key != "distribution"}
    return make_distribution(family, parameters)


def _spread(entry: Any, names: tuple[str, ...]) -> Spread:
    _check_fields(entry, ("formula", "growth", "floor"), "spread")
    growth, floor = (_number(entry.get(key), key) for key in ("growth", "floor"))
    if floor <= 0:
        raise InputError("the floor of a spread must be above 0")
    return Spread(parse(entry.get("formula"), names), growth, floor)


def _of(kind: type, value: Any, what: str) -> Any:
    if type(value) is not kind:
        raise InputError(f"{what} must be {_KINDS[kind]}")
    return value


def _check_fields(entry: Any, known: tuple[str, ...], what: str) -> None:
    for key in _of(dict, entry, what):
        if key not in known:
            raise unknown_name(f"field of {what}:", key[:50], known)


def _sized(value: Any, length: int, what: str) -> list[Any]:
    if len(_of(list, value, what)) != length:
        raise InputError(f"{what} must have {length} entries, not {len(value)}")
    return value


def _name(value: Any, known: Mapping[str, Any]) -> str:
    if _of(str, value, "a name") not in known:
        raise unknown_name("name", value[:200], known)
    return value


def _number(value: Any, what: str) -> float:
    if type(value) not in (int, float) or not abs(value) <= 1e300:
        raise InputError(f"{what} must be a finite number")
    return float(value)


def _numbers(value: Any, what: str) -> list[float]:
    if not _of(list, value, what):
        raise InputError(f"{what} must not be empty")
    each = f"each of {what}"
    return [_number(number, each) for number in value]


def _range(value: Any, what: str) -> tuple[float, float]:
    ends = zip(_sized(value, 2, what), (-math.inf, math.inf), strict=True)
    low, high = (default if end is None else _number(end, f"an end of {what}") for end, default in ends)
    if low > high:
        raise InputError(f"{what} must give the lower end first")
    return low, high
