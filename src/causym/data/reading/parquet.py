"""Reading Parquet, whose columns come with names and types."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from causym.core.errors import InputError
from causym.data.reading.files import check_bytes, check_shape, unreadable


def parquet_columns(content: bytes) -> list[tuple[str, pa.ChunkedArray]]:
    from pyarrow.parquet import ParquetFile

    with unreadable("Parquet", pa.ArrowException, OSError, UnicodeError):
        file = ParquetFile(pa.BufferReader(content))
        layout = file.metadata
        check_shape(layout.num_rows, layout.num_columns)
        check_bytes(sum(layout.row_group(index).total_byte_size for index in range(layout.num_row_groups)))
        for field in file.schema_arrow:
            if pa.types.is_nested(field.type):
                raise InputError(f"column {field.name!r} holds {field.type}, not single values")
        # Repeated text is stored once, so measure it before writing it out.
        table = ParquetFile(pa.BufferReader(content), read_dictionary=range(layout.num_columns)).read()
        chunks = [chunk for column in table.columns for chunk in column.chunks]
        check_bytes(sum(_text_bytes(chunk) for chunk in chunks if pa.types.is_dictionary(chunk.type)))
    columns = zip(table.column_names, table.columns, strict=True)
    return [(name, cells) for name, cells in columns if not name.startswith("__index_level_")]


def _text_bytes(chunk: pa.DictionaryArray) -> int:
    return int(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0)


def stored_column(name: str, cells: pa.ChunkedArray, as_text: bool) -> pd.Series:
    """The column in the type that the same values would get from a CSV file; stored text stays text."""
    kind = pa.null() if as_text else cells.type
    with unreadable(f"a table, for column {name!r}", pa.ArrowException):
        if pa.types.is_boolean(kind):
            return cells.to_pandas().astype("boolean" if cells.null_count else bool)
        if pa.types.is_integer(kind):
            return cells.cast(pa.float64() if cells.null_count else pa.int64()).to_pandas()
        if pa.types.is_floating(kind) or (pa.types.is_null(kind) and not as_text):
            return cells.cast(pa.float64()).to_pandas()
        if pa.types.is_decimal(kind):
            return cells.cast(pa.string()).cast(pa.float64()).to_pandas()  # the direct cast is not exact
        if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            return cells.cast(pa.timestamp("us"), safe=False).to_pandas()
        return cells.cast(pa.string()).to_pandas()
