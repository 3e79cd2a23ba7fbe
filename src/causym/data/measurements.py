"""Telling measurements from identifiers, dates and other columns that would be modelled by accident."""

import re

import numpy as np
import pandas as pd

MAX_LEVELS = 30
_MIN_COUNTER = 30  # fewer consecutive whole numbers may well be doses or visits
_FIRST_DAY_OF_2000, _FIRST_DAY_OF_2040 = 36526, 51136  # as spreadsheets count days
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|uid|uuid|zip|zipcode|postcode)$|^id[\W_])|[a-z](Id|ID)$")
_TIMES = ("datetime64", "datetime", "date", "time", "period", "timedelta64", "timedelta")


def why_not_modelled(name: str, column: pd.Series, keep: bool = False) -> str:
    """The reason, or nothing. `keep` overrules whatever is only a suspicion."""
    present = column.dropna()
    return _unusable(present) or ("" if keep else _suspect(name, present))


def numbers_the_rows(column: pd.Series) -> bool:
    present = column.dropna()
    if len(present) < _MIN_COUNTER or not is_numeric(present):
        return False
    numbers = np.sort(present.to_numpy(float))
    return numbers[0].is_integer() and np.array_equal(numbers, numbers[0] + np.arange(len(numbers)))


def may_be_day_numbers(column: pd.Series) -> bool:
    """Whether all lie where a spreadsheet's recent dates do, once they have lost their format."""
    return bool(column.min() >= _FIRST_DAY_OF_2000 and column.max() < _FIRST_DAY_OF_2040)


def is_numeric(present: pd.Series) -> bool:
    return present.infer_objects().dtype.kind in "biuf" or pd.api.types.infer_dtype(present) == "decimal"


def _unusable(present: pd.Series) -> str:
    if present.empty:
        return "it has no values"
    if present.dtype.kind in "mM" or pd.api.types.infer_dtype(present) in _TIMES:
        return "it holds dates or times; to use it, turn it into a number, such as days since a start"
    if present.dtype.kind == "c" or (
        present.dtype == object and not present.map(pd.api.types.is_scalar).all()
    ):
        return "its values are neither real numbers nor categories"
    return ""


def _suspect(name: str, present: pd.Series) -> str:
    distinct = present.nunique()
    if not is_numeric(present):
        if distinct == len(present) > 1:
            return "every value differs, as in an identifier"
        many = distinct > MAX_LEVELS
        return f"it has {distinct} categories, over the limit of {MAX_LEVELS}; merge some, or keep it" * many
    numbers = present.to_numpy(float)
    if distinct <= 2 or (numbers != np.rint(numbers)).any():
        return ""
    if _IDENTIFIER.search(name):
        return "it is named like an identifier; keep it if it is a quantity"
    if may_be_day_numbers(present):
        return f"it may hold a spreadsheet's dates, such as {numbers[0]:.0f}; keep it if it is a quantity"
    if _are_compact_dates(numbers):
        return f"it holds dates, such as {numbers[0]:.0f}; keep it if it is a quantity"
    return "it numbers the rows, as an identifier does; keep it if it is a quantity" * numbers_the_rows(
        present
    )


def _are_compact_dates(numbers: np.ndarray) -> bool:
    """Whether each is a year, a month and a day, as 20240131 is."""
    if not 1900_00_00 < numbers.min() <= numbers.max() < 2100_00_00:
        return False
    months, days = numbers // 100 % 100, numbers % 100
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())
