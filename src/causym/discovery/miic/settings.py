"""The options of the search, checked."""

from dataclasses import dataclass
from typing import Literal, get_args

from causym.core.errors import InputError, unknown_name
from causym.core.options import check_count, check_number

Consistent = Literal["no", "orientation", "skeleton"]
Latent = Literal["no", "orientation", "yes"]


@dataclass(frozen=True)
class Settings:
    consistent: Consistent
    latent: Latent
    propagation: bool
    orientation_ratio: float
    max_passes: int

    def __post_init__(self) -> None:
        for option, words in (("consistent", get_args(Consistent)), ("latent", get_args(Latent))):
            if (word := getattr(self, option)) not in words:
                if isinstance(word, bool):
                    raise InputError(f"{option} takes one of {words}, not {word}; in YAML, quote the word")
                raise unknown_name(option, word, words)
        if self.propagation not in (True, False):
            raise InputError(f"propagation must be true or false, not {self.propagation!r}")
        check_number("orientation_ratio", self.orientation_ratio, 0, 1, above=True)
        check_count("max_passes", self.max_passes, 1)
