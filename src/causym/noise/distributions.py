"""One-dimensional distributions, each given by its quantile function so that a copula can join them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from types import MappingProxyType
from typing import Any, Protocol

import numpy as np
from scipy import special

from causym.core.errors import InputError, unknown_name


class Distribution(Protocol):
    def quantile(self, levels: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Normal:
    mean: float = 0.0
    sd: float = 1.0

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        return self.mean + self.sd * special.ndtri(levels)


@dataclass(frozen=True)
class LogNormal:
    median: float = 1.0
    log_sd: float = 1.0

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        return self.median * np.exp(self.log_sd * special.ndtri(levels))


@dataclass(frozen=True)
class Uniform:
    low: float = 0.0
    high: float = 1.0

    def __post_init__(self) -> None:
        if self.low > self.high:
            raise InputError(f"low ({self.low}) is above high ({self.high})")

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        return self.low + (self.high - self.low) * levels


@dataclass(frozen=True)
class Laplace:
    location: float = 0.0
    scale: float = 1.0

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        tail = np.log(2 * np.minimum(levels, 1 - levels))
        return self.location + self.scale * np.copysign(tail, levels - 0.5)


@dataclass(frozen=True)
class StudentT:
    df: float = 3.0
    location: float = 0.0
    scale: float = 1.0

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        return self.location + self.scale * special.stdtrit(self.df, levels)


class Empirical:
    """The observed values, each equally likely."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = np.sort(values)

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        return self.values[(levels * len(self.values)).astype(np.intp)]

    def thinned(self, most: int) -> "Empirical":
        """At most `most` of the values, at evenly spaced quantiles."""
        return self if len(self.values) <= most else Empirical(self.quantile((np.arange(most) + 0.5) / most))

    def __repr__(self) -> str:
        return f"Empirical({len(self.values)} values)"


@dataclass(frozen=True)
class Categorical:
    """The codes 0, 1, ..., each in proportion to its count."""

    counts: tuple[float, ...]

    def quantile(self, levels: np.ndarray) -> np.ndarray:
        ends = np.cumsum(self.counts)
        return np.searchsorted(ends / ends[-1], levels, side="right").astype(float)


FAMILIES: Mapping[str, Any] = MappingProxyType(
    {"normal": Normal, "lognormal": LogNormal, "uniform": Uniform, "laplace": Laplace, "student_t": StudentT}
)
_SIZES = ("sd", "log_sd", "scale")


def make_distribution(family: str, parameters: Mapping[str, float]) -> Distribution:
    if family not in FAMILIES:
        raise unknown_name("distribution", family, FAMILIES)
    valid = [field.name for field in fields(FAMILIES[family])]
    for name in parameters:
        if name not in valid:
            raise unknown_name(f"{family} parameter", name, valid)
        if name in _SIZES and parameters[name] < 0:
            raise InputError(f"{name} must be 0 or more, not {parameters[name]}")
        if name == "df" and parameters[name] <= 0:
            raise InputError(f"df must be above 0, not {parameters[name]}")
    return FAMILIES[family](**parameters)
