import numpy as np
import pandas as pd
import pytest

from causym.core.engines import Engine
from causym.core.errors import InputError
from causym.discovery.gradient.golem import golem
from causym.discovery.gradient.grandag import grandag
from causym.discovery.gradient.notears import notears_nonlinear

every_method = pytest.mark.parametrize("method", [golem, notears_nonlinear, grandag])


@pytest.fixture
def chain():
    a, b, c = np.random.default_rng(0).normal(size=(3, 300))
    return pd.DataFrame({"c": c - 1.5 * (b + 2 * a), "a": a, "b": b + 2 * a})


@pytest.mark.parametrize("method", [golem, notears_nonlinear])
def test_a_linear_chain_is_recovered(method, chain):
    assert method(chain).arrows == {("a", "b"), ("b", "c")}


def test_grandag_orients_a_nonlinear_edge():
    cause, noise = np.random.default_rng(0).normal(size=(2, 1000))
    assert grandag(pd.DataFrame({"y": cause**2 + 0.3 * noise, "x": cause})).arrows == {("x", "y")}


@every_method
def test_a_seed_repeats_and_a_constant_column_changes_nothing(method, chain):
    graph = method(chain.assign(k=7), seed=3)
    assert graph.nodes == ("c", "a", "b", "k")
    assert graph.arrows == method(chain, seed=3).arrows != set()


@pytest.mark.parametrize("name", ["golem", "notears_nonlinear", "grandag"])
def test_the_table_that_warms_a_method_up_draws_no_complaint(name, caplog):
    Engine("discovery", name).prepare()
    assert not caplog.text


@every_method
def test_one_column_has_no_edge(method, chain):
    assert not method(chain[["a"]]).skeleton


@every_method
@pytest.mark.parametrize("factor", [1, -3])
def test_collinear_columns_are_joined(method, chain, factor):
    assert method(chain[["a"]].assign(twin=factor * chain.a)).skeleton == {frozenset({"a", "twin"})}


@every_method
def test_few_rows(method, chain):
    assert method(chain[:4]).skeleton
    with pytest.raises(InputError, match="more rows than columns"):
        method(chain[:3])


@every_method
@pytest.mark.parametrize("value", [np.nan, np.inf, "text"])
def test_an_unusable_column_is_named(method, chain, value):
    with pytest.raises(InputError, match="'odd'"):
        method(chain.assign(odd=value))


@every_method
@pytest.mark.parametrize("exponent", [-30, 40])
def test_an_extreme_scale_is_refused_unless_normalised(method, chain, exponent):
    table = chain[["a", "b"]].assign(b=chain.b * 2.0**exponent)
    with pytest.raises(InputError, match=r"'b'.*normalize=True"):
        method(table)
    assert method(table, normalize=True).skeleton == {frozenset("ab")}


@pytest.mark.parametrize(("method", "options"), [(golem, {"learning_rate": 1e6}), (grandag, {"lr": 1e6})])
def test_an_overflow_is_an_error_and_not_an_empty_graph(method, options, chain):
    with pytest.raises(InputError, match="overflowed"):
        method(chain, **options)


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [
        (golem, "num_iter", 0),
        (golem, "lambda_1", -1),
        (golem, "learning_rate", "1e-3"),
        (notears_nonlinear, "hidden_layers", [10]),
        (notears_nonlinear, "hidden_layers", [0, 1]),
        (notears_nonlinear, "rho_max", 1),
        (grandag, "nonlinear", "tanh"),
        (grandag, "lr", np.nan),
    ],
)
def test_a_bad_option_is_named(method, option, value, chain):
    with pytest.raises(InputError, match=option):
        method(chain, **{option: value})
