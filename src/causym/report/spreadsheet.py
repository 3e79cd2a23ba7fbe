"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from causym.data.tables import write_table


def write_csv(table: pd.DataFrame, path: Path) -> None:
    write_table(table.replace(r"^(?=[-=+@\t\r])", "'", regex=True), path)


def equation_text(text: str) -> str:
    """In brackets, a leading minus is safe in a spreadsheet and still parses."""
    return f"({text})" if text.startswith("-") else text
