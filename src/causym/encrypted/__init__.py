"""DASR-HE: the search on encrypted data, with its owner, server and key holder."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causym.encrypted.estimator import DASRHERegressor

__all__ = ["DASRHERegressor"]


def __getattr__(name: str) -> Any:
    """The estimator loads on first use, because the server and the key holder need no scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from causym.encrypted import estimator

    return getattr(estimator, name)
