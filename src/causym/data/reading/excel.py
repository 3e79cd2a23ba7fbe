"""Reading one sheet of an Excel workbook into cells."""

import io
import logging
import re
import zipfile
import zlib
from collections.abc import Sequence
from functools import cache, partial
from itertools import islice

import numpy as np

from causym.core.errors import InputError
from causym.data.reading.files import ZIP_MARK, check_bytes, check_shape, unreadable
from causym.data.reading.grid import HEAD_ROWS, Grid, Row, columns_of, table_start, trimmed
from causym.data.reading.names import match_name

NOTE_ROWS = 30
CELL_ADDRESS = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)""")
SHARED_TEXT = re.compile(rb"<si[ />]")
SHARED_TEXT_USE = re.compile(rb't="s"[^<>]*>\s*<v>(\d+)')
FORMULA_WITHOUT_VALUE = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>')

_log = logging.getLogger(__name__)


def excel_grid(content: bytes, sheet: str | int | None, decimal: str, header_line: int | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with unreadable(
        "an Excel workbook", CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError
    ):
        if content.startswith(ZIP_MARK):
            _check_archive(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        load = cache(partial(book.get_sheet_by_name, load_merged_cells=False))
        if sheet is None:
            shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            used = [name for name in shown if load(name).height]
            tables = [name for name in used if load(name).width > 1]
            if len(tables) == 1 and all(_is_note(load(name).to_python()) for name in {*used} - {*tables}):
                if len(used) > 1:
                    _log.warning("sheet %r is read, and the others are taken as notes", tables[0])
                used = tables
            if len(used) > 1:
                raise InputError(f"it has several sheets; set sheet to one of {', '.join(map(repr, used))}")
            sheet = (used or book.sheet_names)[0]
        chosen = load(match_name("sheet", str(sheet), book.sheet_names))
        values = chosen.to_python(skip_empty_area=False)

    rows = [Row(line, [_as_text(value, decimal) for value in row]) for line, row in enumerate(values, 1)]
    head = list(islice((row for row in rows if row.filled), HEAD_ROWS))
    above = table_start(head, header_line)
    rows = rows[head[above].line - 1 :]
    return trimmed(Grid(columns_of(rows), np.array([row.line for row in rows]), head[:above], "row", decimal))


def _is_note(rows: Sequence[Sequence[object]]) -> bool:
    """Whether a sheet of one column holds only a few lines of text."""
    return len(rows) <= NOTE_ROWS and all(isinstance(row[0], str) for row in rows)


def _as_text(value: object, decimal: str) -> str:
    """The cell as a CSV file would hold it, so that both are typed alike. No digit is lost."""
    return repr(value).removesuffix(".0").replace(".", decimal) if isinstance(value, float) else str(value)


def _check_archive(content: bytes) -> None:
    """Refuse what calamine would read as empty cells, or run out of memory on: it fills a dense rectangle."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("it is a zip archive but no .xlsx workbook; unpack it, or save it as .xlsx")
        check_bytes(sum(member.file_size for member in archive.infolist()))
        # Repeated text is stored once, and written out for each cell.
        shared = b"".join(archive.read(name) for name in archive.namelist() if "sharedStrings" in name)
        sizes = dict(enumerate(map(len, SHARED_TEXT.split(shared)[1:])))
        for member in archive.infolist():
            xml = archive.read(member)
            check_bytes(sum(sizes.get(int(use[1]), 0) for use in SHARED_TEXT_USE.finditer(xml)))
            rows, letters = 0, set()
            for address in CELL_ADDRESS.finditer(xml):
                rows = max(rows, int(address[2]))
                letters.add(address[1].upper())
            check_shape(rows, max(map(_column_number, letters), default=0))
            if formula := FORMULA_WITHOUT_VALUE.search(xml):
                raise InputError(
                    f"the formula in cell {formula[1].decode()} has no stored value; "
                    "open the workbook in a spreadsheet and save it"
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
