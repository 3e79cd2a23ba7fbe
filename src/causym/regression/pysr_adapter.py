"""PySR with the settings of Table S3 of the MIIC-SR paper.

This file stands alone, to be run in an environment that need not hold causym.
"""

import os
import re
import subprocess
import tempfile
from typing import Any, Self

import numpy as np
import pandas as pd
import pysr
from sympy.utilities.lambdify import implemented_function

_CIRCULAR = ("sin", "cos", "tan")
_HYPERBOLIC = ("sinh", "cosh", "tanh")
_COSTS = {
    **dict.fromkeys(("+", "-", "*", "/", "neg", "inv"), 1),
    **dict.fromkeys(("SafeSqrt", "square"), 1.5),
    **dict.fromkeys(("abs", "exp", "SafeLog", *_CIRCULAR, "SafePow"), 2),
    **dict.fromkeys(_HYPERBOLIC, 2.5),
    **dict.fromkeys(("floor", "ceil", "round"), 3),
}
_NESTED_ONCE = (_CIRCULAR, _HYPERBOLIC, ("SafeLog",))
_OPERATORS = {
    "binary_operators": [
        *("+", "-", "*", "/"),
        "SafePow(x, y) = (x < zero(x) && y % one(y) != 0) ? zero(x) : x^y",
    ],
    "unary_operators": [
        *_CIRCULAR,
        *_HYPERBOLIC,
        *("exp", "neg", "inv", "square", "abs", "floor", "ceil", "round"),
        "SafeLog(x) = log(x < convert(typeof(x), 1e-10) ? convert(typeof(x), 1e-10) : x)",
        "SafeSqrt(x) = x < zero(x) ? zero(x) : sqrt(x)",
    ],
}
# Opaque to sympy, which fails on a Piecewise whose condition it finds to be complex.
_SYMPY_MAPPINGS = {
    "inv": lambda x: 1 / x,
    "SafeSqrt": implemented_function("SafeSqrt", lambda x: np.sqrt(np.fmax(x, 0.0))),
    "SafeLog": implemented_function("SafeLog", lambda x: np.log(np.fmax(x, 1e-10))),
    "SafePow": implemented_function(
        "SafePow", lambda x, y: np.where((x < 0) & (y % 1 != 0), 0.0, np.float_power(x, y))
    ),
}
_KEYWORDS_BEFORE_VERSION_1 = {"elementwise_loss": "loss", "ncycles_per_iteration": "ncyclesperiteration"}

_JULIA_DEFINITION = re.compile(r"(\w+)\([\w, ]*\) *=(?!=)")
_NEGATIVE_CONSTANT = re.compile(r"(?<![\w.)])-[0-9.]+(?:e[-+]?[0-9]+)?")
_PLACEHOLDER = re.compile(r"\bx([0-9]+)\b")

_defined_in_julia: dict[str, str] = {}


class PySR:
    """A PySR search on raw inputs. Further `options` are keywords of `PySRRegressor`, and override ours.

    After `fit`, `formula_` is the chosen equation as text in causym's syntax, and `model_` is PySR's model.
    Only a search on one thread is reproducible.
    """

    def __init__(
        self,
        *,
        seed: int = 0,
        threads: int = 1,
        maxsize: int = 15,
        niterations: int = 200,
        populations: int = 15,
        population_size: int = 100,
        **options: Any,
    ) -> None:
        self.threads = threads
        operators = {key: options.get(key, default) or [] for key, default in _OPERATORS.items()}
        used = {operator.partition("(")[0] for listed in operators.values() for operator in listed}
        self.settings: dict[str, Any] = {
            "random_state": seed % 2**32,
            "maxsize": maxsize,
            "niterations": niterations,
            "populations": populations,
            "population_size": population_size,
            "complexity_of_operators": {name: cost for name, cost in _COSTS.items() if name in used},
            "nested_constraints": {
                outer: {inner: 1 for inner in family if inner in used}
                for family in _NESTED_ONCE
                for outer in family
                if outer in used
            },
            "extra_sympy_mappings": _SYMPY_MAPPINGS,
            "elementwise_loss": "loss(prediction, target) = (prediction - target)^2",
            "early_stop_condition": f"stop_if(loss, complexity) = loss < 1e-10 && complexity < {maxsize}",
            "deterministic": threads == 1,
            "batching": False,  # version 2 would turn it on above 1,000 rows
            "update": False,
            "verbosity": 0,
            "progress": False,
            **options,
            **operators,
        }

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        inputs, target = _finite(X), _finite(pd.DataFrame(y)).ravel()
        if len(target) != len(inputs):
            raise ValueError(f"the inputs have {len(inputs)} rows, but the target has {len(target)} values")
        self.columns_ = list(X.columns)
        definitions: dict[str, str] = {}
        settings = {key: _name_if_defined(value, definitions) for key, value in self.settings.items()}
        with tempfile.TemporaryDirectory(prefix="causym-pysr-") as folder:
            self.model_ = pysr.PySRRegressor(**_for_this_version(settings, self.threads, folder))
            self.model_.fit(inputs, target)  # an array, as PySR refuses many column names
        _defined_in_julia.update(definitions)
        self.formula_ = formula_text(str(self.model_.get_best()["equation"]), self.columns_)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.model_.predict(_finite(X[self.columns_]))


