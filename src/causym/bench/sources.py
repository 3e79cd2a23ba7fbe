"""The data sets of a config: a true model, a random one, a public table or a user's file."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causym.core.errors import InputError, unknown_name
from causym.data.catalogue import CATALOGUE, PublicSet
from causym.scm.random_models import random_model
from causym.scm.written import written_model

# Each kind of data set, by the key that marks it, with the other keys that it may have.
_KINDS = {
    "columns": {"constants", "correlations", "noise_sd"},
    "random_dag": set(),
    "catalogue": set(),
    "file": {"edges", "drop", "drop_incomplete", "read_options"},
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
        return self.has_equations or "random_dag" in self.settings

    @property
    def has_equations(self) -> bool:
        """Whether one true model stands behind every iteration."""
        return "columns" in self.settings

    @property
    def has_graph(self) -> bool:
        return self.is_simulated or "edges" in self.settings

    @property
    def files(self) -> list[Path]:
        return [Path(path) for path in map(self.settings.get, ("file", "edges")) if isinstance(path, str)]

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
