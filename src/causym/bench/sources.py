"""The data sets of a config: a true model, a random one, a public table or a user's file."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causym.core.errors import InputError, unknown_name
from causym.core.options import check_options
from causym.data.catalogue import CATALOGUE
from causym.data.public import PublicSet
from causym.scm.random_models import random_model
from causym.scm.written import written_model

if TYPE_CHECKING:
    import pandas as pd

# Each kind of data set, by the key that marks it, with the other keys that it may have.
_KINDS = {
    "columns": {"constants", "correlations", "noise_sd", "hidden"},
    "random_dag": set(),
    "catalogue": {"edges"},
    "file": {"edges", "drop", "keep", "drop_incomplete", "read_options"},
}


@dataclass(frozen=True)
class Dataset:
    id: str
    label: str
    settings: Mapping[str, Any]

    @property
    def public(self) -> PublicSet | None:
        return CATALOGUE.get(self.settings.get("catalogue", ""))

    @property
    def is_simulated(self) -> bool:
        return "columns" in self.settings or "random_dag" in self.settings

    @property
    def has_equations(self) -> bool:
        """Whether one true model, with no hidden column, stands behind every iteration."""
        return "columns" in self.settings and not self.settings.get("hidden")

    @property
    def has_graph(self) -> bool:
        return self.is_simulated or "edges" in self.settings

    @property
    def files(self) -> list[Path]:
        """Its table and its edge list, where they are the user's files. `~` and `$NAME` are expanded."""
        paths = (path for path in map(self.settings.get, ("file", "edges")) if isinstance(path, str))
        return [Path(os.path.expandvars(path)).expanduser() for path in paths]

    def read(self) -> "pd.DataFrame":
        """The table of a data set that is not simulated."""
        from causym.data.reading import read_user_table

        if self.public:
            return self.public.load()
        options = self.settings.get("read_options", {})
        check_options(read_user_table, options)
        return read_user_table(self.files[0], **options)

    def checksums(self) -> list[str]:
        def checksum(path: Path) -> str:
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()

        return [checksum(path) for path in self.files]


def read_dataset(name: str, settings: Mapping[str, Any]) -> Dataset:
    source = {key: value for key, value in settings.items() if key != "label"}
    kinds = [kind for kind in _KINDS if kind in source]
    if len(kinds) != 1:
        raise InputError(f"a data set has exactly one of the keys {', '.join(_KINDS)}")
    if stray := sorted(set(source) - _KINDS[kinds[0]] - set(kinds)):
        raise InputError(f"{stray[0]} does not go with {kinds[0]}")
    if "catalogue" in source and source["catalogue"] not in CATALOGUE:
        raise unknown_name("public data set", source["catalogue"], CATALOGUE)
    if "seed" in source.get("random_dag", ()):
        source = random_model(**source["random_dag"])
    if "columns" in source:
        written_model(source)
    return Dataset(name, settings.get("label", name), source)
