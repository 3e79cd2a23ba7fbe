"""A found graph against the true one. In the truth, a bidirected edge is a hidden common cause."""

from collections.abc import Set

from causym.graph import Graph


def graph_scores(found: Graph, truth: Graph) -> dict[str, float]:
    """Precision, recall and F1 of the skeleton and of the arrows, and the structural Hamming distance.

    An edge without a direction is neither a right nor a wrong arrow, so it lowers directed recall only.
    `shd` counts the pairs whose edge is missing, surplus or marked otherwise than in `truth` itself (not
    its equivalence class). A pair that is bidirected in `truth` has no right direction, and is judged on
    adjacency alone.
    """
    confounded = set(map(frozenset, truth.bidirected))
    arrows = {arrow for arrow in found.arrows if frozenset(arrow) not in confounded}
    undirected = set(map(frozenset, found.undirected)) & set(map(frozenset, truth.undirected))
    right = len(arrows & truth.arrows) + len(undirected) + len(confounded & found.skeleton)
    return {
        **_precision_recall("skeleton", found.skeleton, truth.skeleton),
        **_precision_recall("directed", arrows, truth.arrows),
        "shd": len(found.skeleton | truth.skeleton) - right,
    }


def _precision_recall(prefix: str, found: Set[object], truth: Set[object]) -> dict[str, float]:
    """Finding nothing scores 0, unless there is nothing to find."""
    hits = len(found & truth)
    return {
        f"{prefix}_precision": hits / len(found) if found else float(not truth),
        f"{prefix}_recall": hits / len(truth) if truth else 1.0,
        f"{prefix}_f1": 2 * hits / (len(found) + len(truth)) if found or truth else 1.0,
    }
