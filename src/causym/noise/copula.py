"""Joint quantile levels of several noise terms: independent, or tied by a Gaussian copula."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy import special

from causym.core.errors import InputError
from causym.core.seeds import derive_seed
from causym.graph import Pair

_EDGE = 2.0**-53  # levels of exactly 0 or 1 have infinite quantiles


class GaussianCopula:
    """`correlations` holds those of the normal scores; pairs left out are independent."""

    def __init__(self, correlations: Mapping[Pair, float] | None = None) -> None:
        self.correlations = dict(correlations or {})
        self._tied = sorted({name for pair in self.correlations for name in pair})
        matrix = np.eye(len(self._tied))
        for pair, correlation in self.correlations.items():
            first, second = map(self._tied.index, pair)
            matrix[first, second] = matrix[second, first] = correlation
        try:
            self._factor = np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            raise InputError(
                f"no joint distribution has these correlations of {', '.join(self._tied)}"
            ) from None

    def draw(self, names: Sequence[str], rows: int, seed: int) -> dict[str, np.ndarray]:
        """Uniform levels for each name. Each has a stream of its own, so order does not matter."""
        levels = {name: np.random.default_rng(derive_seed(int(seed), name)).random(rows) for name in names}
        if self._tied:
            scores = self._factor @ special.ndtri([levels[name].clip(_EDGE) for name in self._tied])
            levels.update(zip(self._tied, special.ndtr(scores), strict=True))
        return {name: column.clip(_EDGE, 1 - _EDGE) for name, column in levels.items()}


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The normal quantile of each value's rank. Tied values share their mean rank."""
    ordered = np.sort(values)
    ranks = (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2
    return special.ndtri(ranks / len(values))


def fit_copula(noise: Mapping[str, np.ndarray], pairs: Iterable[Pair]) -> GaussianCopula:
    """The copula that ties `pairs`. Their correlations shrink until some joint distribution has them all."""
    correlations = {}
    for pair in pairs:
        both = np.array([noise[name] for name in pair])
        both = both[:, ~np.isnan(both).any(axis=0)]
        if both.size and np.ptp(both, axis=1).all():
            correlations[pair] = float(np.corrcoef(np.array([*map(normal_scores, both)]))[0, 1])
    while True:
        try:
            return GaussianCopula(correlations)
        except InputError:
            correlations = {pair: 0.98 * value for pair, value in correlations.items()}
