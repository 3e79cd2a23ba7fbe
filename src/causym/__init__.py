"""Learn readable equations and structural causal models from data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causym.core.errors import CausymError, ConvergenceError, InputError
    from causym.discovery.api import discover
    from causym.formula import Formula
    from causym.graph import Graph
    from causym.regression.dasr import DASRRegressor
    from causym.regression.symbolic import SymbolicRegressor
    from causym.scm.fitting import fit
    from causym.scm.interventions import ExtrapolationWarning
    from causym.scm.model import SCM
    from causym.scm.storage import load
    from causym.scores.sinkhorn import sinkhorn

__all__ = [
    "SCM",
    "CausymError",
    "ConvergenceError",
    "DASRRegressor",
    "ExtrapolationWarning",
    "Formula",
    "Graph",
    "InputError",
    "SymbolicRegressor",
    "discover",
    "fit",
    "load",
    "sinkhorn",
]

# Loaded on first use: numba and scikit-learn take longer to import than most fits take to run.
_MODULES = {
    "SCM": "scm.model",
    "CausymError": "core.errors",
    "ConvergenceError": "core.errors",
    "DASRRegressor": "regression.dasr",
    "ExtrapolationWarning": "scm.interventions",
    "Formula": "formula",
    "Graph": "graph",
    "InputError": "core.errors",
    "SymbolicRegressor": "regression.symbolic",
    "discover": "discovery.api",
    "fit": "scm.fitting",
    "load": "scm.storage",
    "sinkhorn": "scores.sinkhorn",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'causym' has no attribute {name!r}")
    return getattr(import_module(f"causym.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
