"""Formulas that differ between groups of rows, and the splits that define such groups."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causym.core.errors import InputError, unknown_name
from causym.formula.functions import Array
from causym.formula.latex import name_to_latex
from causym.formula.parsing import parse
from causym.formula.tree import Formula, number

if TYPE_CHECKING:
    import sympy

Mask = NDArray[np.bool_]

MAX_STRATA = 256
_EVERYONE = "all"
_QUOTED = r"""`[^`]*`|"(?:[^"\\]|\\.)*"|'[^']*'"""
_AND = r"(?<=[\w).])\s+and\s+"  # only after an operand, so that a column may be named "and"
_SIGN = "<=|>=|==|!=|<|>"


class _Relation(NamedTuple):
    test: Any
    opposite: str
    latex: str


_RELATIONS = {
    "<=": _Relation(operator.le, ">", r"\leq"),
    "<": _Relation(operator.lt, ">=", "<"),
    ">=": _Relation(operator.ge, "<", r"\geq"),
    ">": _Relation(operator.gt, "<=", ">"),
    "==": _Relation(operator.eq, "!=", "="),
    "!=": _Relation(operator.ne, "==", r"\neq"),
}


@dataclass(frozen=True)
class Comparison:
    """Two formulas compared, or a column of text compared with a word. It never holds for a missing value."""

    left: Formula
    sign: str
    right: Formula | str

    @property
    def variables(self) -> tuple[str, ...]:
        return _variables([self.left] if isinstance(self.right, str) else [self.left, self.right])

    def holds(self, table: pd.DataFrame) -> Mask:
        test = _RELATIONS[self.sign].test
        if isinstance(self.right, str):
            column = _column(table, self.left.name)
            return (test(column.astype(str), self.right) & column.notna()).to_numpy(bool)
        left, right = self.left.evaluate(table), self.right.evaluate(table)
        return test(left, right) & ~np.isnan(left) & ~np.isnan(right)

    def opposite(self) -> Comparison:
        return Comparison(self.left, _RELATIONS[self.sign].opposite, self.right)

    def to_sympy(self) -> sympy.Basic:
        import sympy

        right = sympy.Symbol(_quote(self.right)) if isinstance(self.right, str) else self.right.to_sympy()
        return sympy.Rel(self.left.to_sympy(), right, self.sign)

    def to_latex(self, digits: int = 4, symbols: Mapping[str, str] | None = None) -> str:
        word = self.right
        right = name_to_latex(word) if isinstance(word, str) else word.to_latex(digits, symbols)
        return f"{self.left.to_latex(digits, symbols)} {_RELATIONS[self.sign].latex} {right}"

    def __str__(self) -> str:
        return f"{self.left} {self.sign} {_quote(self.right) if isinstance(self.right, str) else self.right}"


@dataclass(frozen=True)
class Condition:
    """Comparisons that must all hold. With none, it holds for every row."""

    comparisons: tuple[Comparison, ...] = ()

    @property
    def variables(self) -> tuple[str, ...]:
        return _variables(self.comparisons)

    def holds(self, data: Any) -> Mask:
        table = _table(data)
        held = np.ones(len(table), dtype=np.bool_)
        for comparison in self.comparisons:
            held &= comparison.holds(table)
        return held

    def to_sympy(self) -> sympy.Basic:
        import sympy

        return sympy.And(*[comparison.to_sympy() for comparison in self.comparisons])

    def to_latex(self, digits: int = 4, symbols: Mapping[str, str] | None = None) -> str:
        parts = [comparison.to_latex(digits, symbols) for comparison in self.comparisons]
        return r",\ ".join(parts) or name_to_latex(_EVERYONE)

    def __str__(self) -> str:
        return " and ".join(map(str, self.comparisons)) or _EVERYONE


class Piece(NamedTuple):
    condition: Condition
    formula: Formula


@dataclass(frozen=True, repr=False)
class Piecewise:
    """A formula for each of several conditions. A row takes the first piece whose condition it meets."""

    pieces: tuple[Piece, ...]

    @property
    def variables(self) -> tuple[str, ...]:
        """The names used by the conditions and the formulas, in order of first appearance."""
        return _variables(part for piece in self.pieces for part in piece)

    @property
    def size(self) -> int:
        """The summed size of the formulas. Conditions are not counted."""
        return sum(formula.size for _, formula in self.pieces)

    def evaluate(self, data: Any) -> Array:
        """One value per row of a DataFrame or of a mapping of columns. Every row must meet a condition."""
        table = _table(data)
        result, waiting = np.empty(len(table)), np.ones(len(table), dtype=np.bool_)
        for condition, formula in self.pieces:
            rows = waiting & condition.holds(table)
            result[rows] = formula.evaluate(table[rows])
            waiting &= ~rows
        _refuse_uncovered(table, waiting, _variables(condition for condition, _ in self.pieces), "piece")
        return result

    def to_sympy(self) -> sympy.Expr:
        import sympy

        return sympy.Piecewise(*[(formula.to_sympy(), where.to_sympy()) for where, formula in self.pieces])

    def to_latex(self, digits: int = 4, symbols: Mapping[str, str] | None = None) -> str:
        """A `cases` environment of amsmath. For matplotlib, typeset the `pieces` one by one."""
        lines = [
            f"{formula.to_latex(digits, symbols)} & {condition.to_latex(digits, symbols)}"
            for condition, formula in self.pieces
        ]
        return r"\begin{cases} " + r" \\ ".join(lines) + r" \end{cases}"

    def __str__(self) -> str:
        return "; ".join(f"{condition}: {formula}" for condition, formula in self.pieces)

    def __repr__(self) -> str:
        return f"Piecewise({str(self)!r})"


def piecewise(pieces: Mapping[str, str], names: Iterable[str] | None = None) -> Piecewise:
    """The equation that has, for each condition such as `female == 1 and SCR <= 0.7`, a formula."""
    if not isinstance(pieces, Mapping) or not pieces:
        raise InputError("a piecewise formula needs a mapping of at least one condition to its formula")
    return _read_pieces(pieces.items(), names)


def parse_equation(text: str, names: Iterable[str] | None = None) -> Formula | Piecewise:
    """A formula, or pieces written `condition: formula; condition: formula`, as `str` writes them."""
    if not isinstance(text, str) or len(_split(text, ":")) == 1:
        return parse(text, names)
    pairs = [_split(piece, ":") for piece in _split(text, ";") if piece]
    for pair in pairs:
        if len(pair) != 2:
            raise InputError(f"a piece is written 'condition: formula', not {':'.join(pair)[:200]!r}")
    return _read_pieces(pairs, names)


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
        return _variables(self.splits)

    @property
    def categories(self) -> tuple[str, ...]:
        """The columns that split by their values."""
        return _variables(split for split in self.splits if isinstance(split, Formula))

    def divide(self, data: Any) -> list[Stratum]:
        """The strata, empty ones too, but not those that contradict themselves. Each row is in one."""
        table = _table(data)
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
        _refuse_uncovered(table, waiting, self.variables, "stratum")
        return strata

    def __len__(self) -> int:
        return len(self.splits)

    def __repr__(self) -> str:
        return f"Strata({list(self.texts)!r})"


def _variables(parts: Iterable[Formula | Comparison | Condition]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for part in parts for name in part.variables))


def _table(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if not isinstance(data, Mapping):
        raise InputError(f"a formula needs a DataFrame or a mapping of columns, not {type(data).__name__}")
    try:
        columns = np.broadcast_arrays(*map(np.atleast_1d, data.values()))
        return pd.DataFrame(dict(zip(data, columns, strict=True)))
    except ValueError:
        raise InputError("the columns must be flat and of one length") from None


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    keys = {str(key): key for key in table}
    if name not in keys:
        raise unknown_name("column", name, keys)
    return table[keys[name]]


def _refuse_uncovered(table: pd.DataFrame, uncovered: Mask, names: Iterable[str], kind: str) -> None:
    if uncovered.any():
        first = int(uncovered.argmax())
        shown = ", ".join(f"{name} = {_column(table, name).iloc[first]}" for name in names)
        raise InputError(
            f"no {kind} covers {uncovered.sum()} of the {len(table)} rows; the first has {shown}"
        )


def _quote(word: str) -> str:
    return json.dumps(word, ensure_ascii=False)


def _masked(text: str) -> str:
    """The text with its quoted names and words blotted out, so that no sign is found inside them."""
    return re.sub(_QUOTED, lambda match: "_" * len(match[0]), text)


def _split(text: str, separator: str) -> list[str]:
    cuts = [0, *(at for match in re.finditer(separator, _masked(text)) for at in match.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def _read_pieces(pairs: Iterable[Sequence[str]], names: Iterable[str] | None) -> Piecewise:
    known = None if names is None else list(names)
    return Piecewise(tuple(Piece(_read_condition(where, known), parse(text, known)) for where, text in pairs))


def _read_condition(text: str, names: list[str] | None) -> Condition:
    if not isinstance(text, str):
        raise InputError(f"a condition must be text, such as 'age <= 40', not {text!r}")
    if text.strip() == _EVERYONE:
        return Condition()
    return Condition(tuple(_read_comparison(part, names) for part in _split(text, _AND)))


def _read_comparison(text: str, names: list[str] | None) -> Comparison:
    signs = re.findall(_SIGN, _masked(text))
    if len(signs) != 1:
        raise InputError(f"a comparison needs exactly one of <, <=, >, >=, == and !=: {text[:200]!r}")
    before, after = _split(text, _SIGN)
    left = parse(before, names)
    if not after.startswith(("'", '"')) or not re.fullmatch(_QUOTED, after):
        return Comparison(left, signs[0], parse(after, names))
    if left.op != "variable" or signs[0] not in ("==", "!="):
        raise InputError(f"a word can only be compared with a column, by == or !=: {text[:200]!r}")
    try:
        return Comparison(left, signs[0], after[1:-1] if after[0] == "'" else json.loads(after))
    except ValueError:
        raise InputError(f"cannot read the quoted word in {text[:200]!r}") from None


def _read_split(text: str, names: list[str] | None) -> Formula | Comparison:
    if not isinstance(text, str):
        raise InputError(f"a split must be text, such as 'female' or 'age <= 40', not {text!r}")
    if names and text in names:
        return Formula("variable", name=text)
    if re.search(f"{_SIGN}|=", _masked(text)):
        return _read_comparison(text, names)
    column = parse(text, names)
    if column.op != "variable":
        raise InputError(f"a split is a column or a comparison, not {text[:200]!r}")
    return column


def _parts(split: Formula | Comparison, table: pd.DataFrame) -> list[Comparison]:
    if isinstance(split, Comparison):
        return [split, split.opposite()]
    levels = pd.Series(_column(table, split.name).dropna().unique().tolist())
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
        (_RELATIONS[comparison.sign].test, comparison.right.value)
        for comparison in comparisons
        if comparison.left == subject
        and isinstance(comparison.right, Formula)
        and comparison.right.op == "number"
    ]
    trials = [np.nextafter(limit, towards) for _, limit in limits for towards in (-np.inf, limit, np.inf)]
    return bool(limits) and not any(all(test(trial, limit) for test, limit in limits) for trial in trials)
