"""A number for each job, which rises to make Snakemake run it again with the same settings."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from causym.bench.records import Row, read_record
from causym.core.files import read_json, write_json


class Attempts:
    """They are kept beside the jobs' folders, which Snakemake deletes before a job starts."""

    def __init__(self, results: Path, retry: bool) -> None:
        self._results, self._retry = results, retry
        self._file = results / "logs/attempts.json"
        self._stored: dict[str, int] = read_json(self._file) if self._file.exists() else {}
        self._numbers: dict[str, int] = {}

    def of(self, folder: Path, within_reach: Callable[[Row], bool]) -> int:
        """What was unavailable runs again unasked, once it is within reach."""

        def again(row: Row) -> bool:
            return row["status"] != "ok" and (
                self._retry or (row["status"] == "unavailable" and within_reach(row))
            )

        job = folder.relative_to(self._results).as_posix()
        if job not in self._numbers:  # read once: the job will replace the record
            self._numbers[job] = self._stored.get(job, 1)
            with suppress(FileNotFoundError):
                self._numbers[job] += any(map(again, read_record(folder)["rows"]))
        return self._numbers[job]

    def save(self) -> None:
        if raised := {job: number for job, number in self._numbers.items() if number > 1}:
            write_json(self._file, self._stored | raised)
