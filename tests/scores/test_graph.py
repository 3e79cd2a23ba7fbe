import pytest

from causym import Graph
from causym.scores.graph import graph_scores

TRUTH = Graph("abcde", ["ab", "bc", "cd", "de"])


def test_each_kind_of_error_counts_as_worked_out():
    found = Graph("abcde", arrows=["ab", "cb", "ae"], undirected=["cd"])  # right, reversed, surplus; open
    assert graph_scores(found, TRUTH) == pytest.approx(
        {
            "skeleton_precision": 3 / 4,
            "skeleton_recall": 3 / 4,
            "skeleton_f1": 3 / 4,
            "directed_precision": 1 / 3,
            "directed_recall": 1 / 4,
            "directed_f1": 2 / 7,
            "shd": 4,
        }
    )


def test_finding_nothing_earns_nothing():
    scores = graph_scores(Graph("abcde"), TRUTH)
    assert scores.pop("shd") == 4
    assert set(scores.values()) == {0}


@pytest.mark.parametrize("edge", ["ab", "ba"])
def test_a_confounded_pair_has_no_right_direction(edge):
    scores = graph_scores(Graph("abc", [edge, "bc"]), Graph("abc", ["bc"], bidirected=["ab"]))
    assert (scores["shd"], scores["directed_f1"], scores["skeleton_f1"]) == (0, 1, 1)
