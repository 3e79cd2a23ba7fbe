"""Distances between structures: of two DAGs by their interventions, and of two formulas by their trees."""

import gadjid
import numpy as np
from apted import APTED
from apted.helpers import Tree

from causym.formula import Formula
from causym.formula.simplify import simplify
from causym.graph import Graph


def intervention_distance(found: Graph, truth: Graph) -> int:
    """SID (Peters and Bühlmann, 2015): the ordered pairs whose effect is wrong if adjusted for by `found`."""
    matrices = (
        np.array([[(a, b) in dag.arrows for b in truth.nodes] for a in truth.nodes], np.int8)
        for dag in (truth, found)
    )
    return gadjid.sid(*matrices, edge_direction="from row to column")[1]


def tree_distance(found: Formula | None, truth: Formula) -> int:
    """The fewest nodes to insert, delete or rename between the simplified trees. All numbers are alike.

    Without a formula, the whole true tree is missing.
    """
    true = _tree(simplify(truth))
    if found is None:
        return sum(1 for _ in simplify(truth).walk())
    return APTED(_tree(simplify(found)), true).compute_edit_distance()


def _tree(formula: Formula) -> Tree:
    children = [(sorted(arg.variables), _tree(arg)) for arg in formula.args]
    if formula.op in ("add", "mul"):  # their order means nothing, so like terms are lined up
        children.sort(key=lambda child: (child[0], child[1].bracket()))
    return Tree(f"{formula.op} {formula.name}", *(tree for _, tree in children))
