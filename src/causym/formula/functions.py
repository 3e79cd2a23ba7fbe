"""The functions that a formula may call, as NumPy computes them."""

import math
from collections.abc import Callable, Mapping
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

LOG_FLOOR = 1e-10


def _safe_pow(base: Array, exponent: Array) -> Array:
    return np.where((base < 0) & (exponent % 1 != 0), 0.0, np.power(base, exponent))


def _gamma(value: float) -> float:
    try:
        return math.gamma(value)
    except ValueError:
        return math.nan
    except OverflowError:
        return math.inf


UNARY: Mapping[str, Callable[[Array], Array]] = MappingProxyType(
    {
        "inv": np.reciprocal,
        "sqrt": np.sqrt,
        "safe_sqrt": lambda x: np.sqrt(np.maximum(x, 0.0)),
        "log": np.log,
        "safe_log": lambda x: np.log(np.maximum(x, LOG_FLOOR)),
        "exp": np.exp,
        "abs": np.abs,
        "sin": np.sin,
        "cos": np.cos,
        "tan": np.tan,
        "sinh": np.sinh,
        "cosh": np.cosh,
        "tanh": np.tanh,
        "floor": np.floor,
        "ceil": np.ceil,
        "round": np.rint,
        "gamma": np.vectorize(_gamma, otypes=[float]),
    }
)
BINARY: Mapping[str, Callable[[Array, Array], Array]] = MappingProxyType(
    {"pow": np.power, "safe_pow": _safe_pow}
)

# Spellings of Table S3 and of sympy.
ALIASES: Mapping[str, str] = MappingProxyType(
    {"SafeSqrt": "safe_sqrt", "SafeLog": "safe_log", "SafePow": "safe_pow", "Abs": "abs", "ceiling": "ceil"}
)