def table_s3(*, threads: int = 1, **options: Any) -> PySR:
    """Table S3 as printed, with its seed. Its size limit is too small for the paper's X1."""
    return PySR(**{"seed": 42, "maxsize": 10, "threads": threads, **options})


def warm_up(threads: int = 1) -> None:
    """Start Julia, which fixes its number of threads, and compile the search."""
    # Julia compiles a branch when it first takes it, so the search has to be of some size.
    inputs = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)))
    PySR(threads=threads, niterations=3).fit(inputs[[0, 1]], inputs @ [2.5, 2.2, 0.01])


def versions() -> str:
    if hasattr(pysr, "jl"):
        julia = pysr.jl.seval("string(VERSION)")
    else:
        julia = subprocess.check_output(["julia", "--version"], text=True).split()[-1]
    return f"PySR {pysr.__version__}, Julia {julia}"


def formula_text(equation: str, columns: list[Any]) -> str:
    """PySR's equation over x0, x1, ... in causym's syntax, which knows Table S3's operators by name."""
    quoted = ["`" + str(column).replace("`", "``") + "`" for column in columns]
    bracketed = _NEGATIVE_CONSTANT.sub(r"(\g<0>)", equation)  # PySR prints (-2)^x as -2 ^ x
    return _PLACEHOLDER.sub(lambda match: quoted[int(match[1])], bracketed)


def _finite(table: pd.DataFrame) -> np.ndarray:
    if table.empty:
        raise ValueError("PySR needs at least one row and one column")
    for name, column in table.items():
        if column.dtype.kind not in "biuf" or not np.isfinite(column.to_numpy(float, na_value=np.nan)).all():
            raise ValueError(f"PySR needs finite numbers, but column {name!r} holds something else")
    return table.to_numpy(float)


def _name_if_defined(setting: Any, new_definitions: dict[str, str]) -> Any:
    """Name a function that Julia already has: defining it again would recompile the search in every fit."""
    if isinstance(setting, list):
        return [_name_if_defined(item, new_definitions) for item in setting]
    if isinstance(setting, str) and (match := _JULIA_DEFINITION.match(setting)):
        name = match[1]
        if _defined_in_julia.get(name) == setting:
            return name
        _defined_in_julia.pop(name, None)  # a fit that fails may or may not have replaced it
        new_definitions[name] = setting
    return setting


def _for_this_version(settings: dict[str, Any], threads: int, folder: str) -> dict[str, Any]:
    """The installed PySR's keywords for `settings`, for the threads, and for writing only in `folder`."""
    serial = threads == 1
    if not pysr.__version__.startswith("0."):
        return {
            "parallelism": "serial" if serial else "multithreading",
            "output_directory": folder,
            **settings,
        }
    os.environ.setdefault("JULIA_PKG_OFFLINE", "true")
    return {
        "procs": 0 if serial else threads,
        "multithreading": not serial,
        "temp_equation_file": True,
        "tempdir": folder,
        **{_KEYWORDS_BEFORE_VERSION_1.get(key, key): value for key, value in settings.items()},
    }
