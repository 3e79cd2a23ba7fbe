"""Sequential CART against synthpop's recorded trees and rpart's rules."""

import json

import numpy as np
import pandas as pd
import pytest

from causym.synthesis.cart import cart
from causym.synthesis.tree import Tree


def grow(predictor, target, complexity=1e-8):
    return Tree(np.array(predictor, float)[:, None], np.array(target), 5, complexity, seed=0)


def leaf_count(target, complexity=1e-8):
    positions = np.arange(len(target), dtype=float)
    return len(set(grow(positions, target, complexity).leaves(positions[:, None])))


@pytest.mark.parametrize("seed", range(3))
def test_leaves_match_synthpop(shared, seed):
    folder = shared / "reference" / "miic"
    record = json.loads((folder / "cart_leaves.json").read_text())
    table = pd.read_csv(folder / record["data"])
    assert list(record["leaves"]) == list(table.columns[1:])
    for name, expected in record["leaves"].items():
        earlier = table.iloc[:, : table.columns.get_loc(name)].to_numpy()
        leaves = Tree(earlier, table[name].to_numpy(), 5, 1e-8, seed).leaves(earlier)
        assert pd.factorize(leaves)[0].tolist() == expected, name


def test_threshold_is_midway_in_raw_units_and_a_tie_goes_up():
    tree = grow([*range(10), *range(101, 111)], [0.0] * 10 + [1.0] * 10)
    low, below, midway, high = tree.leaves(np.array([[0], [54.9], [55], [110]]))
    assert low == below != midway == high


def test_neighbouring_doubles_are_told_apart():
    values = np.repeat([1, np.nextafter(1, 2)], 10)
    assert len(set(grow(values, [0.0] * 10 + [1.0] * 10).leaves(values[:, None]))) == 2


def test_a_node_needs_fifteen_rows_to_split():
    assert leaf_count([0.0] * 7 + [1.0] * 7) == 1
    assert leaf_count([0.0] * 7 + [1.0] * 8) == 2


def test_splits_that_change_no_majority_are_pruned():
    rare = [0] * 20 + [1, 0, 0, 0, 1]
    assert leaf_count(rare) == 1
    assert leaf_count(np.array(rare, float)) == 2


def test_complexity_is_a_share_of_the_roots_risk():
    target = np.repeat([0.0, 1.0, 10.0], 10)  # the second split saves 5 of 606.7
    assert leaf_count(target, complexity=0.008) == 3
    assert leaf_count(target, complexity=0.009) == 2


def test_values_come_evenly_from_the_leaf():
    sample = cart(pd.DataFrame({"side": [0, 1] * 8, "y": np.arange(16) + [0, 100] * 8}), 8000)
    assert ((sample["y"] > 50) == sample["side"]).all()
    np.testing.assert_allclose(sample["y"].value_counts(), [500] * 16, rtol=0.2)


@pytest.mark.parametrize("levels", [4, 9])
@pytest.mark.parametrize("kind", [float, str])
def test_levels_too_rare_for_a_leaf_are_grouped(levels, kind):
    level = np.arange(16 if levels == 4 else 18) % levels
    sample = cart(pd.DataFrame({"level": level.astype(str), "odd": (level % 2).astype(kind)}), 200)
    assert (sample["level"].astype(int) % 2 == sample["odd"].astype(int)).all()


def test_a_collinear_column_follows_its_leader():
    x, other = np.random.default_rng(0).normal(size=(2, 100))
    sample = cart(pd.DataFrame({"x": x, "other": other, "minus": 1 - 2 * x}), 300)
    assert sample["minus"].equals(1 - 2 * sample["x"])


def test_gaps_depend_on_earlier_columns_and_predict_later_ones():
    x, y = np.random.default_rng(0).normal(size=(2, 400))
    gaps = y > 0.5
    table = pd.DataFrame({"asked": ~gaps, "x": np.where(gaps, np.nan, x)})
    for order in (["asked", "x"], ["x", "asked"]):
        sample = cart(table[order], 2000)
        assert (sample["x"].notna() == sample["asked"]).all()
        assert sample["x"].isna().mean() == pytest.approx(gaps.mean(), abs=0.04)
