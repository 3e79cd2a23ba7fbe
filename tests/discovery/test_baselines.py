import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.PC import pc

import causym


@pytest.fixture
def collider():
    first, second, noise = np.random.default_rng(0).uniform(-1, 1, (3, 1000))
    return pd.DataFrame({"effect": first - second + 0.3 * noise, "a": first, "b": second, "constant": 1.0})


@pytest.mark.parametrize("method", ["pc", "direct_lingam", "ica_lingam"])
def test_arrows_point_from_cause_to_effect(method, collider):
    assert causym.discover(collider, method).arrows == {("a", "effect"), ("b", "effect")}


@pytest.mark.parametrize("seed", range(4))
def test_pc_is_causal_learns_with_its_defaults(symprod, seed):
    table = symprod.sample(300, seed)
    marks = pc(table.to_numpy(), show_progress=False).G.graph
    assert causym.discover(table, "pc") == causym.Graph.from_matrix(table.columns, marks == -1)


def test_pc_takes_exactly_collinear_columns(collider):
    assert frozenset(("a", "copy")) in causym.discover(collider.assign(copy=collider["a"]), "pc").skeleton


@pytest.mark.parametrize("method", ["pc", "direct_lingam"])
@pytest.mark.parametrize("value", [np.nan, np.inf, "text"])
def test_an_unusable_column_is_named(method, collider, value):
    with pytest.raises(causym.InputError, match="'odd'"):
        causym.discover(collider.assign(odd=value), method)
