"""Conditions on rows, such as `female == 1 and SCR <= 0.7`."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causym.core.errors import InputError, unknown_name
from causym.formula.latex import name_to_latex
from causym.formula.parsing import check_text, parse
from causym.formula.tree import Formula

if TYPE_CHECKING:
    import sympy

Mask = NDArray[np.bool_]

_EVERYONE = "all"
QUOTED = r"""`[^`]*`|"(?:[^"\\]|\\.)*"|'[^']*'"""
_AND = r"(?<=[\w).])\s+and\s+"  # only after an operand, so that a column may be named "and"
_SIGN = "<=|>=|==|!=|<|>"


class _Relation(NamedTuple):
    test: Any
    opposite: str
    latex: str


RELATIONS = {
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
        return variables_of([self.left] if isinstance(self.right, str) else [self.left, self.right])

    def holds(self, table: pd.DataFrame) -> Mask:
        test = RELATIONS[self.sign].test
        if isinstance(self.right, str):
            column = column_of(table, self.left.name)
            return (test(column.astype(str), self.right) & column.notna()).to_numpy(bool)
        left, right = self.left.evaluate(table), self.right.evaluate(table)
        return test(left, right) & ~np.isnan(left) & ~np.isnan(right)

    def opposite(self) -> Comparison:
        return Comparison(self.left, RELATIONS[self.sign].opposite, self.right)

    def to_sympy(self) -> sympy.Basic:
        import sympy

        right = sympy.Symbol(_quote(self.right)) if isinstance(self.right, str) else self.right.to_sympy()
        return sympy.Rel(self.left.to_sympy(), right, self.sign)

    def to_latex(self, digits: int = 4, symbols: Mapping[str, str] | None = None) -> str:
        word = self.right
        right = name_to_latex(word) if isinstance(word, str) else word.to_latex(digits, symbols)
        return f"{self.left.to_latex(digits, symbols)} {RELATIONS[self.sign].latex} {right}"

    def __str__(self) -> str:
        return f"{self.left} {self.sign} {_quote(self.right) if isinstance(self.right, str) else self.right}"


@dataclass(frozen=True)
class Condition:
    """Comparisons that must all hold. With none, it holds for every row."""

    comparisons: tuple[Comparison, ...] = ()

    @property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.comparisons)

    def holds(self, data: Any) -> Mask:
        table = as_table(data)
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


def variables_of(parts: Iterable[Formula | Comparison | Condition]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for part in parts for name in part.variables))


def as_table(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if not isinstance(data, Mapping):
        raise InputError(f"a formula needs a DataFrame or a mapping of columns, not {type(data).__name__}")
    try:
        columns = np.broadcast_arrays(*map(np.atleast_1d, data.values()))
        return pd.DataFrame(dict(zip(data, columns, strict=True)))
    except ValueError:
        raise InputError("the columns must be flat and of one length") from None


def column_of(table: pd.DataFrame, name: str) -> pd.Series:
    keys = {str(key): key for key in table}
    if name not in keys:
        raise unknown_name("column", name, keys)
    return table[keys[name]]


def refuse_uncovered(table: pd.DataFrame, uncovered: Mask, names: Iterable[str], kind: str) -> None:
    if uncovered.any():
        first = int(uncovered.argmax())
        shown = ", ".join(f"{name} = {column_of(table, name).iloc[first]}" for name in names)
        raise InputError(
            f"no {kind} covers {uncovered.sum()} of the {len(table)} rows; the first has {shown}"
        )


def _quote(word: str) -> str:
    return json.dumps(word, ensure_ascii=False)


def _masked(text: str) -> str:
    """The text with its quoted names and words blotted out, so that no sign is found inside them."""
    return re.sub(QUOTED, lambda match: "_" * len(match[0]), text)


def split_outside_quotes(text: str, separator: str) -> list[str]:
    cuts = [0, *(at for match in re.finditer(separator, _masked(text)) for at in match.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def read_condition(text: str, names: list[str] | None) -> Condition:
    if not isinstance(text, str):
        raise InputError(f"a condition must be text, such as 'age <= 40', not {text!r}")
    check_text(text)
    if text.strip() == _EVERYONE:
        return Condition()
    return Condition(tuple(read_comparison(part, names) for part in split_outside_quotes(text, _AND)))


def read_comparison(text: str, names: list[str] | None) -> Comparison:
    signs = re.findall(_SIGN, _masked(text))
    if len(signs) != 1:
        raise InputError(f"a comparison needs exactly one of <, <=, >, >=, == and !=: {text[:200]!r}")
    before, after = split_outside_quotes(text, _SIGN)
    left = parse(before, names)
    if not after.startswith(("'", '"')) or not re.fullmatch(QUOTED, after):
        return Comparison(left, signs[0], parse(after, names))
    if left.op != "variable" or signs[0] not in ("==", "!="):
        raise InputError(f"a word can only be compared with a column, by == or !=: {text[:200]!r}")
    try:
        return Comparison(left, signs[0], after[1:-1] if after[0] == "'" else json.loads(after))
    except ValueError:
        raise InputError(f"cannot read the quoted word in {text[:200]!r}") from None


def is_comparison(text: str) -> bool:
    """Whether it is meant as one, even if with a single equals sign."""
    return bool(re.search(f"{_SIGN}|=", _masked(text)))
