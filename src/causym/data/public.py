"""A public data set: found on disk or downloaded once, and always verified."""

import hashlib
import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from causym.core.errors import UnavailableError
from causym.core.files import atomic_path, write_text

if TYPE_CHECKING:
    import pandas as pd

DOWNLOADS = Path("resources")
MAX_BYTES = 200_000_000
_TIMEOUT = 60


class Source(NamedTuple):
    url: str
    sha256: str


@dataclass(frozen=True)
class PublicSet:
    """`sha256` is that of `file`. With `convert`, the file is made from the sources, which are not stored."""

    name: str
    file: str
    sha256: str
    sources: tuple[Source, ...]
    rows: int
    licence: str
    credit: str
    convert: "Callable[..., pd.DataFrame] | None" = None
    separator: str = ","
    unused_columns: tuple[str, ...] = ()
    # Rows measured under interventions, whose column `experiment` reads <the column that was set>_<anything>.
    experiments: "PublicSet | None" = None

    def places(self) -> list[Path]:
        """Where the file is looked for, in order. A download goes to the last."""
        own = os.environ.get("CAUSYM_DATA")
        folders = [Path(own), DOWNLOADS] if own else [DOWNLOADS]
        return [folder / self.name / self.file for folder in folders]

    def within_reach(self) -> bool:
        """Whether `load` has anything to try."""
        return not _offline() or any(place.is_file() for place in self.places())

    def load(self) -> "pd.DataFrame":
        from causym.data.tables import read_table

        table = read_table(io.BytesIO(self._content()), self.separator).head(self.rows)
        return table.drop(columns=list(self.unused_columns), errors="ignore")

    def _content(self) -> bytes:
        places = self.places()
        for place in filter(Path.is_file, places):
            content, note = place.read_bytes(), _checksum_note(place)
            if _sha256(content) in (self.sha256, note.is_file() and note.read_text("utf-8")):
                return content
            if self.sources[0].sha256 == _sha256(content) and len(self.sources) == 1:
                return self._converted([content])
            raise self._unavailable(f"{place} is not the published file (its checksum differs)", place)
        if _offline():
            raise self._unavailable("it is not on this machine and CAUSYM_OFFLINE is set", places[0])

        content = self._converted([self._download(source, places[0]) for source in self.sources])
        if _sha256(content) != self.sha256:  # a conversion's last digits may depend on the library
            write_text(_checksum_note(places[-1]), _sha256(content))
        with atomic_path(places[-1]) as scratch:
            scratch.write_bytes(content)
        return content

    def _converted(self, sources: list[bytes]) -> bytes:
        return self.convert(*sources).to_csv(index=False).encode() if self.convert else sources[0]

    def _download(self, source: Source, place: Path) -> bytes:
        import requests

        content = bytearray()
        try:
            with requests.get(source.url, stream=True, timeout=_TIMEOUT) as response:
                response.raise_for_status()
                for chunk in response.iter_content(1 << 20):
                    content += chunk
                    if len(content) > MAX_BYTES:
                        break
        except OSError as error:
            raise self._unavailable(f"the download failed ({type(error).__name__})", place) from error
        if _sha256(bytes(content)) != source.sha256:
            raise self._unavailable("the download has the wrong checksum", place)
        return bytes(content)

    def _unavailable(self, cause: str, place: Path) -> UnavailableError:
        remedy = f"Save {self.sources[0].url} as {place}"
        if len(self.sources) > 1:
            remedy = f"Run once with a network, or copy {self.places()[-1]} from such a run to {place},"
        return UnavailableError(f"data set {self.name} is missing: {cause}. {remedy} and run again.")


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _checksum_note(place: Path) -> Path:
    return place.with_name(f"{place.name}.sha256")


def _offline() -> bool:
    return os.environ.get("CAUSYM_OFFLINE", "").lower() not in ("", "0", "false", "no")
