"""The options of the search, checked."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal, get_args

import numpy as np

from causym.core.errors import InputError, unknown_name

Consistent = Literal["no", "orientation", "skeleton"]
Latent = Literal["no", "orientation", "yes"]


def check_count(option: str, value: int, lowest: int, highest: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not lowest <= value <= highest:
        limits = f"of at least {lowest}" if highest == math.inf else f"from {lowest} to {highest}"
        raise InputError(f"{option} must be a whole number {limits}, not {value!r}")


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
        if not (isinstance(self.orientation_ratio, Real) and 0 < self.orientation_ratio <= 1):
            raise InputError(
                f"orientation_ratio must be above 0 and at most 1, not {self.orientation_ratio!r}"
            )
        check_count("max_passes", self.max_passes, 1)
