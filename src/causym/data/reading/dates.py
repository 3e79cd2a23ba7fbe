"""Reading dates, and refusing those that can be read in two ways."""

import logging
import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from causym.core.errors import InputError
from causym.data.measurements import may_be_day_numbers
from causym.data.reading.cells import CellError, matches, mostly, refuse_first, sample

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
TIME = r"(?:,?[ T]\d\d?:\d\d.*)?"
YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
DATE_LIKE = (
    rf"(?:{YEAR_FIRST}|\d\d?[-/.]\d\d?[-/.]|\d\d?[- ]{MONTH}[- ]|{MONTH} \d\d?,? )(?:\d\d|\d{{4}})?{TIME}"
)
DATE_NAME = re.compile(r"(?<![a-zA-Z])(?i:date|dob|datum|fecha)(?![a-z])|[a-z]Date(?![a-z])")
CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
CALENDARS = (
    "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%m.%d.%Y",
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y",
)  # fmt: skip


def as_dates(name: str, cells: pa.ChunkedArray, date_format: str | None) -> pd.Series | None:
    """The cells as datetimes, or None if they are not dates."""
    some = sample(cells)
    named_as_date = bool(DATE_NAME.search(name))
    if named_as_date and mostly(some, r"[2-5]\d{4}(?:[.,]\d+)?"):
        problem = "looks like a spreadsheet's day number; format it as a date, or list the column under text"
        refuse_first(cells.is_valid(), problem)
    compact = named_as_date and mostly(some, r"(?:19|20)\d\d[01]\d[0-3]\d")
    if compact or mostly(some, YEAR_FIRST + TIME):
        formats = ["ISO8601"]
        if date_format and _parse(some, date_format).notna().all():
            formats = [date_format]
    elif mostly(some, DATE_LIKE):
        formats = [date_format] if date_format else [day + time for day in CALENDARS for time in CLOCKS]
    else:
        return None

    fits = {each: _parse(some[:50], each).count() for each in formats}
    readings = [_parse(cells, each) for each in formats if fits[each] == max(fits.values())]
    best, *others = sorted(readings, key=pd.Series.count, reverse=True)
    advice = "set date_format (such as '%d/%m/%Y'), or list the column under text"
    unread = pc.and_(cells.is_valid(), pc.or_(pa.array(best.isna()), pc.invert(matches(cells, r".*\d.*"))))
    refuse_first(unread, f"is not a date like the others, with a four-digit year; mend it, {advice}")
    for other in others:
        if other.count() == best.count() and not other.equals(best):
            row = int(((other != best) & best.notna()).argmax())
            raise CellError(row, f"may have its day or its month first; {advice}")
    return best


def warn_of_day_numbers(table: pd.DataFrame, source: object) -> None:
    """Point out columns that may be dates which lost their format. Nothing in the file can prove it."""
    for name, column in table.select_dtypes("number").items():
        if may_be_day_numbers(column):
            logging.getLogger(__name__).warning(
                "%s: column %r is read as numbers, but may hold a spreadsheet's dates", source, name
            )


def _parse(cells: pa.ChunkedArray, date_format: str) -> pd.Series:
    try:
        dates = pd.to_datetime(cells.to_pandas(), format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"date_format {date_format!r} cannot be used: {error}") from None
    return dates.dt.tz_localize(None).dt.as_unit("us")
