"""DSR and NGGP: symbolic regression by a recurrent policy."""

from causym.regression.policy.estimators import DSRRegressor, NGGPRegressor, warm_up

__all__ = ["DSRRegressor", "NGGPRegressor", "warm_up"]
