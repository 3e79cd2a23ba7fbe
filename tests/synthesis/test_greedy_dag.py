"""MIIC-SDG's DAG step against the package's records, and against counting every cycle."""

import json
from itertools import combinations, pairwise

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causym.core.errors import ConvergenceError
from causym.graph import Graph
from causym.synthesis.greedy_dag import greedy_dag

NODES = "abcdef"
PAIRS = list(combinations(NODES, 2))


def test_every_recorded_dag_matches(shared):
    checked = 0
    for path in sorted((shared / "reference" / "miic" / "graphs").glob("*.json")):
        record = json.loads(path.read_text())
        if "sdg_dag" in (run := record["runs"].get("sdg", {})):
            nodes, marks = record["variables"], np.array(run["adjacency"])
            edges = ([(nodes[i], nodes[j]) for i, j in np.argwhere(marks == mark)] for mark in (2, 1, 6))
            assert greedy_dag(Graph(nodes, *edges)).arrows == set(map(tuple, run["sdg_dag"])), path.stem
            checked += 1
    assert checked >= 32


def cycles(arrows):
    """Every simple cycle, from its first node, in order."""
    found = networkx.simple_cycles(networkx.DiGraph(list(arrows)))
    return sorted(min(cycle[turn:] + cycle[:turn] for turn in range(len(cycle))) for cycle in found)


def by_counting_all_cycles(graph):
    """The rule as it is stated, or None if it does not end."""

    def weight(node):
        directed = sum(3 * (node == child) + 0.5 * (node == parent) for parent, child in graph.arrows)
        return directed + 2 * sum(node in pair for pair in graph.undirected)

    arrows = set(graph.arrows)
    for node in sorted(filter(weight, NODES), key=weight):
        for other in NODES:
            if {node, other} in graph.skeleton and not {(node, other), (other, node)} & arrows:
                choices = [arrows | {(other, node)}, arrows | {(node, other)}]
                arrows = min(choices, key=lambda choice: len(cycles(choice)))
    for _ in range(50):
        if not (left := cycles(arrows)):
            return arrows
        choices = [arrows ^ {arrow, arrow[::-1]} for arrow in pairwise([*left[0], left[0][0]])]
        arrows = min(choices, key=lambda choice: len(cycles(choice)))
    return None


@settings(max_examples=80)
@given(st.lists(st.sampled_from(" ><><-="), min_size=len(PAIRS), max_size=len(PAIRS)))
def test_agrees_with_counting_all_cycles(marks):
    def marked(wanted):
        return [pair for pair, mark in zip(PAIRS, marks, strict=True) if mark == wanted]

    graph = Graph(NODES, marked(">") + [pair[::-1] for pair in marked("<")], marked("-"), marked("="))
    if (expected := by_counting_all_cycles(graph)) is None:
        with pytest.raises(ConvergenceError, match="never"):
            greedy_dag(graph)
    else:
        assert greedy_dag(graph).arrows == expected


def test_a_lone_edge_points_into_the_first_node_and_a_lone_bidirected_edge_is_lost():
    assert greedy_dag(Graph("abcd", undirected=[("a", "b")], bidirected=[("c", "d")])).arrows == {("b", "a")}


def test_counting_is_bounded():
    nodes = [str(number) for number in range(30)]
    arrows = [(a, b) if (int(a) + int(b)) % 2 else (b, a) for a, b in combinations(nodes, 2)]
    with pytest.raises(ConvergenceError, match="too many cycles"):
        greedy_dag(Graph(nodes, arrows), max_steps=10_000)
