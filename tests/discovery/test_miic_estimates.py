"""MIIC's estimates against slow, literal computations."""

import itertools
import math
from collections import Counter
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causym.discovery.miic import cut_points
from causym.discovery.miic.columns import read_columns
from causym.discovery.miic.consistency import ConsistentSeparators
from causym.discovery.miic.contributors import best_contributor, three_point
from causym.discovery.miic.estimator import Estimator
from causym.discovery.miic.nml import regrets

seeds = st.integers(0, 2**32 - 1)


@cache
def normaliser(rows, levels):
    if levels == 1 or rows == 0:
        return 1.0
    if levels == 2:
        return sum(math.comb(rows, j) * j**j * (rows - j) ** (rows - j) for j in range(rows + 1)) / rows**rows
    return normaliser(rows, levels - 1) + rows / (levels - 2) * normaliser(rows, levels - 2)


def counts(*labels):
    return Counter(zip(*labels, strict=True)).values()


def entropy_sum(*labels):
    return sum(count * math.log(count) for count in counts(*labels))


def regret_sum(levels, *labels):
    return sum(math.log(normaliser(count, levels)) for count in counts(*labels))


def related_table(seed, rows, levels):
    """Columns that share a factor. `levels` gives each one's number of categories, or 0 if continuous."""
    rng = np.random.default_rng(seed)
    factor = rng.normal(size=rows)
    table = pd.DataFrame(
        {f"V{i}": factor + rng.uniform(0.1, 1) * rng.normal(size=rows) for i in range(len(levels))}
    )
    for name, count in zip(table, levels, strict=True):
        if count:
            table[name] = pd.qcut(table[name], count, labels=False).astype("category")
    return table


@pytest.mark.parametrize(
    ("rows", "levels", "expected"),
    [
        (10, 2, 1.539061730),
        (100, 5, 8.422305059),
        (1000, 2, 3.696431191),
        (1001, 2, 3.696923142),
        (10000, 50, 155.619149994),
    ],
)
def test_regret_check_values(rows, levels, expected):
    assert next(itertools.islice(regrets(rows), levels - 1, None))[rows] == pytest.approx(expected, abs=1e-8)


@given(seeds, st.lists(st.sampled_from([2, 3, 7, 60]), min_size=3, max_size=7))
def test_discrete_conditional_information(seed, levels):
    table = related_table(seed, 400, levels)
    x, y, *u = (table[name].tolist() for name in table)
    information = entropy_sum(x, y, *u) + entropy_sum(*u) - entropy_sum(x, *u) - entropy_sum(y, *u)
    complexity = sum(
        regret_sum(r, other, *u) - regret_sum(r, *u) for r, other in ((levels[0], y), (levels[1], x))
    )
    shifted = information - complexity / 2
    found = Estimator(read_columns(table)).estimate(0, 1, tuple(range(2, len(levels))))
    assert found == pytest.approx((information, shifted) if shifted >= 0 else (0, 0), abs=1e-7)


def test_discrete_pair_with_more_levels_than_a_byte_holds():
    x = np.arange(3000) % 300
    y = x % 3
    information = 3000 * math.log(3)
    regret = regret_sum(3, x) + regret_sum(300, y) - math.log(normaliser(3000, 3) * normaliser(3000, 300))
    found = Estimator(read_columns(pd.DataFrame({"x": x, "y": y}), discrete=["x"])).estimate(0, 1)
    assert found == pytest.approx((information, information - regret / 2), abs=1e-7)


@given(seeds, st.sampled_from([2, 4]))
def test_cuts_are_the_best_of_all_or_the_end_of_them(seed, levels):
    """With 8 distinct values all binnings can be tried. The shortened chain may drop the first cuts."""
    table = related_table(seed, 32, [8, levels]).astype(int)
    x, y = table["V0"].to_numpy(), table["V1"].tolist()
    cut_cost = math.log(math.comb(7, 1))  # so few rows always start from two bins

    def score(cuts):
        bins = np.searchsorted(cuts, x)
        return entropy_sum(bins, y) - entropy_sum(bins) - regret_sum(levels, bins) - cut_cost * len(cuts)

    binnings = [cuts for size in range(8) for cuts in itertools.combinations(np.arange(7) + 0.5, size)]
    highest = max(map(score, binnings))
    found = tuple(cut_points(table, "V0", "V1")["V0"])
    best = [cuts for cuts in binnings if score(cuts) > highest - 1e-4]
    assert any(cuts[-len(found) :] == found for cuts in best)


@given(seeds, st.lists(st.sampled_from([0, 0, 3]), min_size=2, max_size=5))
def test_estimates_do_not_depend_on_the_order_of_the_columns(seed, levels):
    columns = read_columns(related_table(seed, 200, levels))
    conditions = tuple(range(2, len(levels)))
    reordered = [columns[1], columns[0], *columns[:1:-1]]
    assert Estimator(columns).estimate(0, 1, conditions) == Estimator(reordered).estimate(0, 1, conditions)


@given(seeds, st.lists(st.sampled_from([0, 3]), min_size=3, max_size=4))
def test_estimates_use_the_complete_rows(seed, levels):
    # Both 275 and 300 rows start from at most 7 bins, so the two tables have the same constants.
    table = related_table(seed, 300, levels)
    table.iloc[:15, 0] = table.iloc[10:25, 2] = np.nan
    conditions = tuple(range(2, len(levels)))
    expected = Estimator(read_columns(table.dropna())).estimate(0, 1, conditions)
    assert Estimator(read_columns(table)).estimate(0, 1, conditions) == pytest.approx(expected, abs=1e-8)


@given(seeds, st.sampled_from([(), (2,), (2, 3)]))
def test_the_pruned_search_finds_the_best_contributor(seed, conditions):
    table = related_table(seed, 400, [0] * 8).assign(copy=lambda table: table["V7"])
    estimator = Estimator(read_columns(table))

    def merit(z):
        pair = estimator.estimate(0, 1, conditions).shifted
        leads = [estimator.estimate(end, z, conditions).shifted - pair for end in (0, 1)]
        score = min(three_point(estimator, 0, 1, z, conditions), -np.logaddexp(-leads[0], -leads[1]))
        return round(score, 10), estimator.estimate(0, z).shifted + estimator.estimate(1, z).shifted

    expected = max(range(4, 9), key=merit)
    found = best_contributor(estimator, 0, 1, conditions, range(4, 9))
    assert (found and found.variable) == (expected if merit(expected)[0] > 0 else None)


@given(seeds, st.integers(0, 12))
def test_consistent_separators_are_the_nodes_on_simple_paths(seed, edges):
    graph = nx.gnm_random_graph(8, edges, seed=seed)
    separators = ConsistentSeparators(8, graph.edges, heads=None)
    for x, y in itertools.combinations(graph, 2):
        assert separators((x, y)) == {z for path in nx.all_simple_paths(graph, x, y) for z in path[1:-1]}


def test_a_common_child_is_no_consistent_separator():
    diamond = [(0, 1), (0, 2), (1, 3), (2, 3)]
    assert ConsistentSeparators(4, diamond, heads=None)((1, 2)) == {0, 3}
    assert ConsistentSeparators(4, diamond, heads=set(diamond))((1, 2)) == {0}
