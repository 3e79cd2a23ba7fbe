"""Shapes of one argument `u`, with starting grids for their constants `a` and `b`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from causym.formula import Formula, parse
from causym.formula.functions import Array


@dataclass(frozen=True)
class Spread:
    """Where arguments lie. Arrays broadcast to (argument, value of a, value of b)."""

    low: Array
    high: Array
    scale: Array
    deciles: Array
    frequencies: int

    @property
    def centre(self) -> Array:
        return self.deciles[..., 4:5]

    @property
    def gaps(self) -> Array:
        """Distances from the end of the range to a singularity."""
        return np.concatenate([self.scale * [0.04, 0.25, 1], self.high - self.low], axis=-1)

    @property
    def extent(self) -> Array:
        return np.maximum(np.abs(self.low), np.abs(self.high))


Grid = tuple[Array | float, Array | float]


class Family(NamedTuple):
    shape: Formula
    grid: Callable[[Spread], Grid]  # NaN marks a point that does not apply


def _a(*values: float) -> Array:
    return np.array(values)[:, None]


def _only(condition: NDArray[np.bool_], values: Array | float = 0.0) -> Array:
    return np.where(condition, values, np.nan)


def _wave(u: Spread) -> Grid:
    rate = _a(*np.arange(1, u.frequencies + 1) * 0.55) / u.scale
    return rate, np.array([0.3, 0.3 + np.pi / 3, 0.3 + 2 * np.pi / 3]) - rate * u.centre


def _slow_wave(u: Spread) -> Grid:
    return _a(*np.arange(1, 11) * 0.35) / np.hypot(u.scale, u.centre), 0.0


def _step(u: Spread) -> Grid:
    rate = _a(0.6, 1.5, 4) / u.scale
    return rate, -rate * u.deciles[..., ::2]


def _branch(u: Spread) -> Grid:
    rate = _a(2, 2.7) / (u.high - u.low)
    return rate, np.array([-0.15, 0.15]) - rate * (u.low + u.high) / 2


def _below(u: Spread) -> Grid:
    return 0.0, u.gaps - u.low


def _above(u: Spread) -> Grid:
    return 0.0, u.gaps + u.high


def _saturation(u: Spread) -> Grid:
    order = _only(u.low >= 0, _a(1.7, 3.3))
    return order, u.deciles[..., 1::3] ** order


def _moderate(u: Spread) -> Grid:
    return _only(u.extent < 30), 0.0


def _staircase(u: Spread) -> Grid:
    rate = _a(0.1, 0.2, 0.25, 1 / 3, 0.5, 1, 2, 3, 4)
    steps = rate * (u.high - u.low)
    return _only((steps > 1.5) & (steps < 25), rate), 0.0


def _families(grids: dict[str, Callable[[Spread], Grid]]) -> tuple[Family, ...]:
    return tuple(Family(parse(shape), grid) for shape, grid in grids.items())


PLAIN = _families(
    {
        **dict.fromkeys(("u", "u^2", "sqrt(u)", "log(u)", "u*log(u)", "abs(u)"), lambda _: (0.0, 0.0)),
        "1/u": lambda u: (_only(u.low * u.high > 0), 0.0),
        **dict.fromkeys(("exp(u)", "exp(-u)", "sin(u)", "cos(u)", "sin(u)^2", "tanh(u)"), _moderate),
        "tan(u)": lambda u: (_only(u.extent < np.pi / 2), 0.0),
    }
)
FITTED = _families(
    {
        "exp(a*u)": lambda u: (_a(-6, -2.5, -1.2, -0.6, -0.25, 0.25, 0.6, 1.2, 2.5) / u.scale, 0.0),
        "sin(a*u + b)": _wave,
        **dict.fromkeys(("sin(a*u)", "cos(a*u)"), _slow_wave),
        "tanh(a*u)": lambda u: (_a(0.3, 0.7, 1.5, 3, 7) / np.hypot(u.scale, u.centre), 0.0),
        "tanh(a*u + b)": _step,
        "u^a": lambda u: (_only(u.low >= 0, _a(-2.6, -1.4, -0.6, 0.3, 0.7, 1.4, 2.6, 3.7)), 0.0),
        **dict.fromkeys(("1/(u + b)", "log(u + b)", "sqrt(u + b)"), _below),
        **dict.fromkeys(("1/(b - u)", "log(b - u)", "sqrt(b - u)"), _above),
        **dict.fromkeys(("abs(u + b)", "(u + b)^2"), lambda u: (0.0, -u.deciles)),
        "exp(a*(u + b)^2)": lambda u: (-_a(0.5, 2, 8) / u.scale**2, -u.deciles[..., ::2]),
        "1/((u + b)^2 + a)": lambda u: (_a(0.1, 0.8) * u.scale**2, -u.deciles[..., ::2]),
        "cosh(a*u)^b": lambda u: (_a(0.8, 2, 5) / np.hypot(u.scale, u.centre), -1.4),
        "1/(u^a + b)": _saturation,
        "1/(exp(a*u) - 1)": lambda u: (_only(u.low * u.high > 0, _a(0.3, 1, 3) / u.centre), 0.0),
        "(u + b)^a": lambda u: (_a(-2.1, -0.55), u.gaps - u.low),
        "(b - u)^a": lambda u: (_a(-2.1, -0.55), u.gaps + u.high),
        "tan(a*u + b)": _branch,
        "tan(a*u)": lambda u: (_a(0.9, 1.3, 1.5) / u.extent, 0.0),
        **dict.fromkeys(("sinh(a*u)", "cosh(a*u)"), lambda u: (_a(1.5, 3, 6) / u.extent, 0.0)),
    }
)
STAIRS = _families(dict.fromkeys(("floor(a*u)", "ceil(a*u)", "round(a*u)"), _staircase))
