"""The run's tables, as CSV files that are safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from causym.bench.plan import Plan
from causym.data.tables import write_table
from causym.report.claims import judge
from causym.report.miic_sr_claims import CLAIMS
from causym.report.results import Results


def write_tables(plan: Plan, paths: dict[str, str]) -> None:
    """`paths` maps each table's name to its file."""
    results = Results(plan, plan.cells)
    for name, path in paths.items():
        write_csv(judge(CLAIMS, results) if name == "claims" else getattr(results, name), Path(path))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    write_table(table.replace(r"^(?=[-=+@\t\r])", "'", regex=True), path)
