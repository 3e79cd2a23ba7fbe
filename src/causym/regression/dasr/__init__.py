"""Domain-aware symbolic regression, and DistilSR.

The estimators load on first use, so that `kexpression` and `candidates` import without scikit-learn or numba.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causym.regression.dasr.estimators import DASRRegressor, DistilSRRegressor, warm_up

__all__ = ["DASRRegressor", "DistilSRRegressor", "warm_up"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from causym.regression.dasr import estimators

    return getattr(estimators, name)
