"""Levels of a column that look like two spellings of one."""

import logging
import unicodedata

import pandas as pd

_log = logging.getLogger(__name__)


def two_spellings(name: str, column: pd.Series) -> str:
    """A sentence on the first two levels that differ only in case, spacing or a full stop, or nothing."""
    if column.dtype.kind != "O":
        return ""
    first: dict[str, str] = {}
    for level in sorted(map(str, column.dropna().unique())):
        plain = " ".join(unicodedata.normalize("NFKC", level).casefold().split()).rstrip(".")
        if (other := first.setdefault(plain, level)) != level:
            return f"{name!r} has both {other!r} and {level!r}"
    return ""


def warn_of_spellings(name: str, column: pd.Series) -> None:
    """Levels that look alike stay apart, since they may differ on purpose, as the genotypes AA and Aa do."""
    if both := two_spellings(name, column):
        _log.warning("%s, which count as two levels", both)
