"""rpart's tree as synthpop sets it up: grown by scikit-learn, then pruned and applied by rpart's rules."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from causym.synthesis.columns import Floats, Indices, standardised

_MAX_DEPTH = 30
_SPLIT_SIZE_IN_LEAVES = 3


class Tree:
    """A regression tree for a float target, or a classification tree for an integer one."""

    def __init__(
        self, predictors: Floats, target: Floats | Indices, min_leaf: int, complexity: float, seed: int
    ) -> None:
        regression = target.dtype.kind == "f"
        model = (DecisionTreeRegressor if regression else DecisionTreeClassifier)(
            min_samples_leaf=min_leaf,
            min_samples_split=_SPLIT_SIZE_IN_LEAVES * min_leaf,
            max_depth=_MAX_DEPTH,
            random_state=seed,
        )
        # scikit-learn rounds predictors to single precision and has absolute tolerances. Ranks and a
        # standardised target give the same splits in any units.
        ranks = np.array([np.unique(values, return_inverse=True)[1] for values in predictors.T], np.float32).T
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            model.fit(ranks, standardised(target.astype(float)) if regression else target)

        nodes = model.tree_
        self._left, self._right, self._predictor = nodes.children_left, nodes.children_right, nodes.feature
        loss = nodes.impurity if regression else 1 - nodes.value[:, 0].max(axis=1)
        risk = loss * nodes.n_node_samples
        self._splits = self._kept_splits(risk if regression else np.rint(risk), complexity)
        self._threshold = self._midpoints(predictors, *model.decision_path(ranks).nonzero())

    def leaves(self, predictors: Floats) -> Indices:
        """The leaf that each row reaches. A value equal to a threshold goes with the larger ones."""
        node = np.zeros(len(predictors), np.intp)
        while len(rows := np.flatnonzero(self._splits[node])):
            at = node[rows]
            smaller = predictors[rows, self._predictor[at]] < self._threshold[at]
            node[rows] = np.where(smaller, self._left[at], self._right[at])
        return node

    def _kept_splits(self, risk: Floats, complexity: float) -> NDArray[np.bool_]:
        """The nodes whose subtree saves more than `complexity` times the root's risk per split."""
        price = complexity * risk[0]
        cost = risk.copy()
        kept = np.zeros(len(risk), bool)
        for node in np.flatnonzero(self._left > 0)[::-1]:  # children are numbered after their parent
            if (below := cost[self._left[node]] + cost[self._right[node]] + price) < cost[node]:
                cost[node], kept[node] = below, True
        return kept

    def _midpoints(self, predictors: Floats, rows: Indices, nodes: Indices) -> Floats:
        """Each split's threshold in the predictor's own units, from the nodes that each row passes."""
        inner = np.flatnonzero(self._left > 0)
        parent_predictor = np.zeros(len(self._left), np.intp)
        parent_predictor[self._left[inner]] = parent_predictor[self._right[inner]] = self._predictor[inner]
        values = predictors[rows, parent_predictor[nodes]]
        lowest, highest = np.full(len(self._left), np.inf), np.full(len(self._left), -np.inf)
        np.minimum.at(lowest, nodes, values)
        np.maximum.at(highest, nodes, values)
        below, above = highest[self._left], lowest[self._right]
        return np.maximum((below + above) / 2, np.nextafter(below, np.inf))
