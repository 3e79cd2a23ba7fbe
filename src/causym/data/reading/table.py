"""Reading a user's table into named, typed columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from causym.core.errors import InputError, errors_at
from causym.data.reading import layout
from causym.data.reading.cells import CellError, mostly, refuse_first, without
from causym.data.reading.dates import as_dates, warn_of_day_numbers
from causym.data.reading.files import read_bytes
from causym.data.reading.formats import is_parquet, read_grid
from causym.data.reading.grid import Grid
from causym.data.reading.names import match_column, tidy_name
from causym.data.reading.numbers import as_numbers, find_decimal
from causym.data.reading.parquet import parquet_columns, stored_column
from causym.data.tables import named_table

MISSING = (
    "", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "<NA>",
    "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!",
)  # fmt: skip
MISSING_UNLESS_TEXT = ("-", "–", "—", ".", "?", "na", "None", "none")  # among words, these can be categories


def read_user_table(
    path: str | Path,
    *,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
    separator: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    header_line: int | None = None,
    footer_rows: int | None = None,
    text: Iterable[str] = (),
    missing: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file, gzipped or not, or raise an InputError that says why not.

    The options settle what a file leaves open: `header_line` counts from 1, `footer_rows` are left
    out, columns in `text` stay as written, and `missing` adds markers for missing values.
    """
    text, missing = _listed(text), _listed(missing)
    with errors_at(path):
        if decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {decimal!r}")
        if footer_rows is not None and footer_rows < 0:
            raise InputError(f"footer_rows must be 0 or more, not {footer_rows}")
        content = read_bytes(path)
        if is_parquet(content):
            table = _parquet_table(content, text)
            warn_of_day_numbers(table, path)
            return table
        grid = read_grid(
            content,
            path,
            sheet=sheet,
            encoding=encoding,
            separator=separator,
            header_line=header_line,
            decimal=decimal,
            footer_rows=footer_rows or 0,
        )
        del content
        body = grid.rows(1)
        if not len(body):
            raise InputError(f"it has no rows of data below the header on {grid.place(0)}")
        if header_line is None:
            layout.check_has_header(grid, MISSING + missing)
        if footer_rows is None:
            layout.check_no_footer(body)

        columns = layout.named_columns(grid, path)
        kept = {match_column(name, columns) for name in text}
        typing = _Typing(
            body,
            decimal or grid.decimal or find_decimal(columns[name] for name in columns if name not in kept),
            date_format,
            missing,
        )
        table = _frame({name: typing.column(name, cells, name in kept) for name, cells in columns.items()})
        if footer_rows is None:
            layout.check_no_sums(table, body)
        warn_of_day_numbers(table, path)
        return table


def _listed(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))


def _frame(columns: dict[str, pd.Series]) -> pd.DataFrame:
    return named_table(pd.DataFrame(columns))


def _parquet_table(content: bytes, text: tuple[str, ...]) -> pd.DataFrame:
    columns = [(tidy_name(name), cells) for name, cells in parquet_columns(content)]
    names = [name for name, _ in columns]
    layout.check_distinct(names)
    kept = {match_column(name, names) for name in text}
    return _frame({name: stored_column(name, cells, name in kept) for name, cells in columns})


@dataclass(frozen=True)
class _Typing:
    """How the cells of one file become values."""

    body: Grid
    decimal: str | None
    date_format: str | None
    missing: tuple[str, ...]

    def column(self, name: str, cells: pa.ChunkedArray, as_text: bool) -> pd.Series:
        if as_text:
            return without(cells, ("", *self.missing)).to_pandas()
        try:
            values = self._values(name, without(cells, MISSING + MISSING_UNLESS_TEXT + self.missing))
        except CellError as error:
            shown = cells[error.row].as_py()[:40]
            raise InputError(f"{self.body.place(error.row)}, column {name!r}: {shown!r} {error}") from None
        if values is not None:
            return values
        words = without(cells, MISSING + self.missing)
        plain = pc.all(pc.string_is_ascii(words)).as_py()
        return words.to_pandas() if plain else words.to_pandas().str.normalize("NFC")

    def _values(self, name: str, cells: pa.ChunkedArray) -> pd.Series | None:
        """The cells as booleans, dates or numbers; None if they are text."""
        if cells.null_count == len(cells):
            return cells.cast(pa.float64()).to_pandas()
        if mostly(cells, "true|false"):
            problem = "is neither true nor false; mend it, or list the column under text"
            refuse_first(
                pc.and_not(cells.is_valid(), pc.is_in(pc.ascii_lower(cells), pa.array(["true", "false"]))),
                problem,
            )
            return stored_column(name, cells.cast(pa.bool_()), as_text=False)
        if (dates := as_dates(name, cells, self.date_format)) is not None:
            return dates
        # Where semicolons separate, 1.234 is as likely to be a thousand as 1,234 is anywhere.
        numbers = as_numbers(cells, self.decimal, ",." if self.body.separator == ";" else ",")
        return None if numbers is None else numbers.to_pandas()
