import random

import numpy as np
import pandas as pd
import pytest

from causym.core.errors import InputError
from causym.discovery.boss import boss
from causym.graph import Graph


@pytest.fixture
def table():
    a, b, c, d, e = np.random.default_rng(0).normal(size=(5, 500))
    return pd.DataFrame({"a": a, "b": b, "c": a + b + c, "d": d, "e": d + e})


@pytest.mark.parametrize("scale", [1, 1e-9, 1e12])
def test_the_equivalence_class_is_found_at_any_scale(table, scale):
    expected = Graph("abcdek", [("a", "c"), ("b", "c")], [("d", "e")])
    assert boss(table.assign(c=scale * table.c, k=1)) == expected


def test_nothing_is_printed_and_the_global_generator_is_untouched(table, capsys):
    state = random.getstate()
    boss(table, seed=5)
    assert random.getstate() == state
    assert capsys.readouterr() == ("", "")


def test_a_high_penalty_or_a_single_column_leaves_no_edge(table):
    assert not boss(table, lambda_value=1000).skeleton
    assert not boss(table[["a"]]).skeleton


@pytest.mark.parametrize("column", [np.nan, "text", lambda t: t.a, lambda t: t.a - 2 * t.d + 1])
def test_an_unusable_column_is_named(table, column):
    with pytest.raises(InputError, match="'odd'"):
        boss(table.assign(odd=column))


def test_too_few_rows_and_a_bad_penalty_are_refused(table):
    with pytest.raises(InputError, match="more rows than columns"):
        boss(table[:5])
    with pytest.raises(InputError, match="lambda_value"):
        boss(table, lambda_value=0)
