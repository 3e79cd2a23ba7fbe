from itertools import combinations, permutations

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from causym.core.errors import InputError
from causym.graph import Graph, extend
from causym.graph.knowledge import Knowledge

NODES = "abcde"


def test_tiers_forbid_only_arrows_to_an_earlier_tier():
    knowledge = Knowledge(tiers=[["a"], ["b", "c"]])
    refused = {pair for pair in permutations("abcd", 2) if not knowledge.allows(*pair)}
    assert refused == {("b", "a"), ("c", "a")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": [("age", "wieght")]}, "did you mean 'weight'"),
        ({"forbidden": [("Age", "weight")]}, "did you mean 'age'"),
        ({"tiers": [["age"], ["dos"]]}, "did you mean 'dose'"),
        ({"required": [("age", "dose")], "forbidden": [("age", "dose")]}, "both required and forbidden"),
        ({"required": [("dose", "age")], "tiers": [["age"], ["dose"]]}, "earlier tier"),
        ({"required": [("age", "dose"), ("dose", "weight"), ("weight", "age")]}, "cycle"),
        ({"required": [("age", "dose"), ("dose", "age")]}, "cycle"),
        ({"tiers": [["age"], ["age"]]}, "'age' is in two tiers"),
        ({"tiers": ["age", "dose"]}, "lists of names"),
        ({"required": ("age", "dose")}, "pairs"),
        ({"forbidden": [("age", "age")]}, "pairs of two columns"),
        ({"forbidden": [("age", "dose", "weight")]}, "pairs of two columns"),
    ],
)
def test_unusable_knowledge_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Knowledge(**options).check(["age", "weight", "dose"])


def test_impose_adds_turns_directs_and_drops():
    graph = Graph(NODES, [("b", "a"), ("c", "d")], undirected=[("b", "c"), ("d", "e")])
    knowledge = Knowledge([("a", "e")], [("c", "d"), ("d", "c"), ("c", "b")], [["a"], ["b"]])
    assert knowledge.impose(graph) == Graph(NODES, [("a", "b"), ("b", "c"), ("a", "e")], [("d", "e")])


def test_a_cycle_loses_its_least_certain_arrow():
    graph = Graph("abc", [("a", "b"), ("b", "c")], certainty={("a", "b"): 9.0, ("b", "c"): 1.0})
    assert Knowledge([("c", "a")]).impose(graph).arrows == {("c", "a"), ("a", "b")}


@given(
    marks=st.lists(st.sampled_from(" ><-="), min_size=10, max_size=10),
    order=st.permutations(NODES),
    required=st.sets(st.sampled_from(list(combinations(range(5), 2))), max_size=3),
    forbidden=st.sets(st.sampled_from(list(permutations(NODES, 2))), max_size=6),
)
def test_any_graph_obeys_once_imposed_and_extended(marks, order, required, forbidden):
    required = {(order[first], order[second]) for first, second in required}
    assume(not required & forbidden)
    edges = {mark: [] for mark in " ><-="}
    for pair, mark in zip(combinations(NODES, 2), marks, strict=True):
        edges[mark].append(pair)
    graph = Graph(NODES, edges[">"] + [pair[::-1] for pair in edges["<"]], edges["-"], edges["="])
    knowledge = Knowledge(required, forbidden, [order[:1], order[3:]])
    imposed = knowledge.impose(graph)
    dag = extend(imposed).dag
    assert required <= imposed.arrows <= dag.arrows
    assert all(knowledge.allows(*arrow) for arrow in dag.arrows)
    assert knowledge.impose(imposed) == imposed
