"""Discovery by equations: the graph whose equations and noise describe the table most briefly."""

from causym.discovery.equations.api import (
    EquationSearch,
    arrow_stability,
    equation_search,
    equations,
    warm_up,
)

__all__ = ["EquationSearch", "arrow_stability", "equation_search", "equations", "warm_up"]
