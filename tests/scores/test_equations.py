import numpy as np
import pytest

import causym
from causym.formula import parse
from causym.scm.noiseless import assemble
from causym.scores.equations import node_errors


def test_errors_pass_to_descendants_and_a_false_root_gets_its_mean(symprod):
    train, test = symprod.sample(200, 0), symprod.sample(200, 1)
    equations = {"X1": symprod.equations["X1"] + 1, "X2": symprod.equations["X2"], "Z2": parse("3*Z1")}
    errors = node_errors(assemble(train, equations), symprod, train, test)
    expected = {
        "X1": 1,
        "X2": np.mean(test["X0"] ** 2) / 4,
        "X3": np.mean((test["X3"] - train["X3"].mean()) ** 2),
    }
    assert errors == pytest.approx(expected)


def test_another_table_can_set_the_scale_of_a_distance(symprod):
    table = symprod.sample(100, 0)
    shifted = table.assign(X0=table["X0"] + 3 * table["X0"].std(ddof=0))
    assert causym.sinkhorn(shifted, table, scale=table * 2) == pytest.approx(1.5**2, rel=0.01)
