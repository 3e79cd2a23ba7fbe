"""Every discovery method that needs no optional back end, on every odd table."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import causym
from causym.core.engines import Engine
from causym.core.registry import METHODS

NATIVE = [name for name, entry in METHODS["discovery"].items() if not entry.install]
MIXED = {"miic", "equations"}
GRADIENT = {"golem", "notears_nonlinear", "grandag"}
OPTIONS = {"golem": {"num_iter": 10_000}, "grandag": {"iterations": 2000}}
CHAIN = {frozenset("xy"), frozenset("yz")}

every_method = pytest.mark.parametrize("method", NATIVE)


def discover(table, method, **options):
    return causym.discover(table, method, **OPTIONS.get(method, {}), **options)


def edges(graph):
    return graph.arrows, graph.undirected, graph.bidirected


def assert_refused(table, method, cause):
    with pytest.raises(causym.InputError, match=cause) as error:
        discover(table, method)
    assert "\n" not in str(error.value)


@pytest.fixture(scope="module")
def clean_graph(clean):
    return cache(lambda method: discover(clean(), method))


@every_method
def test_the_clean_chain_is_found(method, clean_graph):
    found = clean_graph(method).skeleton
    # GOLEM has no intercept, and GraN-DAG prunes only to break cycles.
    assert found >= CHAIN if method in ("golem", "grandag") else found == CHAIN


@every_method
def test_a_constant_column_has_no_edge_and_changes_nothing(method, odd_table, clean_graph):
    graph = discover(odd_table("constant"), method)
    assert graph.nodes == ("x", "y", "z", "odd")
    assert edges(graph) == edges(clean_graph(method))


@every_method
def test_one_column_is_a_lone_node(method, odd_table):
    assert discover(odd_table("one column"), method) == causym.Graph(["odd"])


@every_method
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("infinite", "'odd' holds an infinity"),
        ("500 levels", "'odd' (has 500 categories|holds)"),
        ("text id", "'odd' (holds|.*identifier)"),
        ("row number", "'odd' numbers the rows"),
    ],
)
def test_what_no_method_can_use_is_refused(method, name, cause, odd_table):
    assert_refused(odd_table(name), method, cause)


@every_method
@pytest.mark.parametrize(
    ("name", "takers", "cause"),
    [
        ("all missing", {"miic"}, "'odd' lacks"),
        ("text", MIXED, "'odd' holds"),
        ("date", MIXED, "'odd' holds"),
    ],
)
def test_an_unrelated_column_is_left_alone_or_refused(method, name, takers, cause, odd_table, clean_graph):
    if method in takers:
        assert edges(discover(odd_table(name), method)) == edges(clean_graph(method))
    else:
        assert_refused(odd_table(name), method, cause)


@every_method
def test_true_and_false_are_one_and_zero(method, clean):
    flag = clean(seed=2).x > 2
    table = pd.DataFrame({"odd": flag, "w": 2 * flag + clean(seed=1).x - 2})
    graph = discover(table, method)
    assert graph.skeleton == {frozenset(("odd", "w"))}
    assert graph == discover(table.astype(float), method)


@pytest.mark.parametrize("method", sorted(MIXED))
@pytest.mark.parametrize("kind", ["text", "date", "kept row number"])
def test_a_cause_that_is_no_measurement_is_found(method, kind, clean):
    rows = np.arange(200)
    cause, effect = {
        "text": (np.array(["low", "mid", "high"])[rows % 3], rows % 3),
        "date": (pd.date_range("2020-01-01", periods=200), rows / 50),
        "kept row number": (rows, rows / 50),
    }[kind]
    table = clean().assign(odd=cause, w=effect + clean(seed=1).x)
    assert discover(table, method, keep=["odd"]).skeleton == CHAIN | {frozenset(("odd", "w"))}


@pytest.mark.parametrize("alpha", [0, 1])
def test_pcs_level_lies_strictly_between_0_and_1(alpha, clean):
    with pytest.raises(causym.InputError, match="alpha must be a finite number above 0 and below 1"):
        causym.discover(clean(), "pc", alpha=alpha)


def test_keep_must_name_a_column(clean):
    with pytest.raises(causym.InputError, match="unknown column in keep 'X'"):
        causym.discover(clean(), keep="X")


@pytest.mark.parametrize("method", sorted(MIXED))
@pytest.mark.parametrize("name", ["collinear", "nearly collinear", "duplicate"])
def test_a_copy_is_joined_to_its_original_and_may_stand_in_for_it(method, name, odd_table):
    found = discover(odd_table(name), method).skeleton
    merged = {frozenset("x" if node == "odd" else node for node in pair) for pair in found}
    assert merged == CHAIN | {frozenset("x")}


def test_a_sum_known_to_come_last_gets_its_terms_as_parents(odd_table, clean_graph):
    graph = discover(odd_table("sum of two"), "equations", tiers=[["x", "y", "z"], ["odd"]])
    assert graph.arrows == clean_graph("equations").arrows | {("x", "odd"), ("z", "odd")}


def test_miic_keeps_the_chain_beside_a_sum(odd_table):
    found = discover(odd_table("sum of two"), "miic").skeleton
    assert CHAIN < found <= CHAIN | {frozenset(("x", "odd")), frozenset(("z", "odd"))}


@pytest.mark.parametrize("method", [name for name in NATIVE if name not in MIXED])
@pytest.mark.parametrize("name", ["collinear", "nearly collinear", "duplicate", "sum of two"])
@pytest.mark.filterwarnings("ignore:FastICA did not converge")
def test_a_method_that_needs_noise_names_an_exact_relation(method, name, odd_table, caplog):
    cause = "'odd' is a linear function of " + ("'x', 'z':" if name == "sum of two" else "'x':")
    if method == "boss":
        assert_refused(odd_table(name), method, cause)
    else:
        assert any("odd" in pair for pair in discover(odd_table(name), method).skeleton)
        assert cause in caplog.text


@every_method
def test_fewer_rows_than_columns_give_no_false_edge(method, odd_table, caplog):
    table = odd_table("fewer rows than columns")
    if method in ("miic", "pc"):
        assert discover(table, method).skeleton <= CHAIN
        assert not caplog.text
    else:
        assert_refused(table, method, "rows.*, but the table has 5")


@every_method
@pytest.mark.parametrize("units", [(1e-9, 1e12, 1), (1e-9, 1e-9, 1e-9), (1e200, 1e-200, 1)], ids=str)
@pytest.mark.filterwarnings("error")
def test_units_change_nothing_or_are_refused(method, units, clean, clean_graph):
    table = clean() * list(units)
    if method in GRADIENT:
        assert_refused(table, method, "'x' runs from .* normalize=True")
        assert discover(table, method, normalize=True) == discover(clean(), method, normalize=True)
    else:
        assert discover(table, method) == clean_graph(method)


@every_method
def test_names_are_only_labels(method, odd_names, clean, clean_graph):
    names = [*odd_names, 2020, "x", "y"]
    for start in range(0, len(names), 3):
        labels = dict(zip("xyz", names[start : start + 3], strict=True))
        graph = discover(clean().rename(columns=labels), method)
        assert graph.nodes == tuple(map(str, labels.values()))
        assert edges(graph) == tuple(
            {(str(labels[first]), str(labels[second])) for first, second in kind}
            for kind in edges(clean_graph(method))
        )


@every_method
def test_a_method_called_directly_takes_whole_numbers_as_names(method, clean, clean_graph):
    function = Engine("discovery", method).runner.method
    graph = function(clean().set_axis([0, 1, 2], axis="columns"), **OPTIONS.get(method, {}))
    assert graph.nodes == ("0", "1", "2")
    assert len(graph.skeleton) == len(clean_graph(method).skeleton)
