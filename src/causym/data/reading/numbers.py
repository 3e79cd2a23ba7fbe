"""Reading numbers, whichever marks set off their decimals and thousands."""

from collections.abc import Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from causym.data.reading.cells import count, joined, matches, mostly, refuse_first, sample

GROUP_SPACES = " '’\u00a0\u202f\u2009"
UNIT = r"\s?[)%$€£-]|\s[a-zµ°][a-z0-9µ²³/^]{0,7}|[kcmµ]?[gml]"
# Wider than what can be read: a column of these is meant as numbers, and must not pass as categories.
NUMBER_LIKE = (
    rf"[($€£]?\s?[-+−]?(?:[.,]?[\d０-９][\d０-９．.,{GROUP_SPACES}]*(?:e[-+]?\d+)?|inf|infinity)(?:{UNIT})?"
)


def _thousands_mark(decimal: str) -> str:
    return "," if decimal == "." else "."


def _number_pattern(decimal: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{_thousands_mark(decimal)}{GROUP_SPACES}]\d{{3}})+"
    return rf"[-+−]?(?:(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|inf|infinity)"


def find_decimal(columns: Iterable[pa.ChunkedArray]) -> str | None:
    """The decimal mark of most cells that can be read in one way only; None if there is no such cell."""
    cells = joined(map(sample, columns))
    point, comma = (matches(cells, _number_pattern(mark)) for mark in ".,")
    points, commas = count(pc.and_not(point, comma)), count(pc.and_not(comma, point))
    return "," if commas > points else "." if points else None


def as_numbers(cells: pa.ChunkedArray, decimal: str | None, doubtful: str) -> pa.ChunkedArray | None:
    """The cells as int64 or float64, or None if they are not quantities.

    With no known `decimal`, a mark in `doubtful` that may equally set off thousands is refused.
    """
    if not mostly(cells, NUMBER_LIKE):
        return None
    if decimal is None:
        for mark in doubtful:
            if count(pc.match_substring(cells, mark)):
                problem = f"has a {mark!r} that may mark decimals or thousands; set decimal to '.' or ','"
                refuse_first(matches(cells, rf"[-+−]?[1-9]\d{{0,2}}[{mark}]\d{{3}}"), problem)
        decimal = "."
    if decimal == ".":
        with suppress(pa.ArrowInvalid):
            return _cast(cells)
    problem = (
        f"is not a plain number with the decimal mark {decimal!r}; mend or remove it, set decimal, "
        "list it under missing, or list the column under text"
    )
    refuse_first(pc.invert(matches(cells, _number_pattern(decimal))), problem)
    cells = pc.replace_substring_regex(cells, f"[{_thousands_mark(decimal)}{GROUP_SPACES}]", "")
    return _cast(pc.replace_substring(pc.replace_substring(cells, decimal, "."), "−", "-"))


def _cast(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    for part in (sample(cells), cells):  # the sample settles most columns at no cost
        digits = pc.ascii_ltrim(part, "+-")
        if not pc.all(pc.ascii_is_decimal(digits)).as_py():
            return cells.cast(pa.float64())
    # Codes such as 007, and identifiers too long for the type, would lose digits as numbers.
    if count(pc.and_(pc.starts_with(digits, "0"), pc.greater(pc.binary_length(digits), 1))):
        return None
    with suppress(pa.ArrowInvalid):
        whole = pc.ascii_ltrim(cells, "+").cast(pa.int64())
        return whole.cast(pa.float64()) if whole.null_count else whole
    cells.cast(pa.float64())  # raises if the cause was a misplaced sign, not the length
    return None
