"""MIIC: causal discovery from multivariate information, for continuous, discrete and mixed tables."""

from causym.discovery.miic.api import miic, miic_details, warm_up
from causym.discovery.miic.cuts import cut_points
from causym.discovery.miic.result import MiicResult, PairDetails

__all__ = ["MiicResult", "PairDetails", "cut_points", "miic", "miic_details", "warm_up"]
