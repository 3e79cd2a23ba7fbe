"""The random forest against scikit-learn's."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import cohen_kappa_score
from sklearn.tree import DecisionTreeRegressor

from causym.synthesis.forest import Forest, _loss


def forest(trees=100, tuning="out_of_bag", threads=1):
    return Forest(trees, tuning, threads, np.random.default_rng(0))


def problem(width=2, rows=300):
    rng = np.random.default_rng(1)
    predictors, queries = rng.normal(size=(2, rows, width))
    return predictors, predictors[:, 0] * predictors[:, 1] + 0.3 * rng.normal(size=rows), queries


def test_one_tree_is_scikit_learns_tree_on_the_same_bootstrap_sample():
    predictors, target, queries = problem()
    predictors, queries = predictors[:, :1], queries[:, :1]
    drawn = (np.random.default_rng(0).spawn(1)[0].random(len(target)) * len(target)).astype(int)
    tree = DecisionTreeRegressor(min_samples_split=6).fit(predictors[drawn], target[drawn])
    np.testing.assert_allclose(forest(trees=1).predict(predictors, target, queries), tree.predict(queries))


def test_regression_differs_from_scikit_learn_as_little_as_two_of_its_seeds_do():
    predictors, target, queries = problem()
    # scikit-learn counts a node's distinct rows, about two thirds of the rows that were drawn.
    first, second = (
        RandomForestRegressor(100, min_samples_split=4, random_state=seed)
        .fit(predictors, target)
        .predict(queries)
        for seed in range(2)
    )
    assert np.std(forest().predict(predictors, target, queries) - first) < 1.25 * np.std(second - first)


def test_classification_agrees_with_scikit_learn():
    predictors, target, queries = problem()
    classes = np.digitize(target, [-0.3, 0.3])
    peer = RandomForestClassifier(100, max_features=None, random_state=0).fit(predictors, classes)
    assert np.mean(forest().predict(predictors, classes, queries) == peer.predict(queries)) > 0.93


@pytest.mark.parametrize("tuning", ["out_of_bag", "bootstrap"])
def test_tuning_tries_many_predictors_where_most_are_noise(tuning):
    predictors, _, queries = problem(width=10, rows=150)
    guess = forest(24, tuning).predict(predictors, predictors[:, 0].copy(), queries)
    few = RandomForestRegressor(24, max_features=2, random_state=0).fit(predictors, predictors[:, 0])
    assert np.std(guess - queries[:, 0]) < np.std(few.predict(queries) - queries[:, 0]) / 2


def test_classes_are_scored_by_cohens_kappa():
    truth, guess = np.random.default_rng(0).integers([[3], [4]], size=(2, 50))
    assert _loss(truth, guess) == pytest.approx(-cohen_kappa_score(truth, guess))


def test_threads_do_not_change_the_result():
    data = problem(width=3)
    np.testing.assert_array_equal(forest(20).predict(*data), forest(20, threads=2).predict(*data))
