import json
from itertools import combinations, permutations

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causym import Graph, InputError
from causym.graph import extend

NODES = "abcde"


@st.composite
def mixed_graphs(draw):
    pairs = [
        pair
        for a, b in combinations(NODES, 2)
        for pair in draw(st.sampled_from([[], [], [(a, b)], [(b, a)], [(a, b), (b, a)]]))
    ]
    return Graph.from_pairs(NODES, pairs)


def colliders(graph):
    return {
        (first, node, second)
        for node in graph.nodes
        for first, second in combinations(graph.parents(node), 2)
        if frozenset((first, second)) not in graph.skeleton
    }


def is_consistent(dag, graph):
    return graph.arrows <= dag.arrows and colliders(dag) == colliders(graph)


@settings(max_examples=200)
@given(mixed_graphs())
def test_an_extension_is_found_exactly_when_brute_force_finds_one(graph):
    dags = (
        Graph(NODES, [sorted(pair, key=order.index) for pair in graph.skeleton])
        for order in permutations(NODES)
    )
    exists = any(is_consistent(dag, graph) for dag in dags)
    extension = extend(graph)
    assert extension.dag.skeleton == graph.skeleton
    assert networkx.is_directed_acyclic_graph(extension.dag.to_networkx())
    assert (extension.rule == "dor_tarsi") == exists == is_consistent(extension.dag, graph)


@given(mixed_graphs())
def test_the_fallback_keeps_every_arrow_unless_they_form_a_cycle(graph):
    acyclic = networkx.is_directed_acyclic_graph(networkx.DiGraph(list(graph.arrows)))
    assert (graph.arrows <= extend(graph).dag.arrows) == acyclic


def test_a_cycle_loses_its_least_certain_arrow():
    certainty = {("a", "b"): 0.9, ("b", "c"): 0.6, ("c", "a"): 0.8}
    extension = extend(Graph("abc", certainty, certainty=certainty))
    assert (extension.rule, extension.dag.arrows) == ("fewest_changes", {("a", "b"), ("c", "b"), ("c", "a")})


def test_the_random_order_follows_its_seed():
    square = Graph("abcd", undirected=["ab", "bc", "cd", "da"])
    dags = [extend(square, "random_order", seed).dag for seed in (0, *range(8))]
    assert dags[0] == dags[1]
    assert len(set(dags)) > 2


def test_extensions_match_pcalg(shared):
    compared = 0
    for path in sorted((shared / "reference/miic/graphs").glob("*.json")):
        record = json.loads(path.read_text())
        for run in record["runs"].values():
            if "extension" in run:
                points_to = [[mark in (1, 2, 6) for mark in row] for row in run["adjacency"]]
                extension = extend(Graph.from_matrix(record["variables"], points_to))
                assert (extension.rule == "dor_tarsi") == run["extension"]["exists"], path.name
                if run["extension"]["exists"]:
                    assert extension.dag.arrows == set(map(tuple, run["extension"]["edges"])), path.name
                    compared += 1
    assert compared > 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("aab",), "listed twice"),
        (("ab", [("a", "a")]), "itself"),
        (("ab", [("a", "B")]), "did you mean 'b'"),
        (("ab", [("a", "b")], [("b", "a")]), "two different edges"),
    ],
)
def test_a_malformed_graph_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Graph(*arguments)
