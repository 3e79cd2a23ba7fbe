"""What a job leaves in its folder: its settings, one row for each iteration, and the software's versions."""

import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from causym.bench.provenance import installed_versions
from causym.core.errors import CausymError, UnavailableError
from causym.core.files import read_json, write_json
from causym.core.seeds import derive_seed

FORMAT = 1
_FILE = "record.json"

Job = Mapping[str, Any]
Row = dict[str, Any]


def cell_folder(results: Path, cell: Sequence[object]) -> Path:
    return results.joinpath("cells", *map(str, cell))


def data_folder(results: Path, cell: Sequence[object]) -> Path:
    return results.joinpath("data", *map(str, cell[:3]))


def seed_for(job: Job, iteration: int, purpose: str) -> int:
    """The same for every method, so that methods are compared on the same draws."""
    return derive_seed(job["dataset"], job["size"], iteration, purpose)


def table_path(folder: Path, role: str, iteration: int) -> Path:
    return folder / f"{role}_{iteration}.csv"


def new_row(iteration: int, status: str = "ok", reason: str = "", cpu_seconds: float = 0.0) -> Row:
    return {"iteration": iteration, "status": status, "reason": reason, "cpu_seconds": cpu_seconds}


def failure(error: BaseException) -> Row:
    """The status and the one-line reason for an error, whose traceback goes to the log."""
    traceback.print_exception(error)
    message = str(error) if isinstance(error, CausymError) else f"{type(error).__name__}: {error}"
    reason = " ".join(message.split())[:1000]
    if isinstance(error, UnavailableError):
        return {"status": "unavailable", "reason": reason, "needs": (error.module or "").partition(".")[0]}
    return {"status": "failed", "reason": reason}


def write_record(folder: Path, job: Job, rows: list[Row]) -> None:
    write_json(folder / _FILE, {"format": FORMAT, "job": job, "rows": rows, "versions": installed_versions()})


def read_record(folder: Path) -> dict[str, Any]:
    record = read_json(folder / _FILE)
    if record["format"] > FORMAT:
        raise CausymError(f"{folder} was written by a later version of causym; upgrade, or delete the folder")
    return record
