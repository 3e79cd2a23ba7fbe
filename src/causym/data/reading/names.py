"""Matching a name that a user typed to one that a file holds."""

import unicodedata
from collections.abc import Iterable
from functools import cache

from causym.core.errors import InputError, unknown_name
from causym.formula.renaming import renamed


def tidy_name(name: str) -> str:
    """The name without differences that a reader cannot see: spacing, and how accents are stored."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def folded(name: str) -> str:
    return tidy_name(name).casefold()


def match_name(kind: str, name: str, valid: Iterable[str]) -> str:
    valid = list(valid)
    for spelling in (str, tidy_name, folded):
        matches = [choice for choice in valid if spelling(choice) == spelling(str(name))]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"{kind} {name!r} could be {' or '.join(map(repr, matches))}; spell it exactly")
    raise unknown_name(kind, name, valid)


def match_column(name: str, columns: Iterable[str]) -> str:
    """The column that `name` means: itself, or the only one that differs just in letter case or spaces."""
    return match_name("column", name, columns)


def fits_a_column(name: str, columns: Iterable[str]) -> bool:
    """Whether any column is spelled so, but for letter case and spaces."""
    return folded(name) in map(folded, columns)


def match_formula(text: str, columns: Iterable[str]) -> str:
    """The formula or comparison, with each variable spelled as its column is. Unknown names stay."""
    columns = list(columns)

    @cache
    def spelling(name: str) -> str:
        return match_column(name, columns) if fits_a_column(name, columns) else name

    return renamed(text, spelling)
