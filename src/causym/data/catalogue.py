"""Public data sets: found on disk or downloaded once, and always verified."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

from causym.core.errors import UnavailableError

if TYPE_CHECKING:
    import pandas as pd

DOWNLOADS = Path("resources")


@dataclass(frozen=True)
class PublicSet:
    name: str
    file: str
    url: str
    sha256: str
    rows: int
    licence: str
    credit: str
    separator: str = ","
    unused_columns: tuple[str, ...] = ()

    def places(self) -> list[Path]:
        """Where the file is looked for, in order. A download goes to the last."""
        own = os.environ.get("CAUSYM_DATA")
        folders = [Path(own), DOWNLOADS] if own else [DOWNLOADS]
        return [folder / self.name / self.file for folder in folders]

    def within_reach(self) -> bool:
        """Whether `fetch` has anything to try."""
        return not _offline() or any(place.is_file() for place in self.places())

    def fetch(self) -> Path:
        places = self.places()
        for place in places:
            if place.is_file():
                if hashlib.sha256(place.read_bytes()).hexdigest() != self.sha256:
                    raise self._unavailable(
                        f"{place} is not the published file (its checksum differs)", place
                    )
                return place
        if _offline():
            raise self._unavailable("it is not on this machine and CAUSYM_OFFLINE is set", places[0])

        import pooch

        try:
            return Path(pooch.retrieve(self.url, self.sha256, fname=self.file, path=places[-1].parent))
        except OSError as error:
            raise self._unavailable(f"the download failed ({type(error).__name__})", places[0]) from error
        except ValueError as error:
            raise self._unavailable("the download has the wrong checksum", places[0]) from error

    def load(self) -> "pd.DataFrame":
        from causym.data.tables import read_table

        return read_table(self.fetch(), self.separator).drop(columns=list(self.unused_columns))

    def _unavailable(self, cause: str, place: Path) -> UnavailableError:
        return UnavailableError(
            f"data set {self.name} is missing: {cause}. Save {self.url} as {place} and run again."
        )


def _offline() -> bool:
    return os.environ.get("CAUSYM_OFFLINE", "").lower() not in ("", "0", "false", "no")


_SETS = (
    PublicSet(
        name="pv_faults",
        file="train.csv",
        url="https://raw.githubusercontent.com/amrrashed/Fault-Detection-Dataset-in-Photovoltaic-Farms/"
        "176ee239fa587510cdeeab9aa1af8fe4d93d08f6/Datasets/train%20data.csv",
        sha256="eb0fe7efb8de9e389af2d2db7ef1fd00a94e9a68fad21f625679a633f61ee7c0",
        rows=600,
        licence="none stated; the authors ask to be cited",
        credit="Ghoneim, Rashed and Elkalashy (2021), Intelligent Automation & Soft Computing 30(2), "
        "467-479. The rows come from their Simulink model of a 250 kW plant",
        separator=";",
        unused_columns=("class",),
    ),
)
CATALOGUE: Mapping[str, PublicSet] = MappingProxyType({entry.name: entry for entry in _SETS})
